site_name: keras_entail
site_description: Textual entailment with structured models in Keras, from training to TF Serving
site_dir: build/site
use_directory_urls: false # so that the pages also open from a folder
exclude_docs: |
  *.py
  __pycache__/

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Using a model:
      - checking.md
      - classifying.md
      - predicting.md
      - natural-logic.md
      - presets.md
      - checkpoints.md
      - transformers.md
      - evaluating.md
      - serve.md
      - deploy.md
  - Training:
      - data.md
      - training.md
      - sweeps.md
  - Structured models:
      - own-models.md
      - trees.md
      - logic.md
      - denotations.md
  - results.md
  - api.md
  - architecture.md

theme:
  name: readthedocs
  highlightjs: false # which would come from another host
  navigation_depth: 3

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/api_extension.py]
            allow_inspection: false # so that TensorFlow is not imported
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }
            inherited_members: true
            merge_init_into_class: true
            members_order: alphabetical
            filters: public
            separate_signature: true
            show_root_heading: true
            show_source: false
