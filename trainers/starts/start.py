"""The interface of a start."""

import abc
import dataclasses
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras
import numpy as np

from keras_entail.data.pairs import Pair
from keras_entail.models.blocks import Blueprint
from keras_entail.models.classifier import Classifier
from keras_entail.models.features import Decision, FrozenFeature, weights_record
from keras_entail.models.preprocessor import Preprocessor
from keras_entail.models.settings import ModelSettings, WordSettings
from keras_entail.models.specs import ModelSpec
from keras_entail.text.vocabulary import Vocabulary, WordCounts


@dataclasses.dataclass(frozen=True)
class TrainingText:
    """What a start needs to know of the training rows.

    Attributes:
        count: Counts their tokens, as a given preprocessor reads them.
        generated: Whether a program wrote them.
        symbolic: Whether they are formulas.
        labels: Their classes, if the model has any.
        pairs: The rows themselves, for a classifier.
    """

    count: Callable[[Preprocessor], WordCounts]
    generated: bool = False
    symbolic: bool = False
    labels: tuple[str, ...] = ()
    pairs: Sequence[Pair] = ()


class Start(abc.ABC):
    """How a new model reads sentences, and the weights that it has before it is trained.

    Attributes:
        labels: The new model's classes, in their order.
        reader: The arguments of its `Preprocessor`, but for the words and the frozen features.
        features: The frozen features that it is handed down.
        meanings: What the labels mean, if their names do not say and the start does.
    """

    labels: tuple[str, ...]
    reader: dict[str, Any]
    features: Sequence[FrozenFeature] = ()
    meanings: Mapping[str, str] = types.MappingProxyType({})

    def build(self, spec: ModelSpec, blueprint: Blueprint) -> keras.Model:
        return spec.build(blueprint)

    @abc.abstractmethod
    def vocabulary(self, settings: ModelSettings) -> Vocabulary:
        """Returns the known words, and the vector that each id starts with."""

    def blueprint(self, settings: ModelSettings) -> Blueprint:
        return Blueprint.of(self.vocabulary(settings), settings, len(self.labels))

    @abc.abstractmethod
    def initialize(self, network: keras.Model, blueprint: Blueprint) -> None:
        """Gives a newly built network the weights that the start has for it."""

    def classifier(self) -> Classifier | None:
        """Returns the model as it is before training, if it can judge pairs already."""
        return None

    def classes(self) -> dict[str, str]:
        """Returns the class of that model which each label starts from."""
        return {}

    def decision(self) -> Decision | None:
        """Returns the step after the network that the new model is handed down, if any."""
        return None

    def record(self, settings: ModelSettings) -> dict[str, Any]:
        """Returns what `config.json` says of the start."""
        parser = self.reader.get("parser")
        return {
            **self.vocabulary(settings).record(),
            "parser": parser and weights_record(parser),
            "init": None,
        }

    def coverage(self, settings: ModelSettings) -> dict[str, Any] | None:
        """Returns what `metrics.json` says of the word vectors."""
        return None


def rounded(vocabulary: Vocabulary, settings: WordSettings) -> Vocabulary:
    """Applies the setting `vector_step`."""
    if not (vocabulary.pretrained and (step := settings.vector_step)):
        return vocabulary
    vectors = np.round(vocabulary.vectors / step) * step + 0  # no -0
    return dataclasses.replace(vocabulary, vectors=vectors, sha256=None)
