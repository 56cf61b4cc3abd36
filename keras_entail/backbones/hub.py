"""Finds a checkpoint: in a folder, or on Hugging Face. Nothing here imports TensorFlow."""

import importlib.util
import os
import re
from collections.abc import Sequence
from pathlib import Path

from keras_entail.backbones.families import family_of
from keras_entail.downloads import download_error
from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.runs.folder import read_json

DEFAULT_BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"
CONFIG, WEIGHTS, TOKENIZER = "config.json", "model.safetensors", "tokenizer.json"
SHARDS, TOKENIZER_CONFIG = "model.safetensors.index.json", "tokenizer_config.json"
ADDED_TOKENS, SPECIAL_TOKENS = "added_tokens.json", "special_tokens_map.json"
ADAPTER = "adapter_config.json"
SENTENCE_PIECES = ("spm.model", "sentencepiece.bpe.model")  # DeBERTa's, and XLM-R's

_TOKENIZERS = (TOKENIZER, *SENTENCE_PIECES, "vocab.txt", "merges.txt")
_NAME = r"(\w[\w.-]*/)?\w[\w.-]*(@.+)?"
_OFFLINE = "To work offline, give a folder with the checkpoint's files in place of its name."


def hub_name(model: PathLike) -> str | None:
    """Returns the `NAME` or `NAME@REVISION` after `hf://`, which a `Path` shortens to `hf:/`."""
    found = re.fullmatch(r"hf://?(.*)", os.fspath(model), re.DOTALL)
    if found and not re.fullmatch(_NAME, found[1]):
        raise InputError(f"{model}: expected hf://OWNER/NAME, perhaps followed by @REVISION")
    return found[1] if found else None


def locate_backbone(name: PathLike) -> Path:
    """Returns a folder with the checkpoint's files. A name may end in `@REVISION`."""
    if not all(map(importlib.util.find_spec, ("huggingface_hub", "safetensors"))):
        raise InputError(
            f"{name}: needs an extra: in the project's folder, pip install '.[transformer]'"
        )
    if remote := hub_name(name):
        folder = _Repository(remote).download()
    elif Path(name).is_dir():
        folder = Path(name)
    elif isinstance(name, str) and re.fullmatch(_NAME, name):
        folder = _Repository(name).download()
    else:
        raise InputError(f"--backbone {name}: is neither a folder nor a name on Hugging Face")
    if not (folder / CONFIG).is_file():
        raise InputError(f"{name}: has no {CONFIG}")
    family_of(read_json(folder / CONFIG), name)
    if (folder / ADAPTER).exists():
        raise InputError(
            f"{name}: has an {ADAPTER}, and adapters are not read; merge it into the model with "
            "peft's merge_and_unload, call save_pretrained, and give that folder"
        )
    if not any((folder / file).is_file() for file in (WEIGHTS, SHARDS)):
        raise InputError(
            f"{name}: has no {WEIGHTS}. Other formats are not read, since pytorch_model.bin can "
            "run code; load it in transformers, call save_pretrained, and give that folder"
        )
    return folder


def commit_of(folder: Path) -> str | None:
    """Returns the commit of a folder in the hub's cache."""
    named = folder.parent.name == "snapshots" and re.fullmatch("[0-9a-f]{40}", folder.name)
    return folder.name if named else None


def weight_files(folder: Path) -> list[str]:
    """Returns the name of the one file of weights, or those of the shards."""
    if (folder / WEIGHTS).exists() or not (folder / SHARDS).exists():
        return [WEIGHTS]
    shards = read_json(folder / SHARDS).get("weight_map")
    names = list(shards.values()) if isinstance(shards, dict) else []
    if not names or not all(isinstance(name, str) and Path(name).name == name for name in names):
        raise InputError(f"{folder / SHARDS}: its weight_map must name files beside it")
    return sorted(set(names))


class _Repository:
    """Fetches files by name, since mirrors may have no listing, and reuses the hub's cache."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._repository, _, revision = name.partition("@")
        self._revision = revision or None

    def download(self) -> Path:
        config = self._first([CONFIG])
        if config is None:
            raise InputError(f"{self._name}: has no {CONFIG}, so it is not a checkpoint")
        family_of(read_json(config), self._name)  # before the weights, which are large
        folder = config.parent
        self._revision = folder.name  # the commit, so that all files are of one version
        if self._first([WEIGHTS, SHARDS]):
            for shard in weight_files(folder):
                self._first([shard])
            tokenizer = self._first(_TOKENIZERS)
            if tokenizer and tokenizer.name == "merges.txt":
                self._first(["vocab.json"])
            for file in (TOKENIZER_CONFIG, ADDED_TOKENS, SPECIAL_TOKENS, ADAPTER):
                self._first([file])
        return folder

    def _first(self, files: Sequence[str]) -> Path | None:
        """Returns the first of `files` that the repository has, whatever else is in the cache."""
        return next(filter(None, map(self._fetch, files)), None)

    def _fetch(self, file: str) -> Path | None:
        """Returns None only if the hub says, or has said, that the repository has no such file."""
        from huggingface_hub import constants, errors, hf_hub_download, try_to_load_from_cache

        endpoint = (os.environ.get("HF_ENDPOINT") or constants.ENDPOINT).rstrip("/")
        try:
            if cached := try_to_load_from_cache(self._repository, file, revision=self._revision):
                return Path(cached) if isinstance(cached, str) else None
            return Path(
                hf_hub_download(self._repository, file, revision=self._revision, endpoint=endpoint)
            )
        except errors.HFValidationError as error:
            raise InputError(f"{self._name}: is not a name on Hugging Face: {error}") from error
        except errors.RemoteEntryNotFoundError:
            return None
        except Exception as error:  # the hub's HTTP library, and so its errors, differ by version
            if explained := self._cause(error):
                raise download_error(f"{file} of {self._name}", *explained) from error
            return None

    def _cause(self, error: BaseException) -> tuple[str, str] | None:
        """Returns what went wrong and what to do about it, or None for an absent file."""
        from huggingface_hub import errors

        if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
            error = error.__cause__
        status = getattr(getattr(error, "response", None), "status_code", None)
        log_in = "Log in with `hf auth login`, or set HF_TOKEN."
        if isinstance(error, errors.OfflineModeIsEnabled):
            return "it is not in the cache, and HF_HUB_OFFLINE is set", _OFFLINE
        if isinstance(error, errors.GatedRepoError):
            return "it is gated", f"Accept its terms on its page on Hugging Face. {log_in}"
        if isinstance(error, errors.RepositoryNotFoundError):
            return "there is no such model, or it is private", f"Check its name. {log_in}"
        if isinstance(error, errors.RevisionNotFoundError):
            return "it has no such revision", "After @, give a branch, a tag or a commit."
        if status == 404:  # a mirror's answer, without the hub's header that says what is missing
            return None
        if status == 429:
            return "the hub limits the rate of requests", f"Try again in a few minutes. {log_in}"
        if status in (401, 403):
            return f"the server refuses access (HTTP {status})", f"Check its name. {log_in}"
        if status:
            return f"the server failed (HTTP {status})", f"Try again later. {_OFFLINE}"
        if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError):
            return error.strerror, "Check the room in the hub's cache, which HF_HOME moves."
        return f"the connection failed ({type(error).__name__})", f"Try again. {_OFFLINE}"
