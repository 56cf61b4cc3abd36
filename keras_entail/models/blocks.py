"""The parts that the network builders share."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from keras_entail.models.features import PerToken, Provided, joined_columns
from keras_entail.models.settings import ModelSettings
from keras_entail.models.transformer_architecture import Architecture
from keras_entail.pipelines.padding import SIDES
from keras_entail.text.vocabulary import Vocabulary

_SENTENCES = "sentences"


@dataclasses.dataclass(frozen=True)
class Blueprint:
    """What a builder needs to know about the data.

    Attributes:
        classes: The number of labels.
        word_vectors: The initial vector of each word id, `[ids, width]`.
        pretrained: Whether those came from a file.
        train_vectors: Whether training changes those vectors.
        features: The tensors that the preprocessor's frozen features provide.
        architecture: For a transformer, that of its checkpoint.
    """

    classes: int
    word_vectors: np.ndarray
    pretrained: bool
    train_vectors: bool
    features: Provided = dataclasses.field(default_factory=dict)
    architecture: Architecture | None = None

    @classmethod
    def of(cls, vocabulary: Vocabulary, settings: ModelSettings, classes: int) -> "Blueprint":
        train_vectors = settings.tune_vectors or not vocabulary.pretrained
        return cls(classes, vocabulary.vectors, vocabulary.pretrained, train_vectors)


class Stages(NamedTuple):
    """A network in two parts: `frozen` gives the `features` on which `head` is trained."""

    frozen: keras.Model
    head: keras.Model
    whole: keras.Model


def all_layers(model: keras.Model) -> Iterator[keras.layers.Layer]:
    """Yields a network's layers, with those of a model inside it in that model's place."""
    for layer in model.layers:
        yield from all_layers(layer) if isinstance(layer, keras.Model) else [layer]


def weighted_layers(model: keras.Model) -> dict[str, keras.layers.Layer]:
    return {layer.name: layer for layer in all_layers(model) if layer.weights}


def id_inputs(feature: str = "ids") -> dict[str, keras.KerasTensor]:
    """Returns the inputs for one of the preprocessor's features: premise, then hypothesis."""
    names = [f"{side}_{feature}" for side in SIDES]
    return {name: keras.Input((None,), dtype="int32", name=name) for name in names}


def token_inputs(blueprint: Blueprint, feature: str) -> dict[str, keras.KerasTensor]:
    """Returns the inputs for a frozen feature's `PerToken` tensors: premise, then hypothesis."""
    kind, names = blueprint.features[feature], [f"{side}_{feature}" for side in SIDES]
    assert isinstance(kind, PerToken)
    return {name: keras.Input((None, *kind.shape), dtype=kind.dtype, name=name) for name in names}


def taken_by(network: keras.Model, features: Mapping[str, Any]) -> dict[str, Any]:
    """Returns those of a preprocessor's outputs that a functional model has inputs for."""
    named = isinstance(network.input, Mapping)
    names = network.input if named else [tensor.name for tensor in network.inputs]
    return {name: tensor for name, tensor in features.items() if name in names}


def word_embedding(blueprint: Blueprint, regularizer: Any = None) -> keras.layers.Embedding:
    ids, width = blueprint.word_vectors.shape
    return keras.layers.Embedding(
        ids,
        width,
        embeddings_initializer="zeros",
        embeddings_regularizer=regularizer if blueprint.train_vectors else None,
        weights=blueprint.word_vectors,
        trainable=blueprint.train_vectors,
        name="words",
    )


def sentence_dropout(rate: float) -> keras.layers.Dropout:
    """Drops the same features from all words of a sentence.

    That draws far fewer random numbers, which on a CPU cost as much as a dense layer.
    """
    return keras.layers.Dropout(rate, noise_shape=(None, 1, None))


def sentence_vectors(vectors: Sequence[Any]) -> list[Any]:
    """Marks the premise's and the hypothesis's vectors, if neither depends on the other."""
    return keras.layers.Identity(name=_SENTENCES)(list(vectors))


def sentence_encoder(network: keras.Model) -> keras.Model | None:
    """Returns the part of a network that ends in its `sentence_vectors`, if it has any."""
    if all(layer.name != _SENTENCES for layer in network.layers):
        return None
    inputs = {name: tensor for name, tensor in network.input.items() if tensor.shape[1] is None}
    return keras.Model(inputs, network.get_layer(_SENTENCES).output)


def nearest(similarity: Any) -> list[Any]:
    """Returns, for each word of both sentences, its best scores in a `WordSimilarity` table.

    The floor is what padding scores, so that a row does not depend on its batch.
    """
    return [ops.relu(ops.max(similarity, axis=axis)) for axis in (2, 1)]


def match(first: Any, second: Any) -> Any:
    """Returns `[u, v, u - v, u * v]` (Mou et al. 2016)."""
    return ops.concatenate([first, second, first - second, first * second], axis=-1)


def start_with_differences(kernel: keras.Variable) -> None:
    """Starts a layer on `[u, v]` as one on `u - v`.

    From a random start, such a layer takes much of a small corpus to find that
    the two sentences should be compared at all.
    """
    first, _ = np.split(kernel.numpy(), 2)
    kernel.assign(np.concatenate([first, -first]))


def scale_learning_rate(weights: Sequence[keras.Variable], factor: float) -> None:
    """Marks weights for the trainers' optimiser. The mark is not saved with a model."""
    for weight in weights:
        weight.learning_rate_factor = factor


def classifier(
    inputs: Mapping[str, keras.KerasTensor],
    features: keras.KerasTensor,
    blueprint: Blueprint,
    *,
    name: str,
    hidden: Sequence[int] = (),
    activation: str = "relu",
    dropout: float = 0.0,
    kernel_regularizer: Any = None,
) -> keras.Model:
    """Finishes a network: dense layers on `features`, then a softmax in float32.

    The first of them also gets the frozen features' columns.
    """
    columns, scaled = column_inputs(blueprint)
    layers = [
        *(keras.layers.Dense(n, activation, name=f"hidden_{i}") for i, n in enumerate(hidden, 1)),
        softmax(blueprint, kernel_regularizer),
    ]
    return keras.Model({**inputs, **columns}, stack(layers, features, scaled, dropout), name=name)


def column_inputs(blueprint: Blueprint) -> tuple[dict[str, keras.KerasTensor], list[Any]]:
    """Returns the inputs for the frozen features that join the head, and each one scaled."""
    kinds = joined_columns(blueprint.features)
    inputs = {n: keras.Input((kind.width,), dtype="float32", name=n) for n, kind in kinds.items()}
    return inputs, [(inputs[name] - kind.centre) * kind.scale for name, kind in kinds.items()]


def softmax(blueprint: Blueprint, kernel_regularizer: Any = None) -> keras.layers.Dense:
    return keras.layers.Dense(
        blueprint.classes,
        "softmax",
        kernel_regularizer=kernel_regularizer,
        dtype="float32",
        name="probabilities",
    )


def stack(
    layers: Sequence[keras.layers.Layer], features: Any, columns: Sequence[Any], dropout: float
) -> Any:
    """Applies each layer after dropout. The first also gets `columns`, as its last inputs."""
    for layer in layers:
        features = keras.layers.Dropout(dropout)(features)
        if columns and layer is layers[0]:
            features = keras.layers.Concatenate()([features, *columns])
        features = layer(features)
    return features
