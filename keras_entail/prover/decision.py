"""When a chain of edits overrules a classifier, and by how much."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from keras_entail.data import labels as names
from keras_entail.logic.relations import RELATIONS
from keras_entail.models.features import Decision
from keras_entail.prover.calculus import Grade, Setting, Size
from keras_entail.runs.folder import LOGIC_TRUST

# The widths of the feature's parts: the proved relation, the chain's, its grade, setting and size.
COLUMNS = (len(RELATIONS), len(RELATIONS), len(Grade), len(Setting), len(Size))
# What each relation says of a pair, in the order of `RELATIONS`. A chain that ends in `#` says
# something only if a place that is neither upward nor downward has blocked an edit.
VERDICTS = ("same", "entails", "reverse", "excludes", "excludes", "cover", "blocked")
_MEANT = {"same": names.ENTAILMENT, "entails": names.ENTAILMENT, "excludes": names.CONTRADICTION}
CASES = [
    f"{verdict}, {grade.name}, {setting.name}, {size.name}".lower().replace("_", " ")
    for verdict in VERDICTS
    for grade in Grade
    for setting in Setting
    for size in Size
]


def case_of(features: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns `[batch, cases]` and `[batch, relations]`, one-hot; zeros if there is no chain."""
    _, relation, *parts = tf.split(features, COLUMNS, axis=1)
    case = relation
    for part in parts:
        case = tf.reshape(case[:, :, None] * part[:, None, :], [-1, case.shape[1] * part.shape[1]])
    return case, relation


def targets_for(labels: Sequence[str]) -> np.ndarray:
    """Returns `[relations, labels]`, one-hot; zeros for a relation whose class is missing."""
    meanings = names.meanings(labels)
    targets = np.zeros((len(RELATIONS), len(labels)), np.float32)
    for row, verdict in zip(targets, VERDICTS, strict=True):
        meant = _MEANT.get(verdict, names.NEUTRAL)
        wanted = [meant]
        if meant != names.ENTAILMENT:
            wanted.append(names.NOT_ENTAILMENT)
            wanted += [names.NEUTRAL] * (len(labels) == 2)  # where it stands for "not entailed"
        found = [n for w in wanted for n, label in enumerate(labels) if meanings.get(label) == w]
        row[found[:1]] = 1
    return targets


@keras.saving.register_keras_serializable(package="keras_entail")
class LogicDecision(Decision):
    """Mixes a classifier's probabilities with the class that the chain of edits gives.

        probabilities = (1 - trust) * classifier + trust * one_hot(class of the relation)

    The trust depends on the chain's case, and is 0 where there is no chain. The further output
    `by_logic` says whether the chain had the larger share, or changed the label.

    Args:
        labels: The classifier's classes.
        trust: For each of `CASES` that has any, its trust.
    """

    def __init__(self, labels: Sequence[str], trust: Mapping[str, float], **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.labels, self.trust = list(labels), dict(trust)
        self.built = True

    @classmethod
    def built_in(cls, labels: Sequence[str]) -> Self | None:
        """Returns the decision with the shipped trust, or None if no label means entailment."""
        if names.ENTAILMENT not in names.meanings(labels).values():
            return None
        return cls(labels, json.loads(LOGIC_TRUST.read_bytes()))

    def for_labels(self, labels: Sequence[str]) -> Decision | None:
        return self.built_in(labels) and LogicDecision(labels, self.trust)

    def call(self, probabilities: tf.Tensor, features: Mapping[str, tf.Tensor]) -> dict[str, Any]:
        case, relation = case_of(features["logic"])
        trust = tf.reduce_sum(case * [float(self.trust.get(name, 0)) for name in CASES], axis=1)
        moved = trust[:, None] * tf.matmul(relation, targets_for(self.labels))
        share = tf.reduce_sum(moved, axis=1)
        mixed = probabilities * (1 - share[:, None]) + moved
        changed = tf.argmax(mixed, axis=1) != tf.argmax(probabilities, axis=1)
        return {"probabilities": mixed, "by_logic": (share > 0.5) | changed}

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "labels": self.labels, "trust": self.trust}
