"""Finds a checkpoint: in a folder, or on Hugging Face. Nothing here imports TensorFlow."""

import importlib.util
import os
import re
from pathlib import Path

from keras_entail.downloads import download_error, require_reachable
from keras_entail.errors import InputError
from keras_entail.files import PathLike

DEFAULT_BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"
CONFIG, WEIGHTS, TOKENIZER = "config.json", "model.safetensors", "tokenizer.json"
_OLDER_TOKENIZERS = ("vocab.txt", "vocab.json", "merges.txt", "tokenizer_config.json")
_ADVICE = "To work offline, give --backbone a folder with the checkpoint's files."


def locate_backbone(name: PathLike) -> Path:
    """Returns a folder with the checkpoint's files. A name may end in `@REVISION`."""
    if not all(map(importlib.util.find_spec, ("huggingface_hub", "safetensors"))):
        raise InputError("--backbone needs an extra: pip install 'keras-entail[transformer]'")
    if Path(name).is_dir():
        folder = Path(name)
    elif isinstance(name, str) and re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*(@.+)?", name):
        folder = _download(name)
    else:
        raise InputError(f"--backbone {name}: is neither a folder nor a name on Hugging Face")
    for needed in (CONFIG, WEIGHTS):
        if not (folder / needed).is_file():
            raise InputError(f"--backbone {name}: has no {needed}")
    return folder


def _download(name: str) -> Path:
    """Asks for no listing of the repository, which mirrors may not have, and reuses the cache."""
    import huggingface_hub as hub
    from huggingface_hub import constants, errors

    repository, _, revision = name.partition("@")

    def fetch(file: str, *, needed: bool = False) -> Path | None:
        cached = hub.try_to_load_from_cache(repository, file, revision=revision or None)
        if isinstance(cached, str):
            return Path(cached)
        if cached is not None and not needed:  # the mark of a file that is known not to exist
            return None
        try:
            if not constants.HF_HUB_OFFLINE:
                require_reachable(endpoint, _ADVICE)
            found = hub.hf_hub_download(
                repository, file, revision=revision or None, endpoint=endpoint
            )
        except InputError:
            if needed:
                raise
            return None
        except (OSError, errors.EntryNotFoundError, errors.HFValidationError) as error:
            if needed:
                cause = str(error).strip().splitlines()[0].rstrip(".")
                raise download_error(f"{file} of {name}", cause, _ADVICE) from error
            return None
        return Path(found)

    endpoint = os.environ.get("HF_ENDPOINT") or constants.ENDPOINT
    config = fetch(CONFIG, needed=True)
    assert config
    revision = config.parent.name  # the commit, so that all files are of one version
    fetch(WEIGHTS, needed=True)
    if not fetch(TOKENIZER):
        for file in _OLDER_TOKENIZERS:
            fetch(file)
    return config.parent
