"""Copying trained weights into a network whose classes and frozen features may be others."""

import dataclasses
import logging
import math
import shlex
from collections.abc import Mapping, Sequence

import keras
import numpy as np

from keras_entail.data.labels import (
    CONTRADICTION,
    ENTAILMENT,
    NEUTRAL,
    NOT_ENTAILMENT,
    meanings,
    same_labels,
)
from keras_entail.models.blocks import Blueprint, weighted_layers
from keras_entail.models.features import joined_columns

_LOG = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Pretrained:
    """Trained weights.

    Attributes:
        weights: Each layer's arrays, by the layer's name.
        labels: The classes of the softmax.
        columns: The width of each frozen feature that joined the head, in their order.
        meanings: What those classes mean, if the model has stored that.
        matched: The class of each label whose name does not say which it is.
    """

    weights: Mapping[str, Sequence[np.ndarray]]
    labels: Sequence[str] = ()
    columns: Mapping[str, int] = dataclasses.field(default_factory=dict)
    meanings: Mapping[str, str] = dataclasses.field(default_factory=dict)
    matched: Mapping[str, str] = dataclasses.field(default_factory=dict)

    def classes_for(self, labels: Sequence[str]) -> dict[str, str]:
        """Returns the class of the softmax that each label starts from, if it has one."""
        found = {**self.matched, **same_labels(labels, self.labels)}
        own = {meaning: name for name, meaning in meanings(self.labels, self.meanings).items()}
        # Between two and three ways: where there is no entailment, neutral is the likelier.
        nearest = {NOT_ENTAILMENT: NEUTRAL, NEUTRAL: NOT_ENTAILMENT, CONTRADICTION: NOT_ENTAILMENT}
        for label, meaning in meanings(labels).items():
            if label not in found and (
                meant := own.get(meaning) or own.get(nearest.get(meaning, ""))
            ):
                found[label] = meant
        return found

    def meanings_of(self, labels: Sequence[str]) -> dict[str, str]:
        """Returns what the labels mean by their classes, unless their own names say it."""
        known, classes = meanings(self.labels, self.meanings), self.classes_for(labels)
        if meanings(labels) or not all(classes.get(label) in known for label in labels):
            return {}
        meant = {label: known[classes[label]] for label in labels}
        if len(labels) == 2 and ENTAILMENT in meant.values():
            return {k: m if m == ENTAILMENT else NOT_ENTAILMENT for k, m in meant.items()}
        return meant

    def warn_of_new(self, labels: Sequence[str], source: str) -> None:
        """Says which labels start untrained, and how to keep the head for them."""
        kept = self.classes_for(labels)
        if not self.labels or not (new := [label for label in labels if label not in kept]):
            return
        _LOG.warning(
            "The head of %s has the classes %s, so %s %s untrained. "
            "If a label means one of those classes, keep its weights with --label-map %s",
            source,
            ", ".join(self.labels),
            ", ".join(new),
            "starts" if len(new) == 1 else "start",
            shlex.quote(",".join(f"{label}=CLASS" for label in new)),
        )

    def copy_to(self, network: keras.Model, blueprint: Blueprint, labels: Sequence[str]) -> None:
        """Sets the weights of each layer that it has. In the softmax, of the shared labels."""
        for name, layer in weighted_layers(network).items():
            if name == "words":  # the builder may have taken them for untrained, and changed them
                layer.set_weights([blueprint.word_vectors])
            elif name in self.weights:
                weights, fresh = list(self.weights[name]), layer.get_weights()
                if len(weights[0]) != len(fresh[0]):
                    weights[0] = self._with_columns(weights[0], len(fresh[0]), blueprint)
                if name == "probabilities":
                    weights = self._with_classes(weights, fresh, labels)
                layer.set_weights([w.reshape(f.shape) for w, f in zip(weights, fresh, strict=True)])

    def _with_columns(self, kernel: np.ndarray, rows: int, blueprint: Blueprint) -> np.ndarray:
        """Fits a kernel's last rows to the frozen features. A new one starts without effect."""
        widths = {name: kind.width for name, kind in joined_columns(blueprint.features).items()}
        own = len(kernel) - sum(self.columns.values())
        if own + sum(widths.values()) != rows:
            raise ValueError(f"a layer has {len(kernel)} inputs, where {rows} are expected")
        first, *parts = np.split(kernel, np.cumsum([own, *self.columns.values()])[:-1])
        known = dict(zip(self.columns, parts, strict=True))
        kept = (
            known[name] if self.columns.get(name) == width else np.zeros((width, kernel.shape[1]))
            for name, width in widths.items()
        )
        return np.concatenate([first, *kept], dtype=kernel.dtype)

    def _with_classes(
        self, weights: Sequence[np.ndarray], fresh: list[np.ndarray], labels: Sequence[str]
    ) -> list[np.ndarray]:
        sources = self.classes_for(labels)
        (kernel, bias), (old_kernel, old_bias) = fresh, weights
        if self.labels:  # random weights would make the result depend on the labels' order
            kernel[:], bias[:] = np.mean(old_kernel, axis=1, keepdims=True), np.mean(old_bias)
        for column, label in enumerate(labels):
            if label in sources:
                old = self.labels.index(sources[label])
                sharing = [*sources.values()].count(sources[label])  # they split its probability
                kernel[:, column] = old_kernel[:, old]
                bias[column] = old_bias[old] - math.log(sharing)
        return fresh
