PYTHON ?= python3
BIN := .venv/bin
# Fewer arenas keep a test process smaller.
PYTEST := MALLOC_ARENA_MAX=2 $(BIN)/pytest --quiet --numprocesses 2 --dist loadgroup
INSTALLED := .venv/.installed
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint constraints.txt
# Many tests start a process, and each would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install install-graph install-backends backbones demo docs test test-slow test-2.19 test-wheel fuzz peers reproduce benchmark-trees

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(INSTALL) --editable '.[dev]'
	touch $@

install-graph: $(INSTALLED)
	$(INSTALL) --editable '.[graph]'
	$(BIN)/python -m trainers.graph --setup

# For the test of the layers on JAX and PyTorch. They get a folder of their own, since TensorFlow
# and Keras import JAX wherever they find it.
install-backends: .venv/backends

.venv/backends: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --upgrade \
		--target $@ jax torch
	touch $@

# The manual as a site, in build/site. A broken link is an error.
docs: $(INSTALLED)
	$(BIN)/mkdocs build

# For the tests, as KERAS_ENTAIL_BACKBONES=.backbones
backbones: $(INSTALLED)
	$(BIN)/python tests/fixtures/backbones/fetch.py .backbones

demo: $(INSTALLED)
	@echo '== What the preset nli-small says of these pairs'
	@cat examples/demo_pairs.csv
	@$(BIN)/keras-entail predict nli-small --input examples/demo_pairs.csv
	@echo '== A proof'
	@$(BIN)/keras-entail explain nli-small 'Nobody who keeps a pet is lonely.' 'Nobody who keeps a small pet is lonely.'
	@echo '== Training a new model, on a generated corpus'
	@$(BIN)/python -m trainers.snli --data demo --out runs/demo --overwrite
	@echo '== Exporting for TF Serving, to'
	@$(BIN)/python -m serving.export runs/demo --to models/demo

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(PYTEST) -m 'not slow'

# Apart, since these would take `make test` past ten minutes.
test-slow: $(INSTALLED)
	$(PYTEST) -m slow

# Installs a wheel of HEAD into a new environment, and uses it from another folder.
# With FROM=git, installs from the repository instead.
test-wheel: $(INSTALLED)
	tests/installed.sh $(FROM)

# The property tests, unseeded and for some minutes.
fuzz: $(INSTALLED)
	$(PYTEST) --hypothesis-profile fuzz -m hypothesis tests/keras_entail/files tests/keras_entail/data \
		tests/keras_entail/trees

# The export of every kind of model, under the TensorFlow of the oldest server that we support.
.venv-2.19/.installed:
	$(PYTHON) -m venv .venv-2.19
	.venv-2.19/bin/pip install --quiet tqdm 'tensorflow==2.19.*' 'tensorflow-text==2.19.*' \
		'tensorflow-serving-api==2.19.*'
	touch $@

test-2.19: $(INSTALLED) .venv-2.19/.installed
	KERAS_ENTAIL_OLD_PYTHON=$(CURDIR)/.venv-2.19/bin/python $(PYTEST) -k export

# The peers get an environment of their own. requirements.txt lists what DGL needs.
.venv-peers/.installed: benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement $<
	.venv-peers/bin/pip install --quiet --no-deps dgl==1.1.3
	touch $@

peers: .venv-peers/.installed

# For example: make reproduce WITH='--snli ~/snli_1.0 --sick ~/sick'. WITH=--help lists the rest.
reproduce: $(INSTALLED)
	$(BIN)/python -m benchmarks.reproduce $(WITH)

benchmark-trees: $(INSTALLED) .venv-peers/.installed
	$(BIN)/python -m benchmarks.trees $(PARSES) $(if $(CONLLU),--conllu $(CONLLU)) --peers .venv-peers/bin/python
