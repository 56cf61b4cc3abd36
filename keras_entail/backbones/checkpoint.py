"""A checkpoint's architecture and weights, under the names of the `transformer` model's layers."""

import dataclasses
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np

from keras_entail.backbones.families import family_of
from keras_entail.backbones.families.family import Marks, Source, Weights
from keras_entail.backbones.hub import CONFIG, commit_of, weight_files
from keras_entail.backbones.tokenizer_settings import read_settings, sends_segments
from keras_entail.backbones.tokenizers import read_tokenizer
from keras_entail.errors import InputError
from keras_entail.models.transformer_architecture import Architecture
from keras_entail.runs.folder import read_json

_OLDER_NAMES = ((r"\.gamma$", ".weight"), (r"\.beta$", ".bias"))


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    """A pretrained transformer.

    Attributes:
        architecture: What the builder needs.
        tokenizer: A layer from strings to ragged ids.
        weights: Each layer's arrays, but for their shape in the attention's heads.
        labels: The classes of the head that is among the weights, if there is one.
        sha256: Of its files of weights, one after the other.
        commit: On the hub, if it is from there.
    """

    architecture: Architecture
    tokenizer: keras.layers.Layer
    weights: Weights
    labels: tuple[str, ...]
    sha256: str
    commit: str | None = None


def read_checkpoint(folder: Path, *, exact: bool = False) -> Checkpoint:
    """Reads a checkpoint's folder. With `exact`, no family gets its text made plain."""
    config = read_json(folder / CONFIG)
    family = family_of(config, folder / CONFIG)
    if config.get("auto_map"):
        raise InputError(
            f"{folder / CONFIG}: sets auto_map, and a checkpoint's own code is not run"
        )
    settings = read_settings(folder)
    tensors, digest = _read_tensors(folder)
    try:
        tokenizer, ids = read_tokenizer(folder, plain=family.plain and not exact)
        marks = _marks(ids, sends_segments(settings))
        source = Source(str(folder / CONFIG), config, tensors, marks)
        architecture, weights = family.read(source.respelled(*_OLDER_NAMES))
    except KeyError as error:
        raise InputError(f"{folder}: is not a whole checkpoint: it lacks {error}") from error
    longest = int(
        min(settings.get("model_max_length") or architecture.positions, architecture.positions)
    )
    architecture = dataclasses.replace(
        architecture,
        longest=longest * (longest < architecture.positions),
        cuts_left=settings.get("truncation_side") == "left",
    )
    if max(ids.values()) + 1 >= len(weights["words"][0]):
        raise InputError(f"{folder}: its tokenizer has more pieces than its weights")
    if not _judges_sequences(config):  # a tagger's head has the same name and shape
        weights.pop("probabilities", None)
    names, classes = config.get("id2label") or {}, len(weights.get("probabilities", [[]])[-1])
    labels = tuple(str(names.get(str(number), f"LABEL_{number}")) for number in range(classes))
    return Checkpoint(architecture, tokenizer, weights, labels, digest, commit_of(folder))


def _read_tensors(folder: Path) -> tuple[dict[str, np.ndarray], str]:
    """Returns the tensors of all shards in float32, and the files' checksum."""
    import safetensors.numpy

    tensors, digest = {}, hashlib.sha256()
    for path in (folder / name for name in weight_files(folder)):
        try:
            stored = safetensors.numpy.load_file(path)
        except FileNotFoundError as error:
            raise InputError(
                f"{folder}: is not a whole checkpoint: it lacks {path.name}"
            ) from error
        except (AttributeError, TypeError) as error:
            raise InputError(f"{path}: has weights of a type that is not read: {error}") from error
        except safetensors.SafetensorError as error:
            raise InputError(f"{path}: is cut short or damaged: {error}") from error
        for name, tensor in stored.items():
            if tensor.dtype.itemsize == 1 and name.endswith(".weight"):
                raise InputError(
                    f"{path}: its weights are quantised; give the checkpoint that they were made "
                    "from, with --precision int8"
                )
            tensors[name] = tensor.astype(np.float32, copy=False)
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return tensors, digest.hexdigest()


def _marks(ids: Mapping[str, int], segments: bool) -> Marks:
    """The tokenizer decides, and not the family: some MiniLMs are BERTs with XLM-R's pieces."""
    if "[CLS]" in ids or "<s>" not in ids:
        return Marks(
            ids["[CLS]"] + 1, ids["[SEP]"] + 1, separators=1, hypothesis_segment=int(segments)
        )
    return Marks(ids["<s>"] + 1, ids["</s>"] + 1, separators=2, hypothesis_segment=0)


def _judges_sequences(config: Mapping[str, Any]) -> bool:
    others = ("ForTokenClassification", "ForMultipleChoice")
    return not any(name.endswith(others) for name in config.get("architectures") or ())
