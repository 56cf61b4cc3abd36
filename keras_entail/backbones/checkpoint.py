"""A checkpoint's architecture and weights, under the names of the `transformer` model's layers."""

import dataclasses
import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np

from keras_entail.backbones.hub import CONFIG, WEIGHTS
from keras_entail.backbones.tokenizers import read_tokenizer
from keras_entail.errors import InputError
from keras_entail.models.settings import Architecture
from keras_entail.runs.folder import read_json

# Each family's first token, its separator, and how many of those stand between two sentences.
_FAMILIES = {
    "bert": ("[CLS]", "[SEP]", 1),
    "distilbert": ("[CLS]", "[SEP]", 1),
    "roberta": ("<s>", "</s>", 2),
}
_ACTIVATIONS = ("gelu", "gelu_new", "gelu_pytorch_tanh", "relu")
_DISTILBERT_CONFIG = {
    "dim": "hidden_size",
    "hidden_dim": "intermediate_size",
    "n_heads": "num_attention_heads",
    "n_layers": "num_hidden_layers",
    "activation": "hidden_act",
}
# Rewrites of a tensor's name into BERT's spelling.
_SPELLINGS = (
    (r"^(bert|roberta|distilbert)\.", ""),
    (r"\.gamma$", ".weight"),
    (r"\.beta$", ".bias"),
    (r"^transformer\.", "encoder."),
    (r"\.q_lin", ".self.query"),
    (r"\.k_lin", ".self.key"),
    (r"\.v_lin", ".self.value"),
    (r"\.out_lin", ".output.dense"),
    (r"sa_layer_norm", "attention.output.LayerNorm"),
    (r"ffn\.lin1", "intermediate.dense"),
    (r"ffn\.lin2", "output.dense"),
    (r"output_layer_norm", "output.LayerNorm"),
    (r"^(pre_classifier|classifier\.dense)", "pooler.dense"),
    (r"^classifier\.out_proj", "classifier"),
)
_PARTS_OF_A_LAYER = {
    "attention": [
        *(f"attention.self.{p}" for p in ("query", "key", "value")),
        "attention.output.dense",
    ],
    "attended": ["attention.output.LayerNorm"],
    "wide": ["intermediate.dense"],
    "narrow": ["output.dense"],
    "output": ["output.LayerNorm"],
}


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    """A pretrained encoder.

    Attributes:
        architecture: What the builder needs.
        tokenizer: A layer from strings to ragged ids.
        weights: Each layer's arrays, but for their shape in the attention's heads.
        labels: The classes of the head that is among the weights, if there is one.
        sha256: Of its file of weights.
    """

    architecture: Architecture
    tokenizer: keras.layers.Layer
    weights: dict[str, list[np.ndarray]]
    labels: tuple[str, ...]
    sha256: str


def read_checkpoint(folder: Path) -> Checkpoint:
    import safetensors.numpy

    config = read_json(folder / CONFIG)
    config |= {ours: config[name] for name, ours in _DISTILBERT_CONFIG.items() if name in config}
    for key, known in {
        "model_type": tuple(_FAMILIES),
        "hidden_act": _ACTIVATIONS,
        "position_embedding_type": ("absolute", None),
    }.items():
        if config.get(key) not in known:
            raise InputError(
                f"{folder / CONFIG}: has the {key} {config.get(key)!r}; "
                f"supported are {', '.join(filter(None, known))}"
            )
    try:
        stored = safetensors.numpy.load_file(folder / WEIGHTS)
    except safetensors.SafetensorError as error:
        raise InputError(f"{folder / WEIGHTS}: is cut short or damaged: {error}") from error
    with (folder / WEIGHTS).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if "classifier.dense.weight" in stored:  # RoBERTa's head, beside which a pooler is unused
        stored = {name: tensor for name, tensor in stored.items() if "pooler." not in name}
    try:
        tokenizer, ids = read_tokenizer(folder)
        weights = _weights({_respelled(k): v.astype(np.float32) for k, v in stored.items()}, config)
        architecture = _architecture(config, ids, weights)
    except KeyError as error:
        raise InputError(f"{folder}: is not a whole checkpoint: it lacks {error}") from error
    if max(ids.values()) + 1 >= len(weights["words"][0]):
        raise InputError(f"{folder}: its tokenizer has more pieces than its weights")
    names, classes = config.get("id2label", {}), len(weights.get("probabilities", [[]])[-1])
    labels = tuple(names.get(str(number), f"LABEL_{number}") for number in range(classes))
    return Checkpoint(architecture, tokenizer, weights, labels, digest)


def _respelled(name: str) -> str:
    for pattern, replacement in _SPELLINGS:
        name = re.sub(pattern, replacement, name)
    return name


def _weights(tensors: Mapping[str, np.ndarray], config: Mapping[str, Any]) -> dict[str, list[Any]]:
    def of(*modules: str) -> list[np.ndarray]:
        return [tensors[f"{module}.{part}"].T for module in modules for part in ("weight", "bias")]

    positions = tensors["embeddings.position_embeddings.weight"]
    if config["model_type"] == "roberta":  # which counts from after its padding's id
        positions = positions[config.get("pad_token_id", 1) + 1 :]
    weights = {
        "words": [np.pad(tensors["embeddings.word_embeddings.weight"], [(1, 0), (0, 0)])],
        "positions": [positions],
        "embedded": of("embeddings.LayerNorm"),
    }
    if (segments := tensors.get("embeddings.token_type_embeddings.weight")) is not None:
        weights["segments"] = [segments[[0, 0 if config["model_type"] == "roberta" else 1]]]
    for number in range(config["num_hidden_layers"]):
        for part, modules in _PARTS_OF_A_LAYER.items():
            weights[f"layer_{number}_{part}"] = of(
                *(f"encoder.layer.{number}.{m}" for m in modules)
            )
    if "pooler.dense.weight" in tensors:
        weights["hidden_1"] = of("pooler.dense")
        if "classifier.weight" in tensors:
            weights["probabilities"] = of("classifier")
    return weights


def _architecture(
    config: Mapping[str, Any], ids: Mapping[str, int], weights: Mapping[str, Any]
) -> Architecture:
    start, separator, separators = _FAMILIES[config["model_type"]]
    return Architecture(
        layers=config["num_hidden_layers"],
        units=config["hidden_size"],
        heads=config["num_attention_heads"],
        inner_units=config["intermediate_size"],
        activation=config["hidden_act"],
        head_activation="relu" if config["model_type"] == "distilbert" else "tanh",
        epsilon=config.get("layer_norm_eps", 1e-12),
        positions=len(weights["positions"][0]),
        segments="segments" in weights,
        start=ids[start] + 1,
        separator=ids[separator] + 1,
        separators=separators,
    )
