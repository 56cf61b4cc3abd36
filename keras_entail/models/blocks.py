"""The parts that the network builders share."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_entail.models.settings import WordSettings
from keras_entail.text.vocabulary import Vocabulary

SIDES = ("premise", "hypothesis")


@dataclasses.dataclass(frozen=True)
class Blueprint:
    """What a builder needs to know about the data.

    Attributes:
        classes: The number of labels.
        word_vectors: The initial vector of each word id, `[ids, width]`.
        pretrained: Whether those came from a file.
        train_vectors: Whether training changes those vectors.
    """

    classes: int
    word_vectors: np.ndarray
    pretrained: bool
    train_vectors: bool

    @classmethod
    def of(cls, vocabulary: Vocabulary, settings: WordSettings, classes: int) -> "Blueprint":
        train_vectors = settings.tune_vectors or not vocabulary.pretrained
        return cls(classes, vocabulary.vectors, vocabulary.pretrained, train_vectors)


def id_inputs(feature: str = "ids") -> dict[str, keras.KerasTensor]:
    """Returns the inputs for one of the preprocessor's features: premise, then hypothesis."""
    names = [f"{side}_{feature}" for side in SIDES]
    return {name: keras.Input((None,), dtype="int32", name=name) for name in names}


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
    """Finishes a network: dense layers on `features`, then a softmax in float32."""
    for number, units in enumerate(hidden, 1):
        features = keras.layers.Dropout(dropout)(features)
        features = keras.layers.Dense(units, activation, name=f"hidden_{number}")(features)
    features = keras.layers.Dropout(dropout)(features)
    head = keras.layers.Dense(
        blueprint.classes,
        "softmax",
        kernel_regularizer=kernel_regularizer,
        dtype="float32",
        name="probabilities",
    )
    return keras.Model(dict(inputs), head(features), name=name)
