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
from keras_entail.prover.calculus import Grade, Kind, Setting, Size, fitting_labels
from keras_entail.runs.folder import LOGIC_TRUST

Trust = Mapping[str, float | Sequence[float]]

# The widths of the feature's parts: the proved relation, the chain's, its grade, setting and size.
COLUMNS = (len(RELATIONS), len(RELATIONS), len(Grade), len(Setting), len(Size))
# What each relation says of a pair, in the order of `RELATIONS`.
VERDICTS = ("same", "entails", "reverse", "excludes", "excludes", "cover", "blocked")
SETTLED = {"same": names.ENTAILMENT, "entails": names.ENTAILMENT, "excludes": names.CONTRADICTION}
# A chain's case has one name of each of these.
AXES = (
    VERDICTS,
    *(
        tuple(e.name.lower().replace("_", " ") for e in axis)
        for axis in (Grade, Setting, Size, Kind)
    ),
)
ANY = "any"
_PROOF_FLOOR = 0.5  # with this share, the class of a proof is the likeliest


def cases_of(features: Mapping[str, tf.Tensor]) -> tuple[list[tf.Tensor], tf.Tensor]:
    """Returns each row's place on each of the `AXES`, and its relation: zeros without a chain."""
    _, *parts = tf.split(features["logic"], COLUMNS, axis=1)
    return [tf.argmax(part, 1, tf.int32) for part in (*parts, features["logic_kind"])], parts[0]


def shares_of(trust: Trust) -> np.ndarray:
    """Returns for each case the shares that it takes from entailment, neutral and contradiction."""
    table = np.zeros((*map(len, AXES), 3), np.float32)
    cases = [(key.split(", "), shares) for key, shares in trust.items()]
    for parts, shares in sorted(cases, key=lambda case: sum(part != ANY for part in case[0])):
        own = zip(AXES, [*parts, *[ANY] * (len(AXES) - len(parts))], strict=True)
        table[np.ix_(*([part in (name, ANY) for name in axis] for axis, part in own))] = shares
    proofs = np.ix_([verdict in SETTLED for verdict in VERDICTS], [Grade.PROVED])
    table[proofs] = np.maximum(table[proofs], _PROOF_FLOOR)
    return table


def targets_for(labels: Sequence[str], meanings: Mapping[str, str] | None = None) -> np.ndarray:
    """Returns `[relations, labels]`, one-hot; zeros for a relation whose class is missing."""
    meanings = names.meanings(labels, meanings)
    targets = np.zeros((len(RELATIONS), len(labels)), np.float32)
    for row, relation in zip(targets, RELATIONS, strict=True):
        fitting = fitting_labels(relation, meanings, len(labels))
        row[[labels.index(label) for label in fitting if label in labels][:1]] = 1
    return targets


@keras.saving.register_keras_serializable(package="keras_entail")
class LogicDecision(Decision):
    """Moves a share of each class's probability to the class that the chain of edits gives.

        probabilities = (1 - trust) * classifier + sum(trust * classifier) * one_hot(chain's class)

    The trust depends on the chain's case, and is 0 where there is no chain. A proof of entailment
    or contradiction always decides the label. The further output `by_logic` says whether the chain
    moved over half of the probability, or changed the label.

    Args:
        labels: The classifier's classes.
        trust: For a case such as `"entails, presumed, downward, any, number"`, one share, or one
            each for entailment, neutral and contradiction. The case that says most counts.
        meanings: What the labels mean, if their names do not say.
    """

    def __init__(
        self,
        labels: Sequence[str],
        trust: Trust,
        meanings: Mapping[str, str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.labels = list(labels)
        # As text, which Keras does not search for layers.
        self._stored = json.dumps(
            {"trust": dict(trust), "meanings": names.meanings(labels, meanings)}
        )
        self.built = True

    @property
    def trust(self) -> Trust:
        trust: Trust = json.loads(self._stored)["trust"]
        return trust

    @classmethod
    def built_in(
        cls, labels: Sequence[str], meanings: Mapping[str, str] | None = None
    ) -> Self | None:
        """Returns the decision with the shipped trust, or None if no label means entailment."""
        if names.ENTAILMENT not in names.meanings(labels, meanings).values():
            return None
        return cls(labels, json.loads(LOGIC_TRUST.read_bytes()), meanings)

    def respelled(self, labels: Sequence[str], meanings: Mapping[str, str]) -> Decision | None:
        return self.built_in(labels, meanings) and LogicDecision(labels, self.trust, meanings)

    def call(self, probabilities: tf.Tensor, features: Mapping[str, tf.Tensor]) -> dict[str, Any]:
        meanings = json.loads(self._stored)["meanings"]
        sources = [
            {names.ENTAILMENT: 0, names.CONTRADICTION: 2}.get(meanings.get(label), 1)
            for label in self.labels
        ]
        case, relation = cases_of(features)
        target = tf.matmul(relation, targets_for(self.labels, meanings))
        trust = tf.gather_nd(shares_of(self.trust)[..., sources], tf.stack(case, axis=1))
        taken = probabilities * trust * tf.reduce_sum(target, axis=1, keepdims=True)
        share = tf.reduce_sum(taken, axis=1)
        mixed = probabilities - taken + share[:, None] * target
        changed = tf.argmax(mixed, axis=1) != tf.argmax(probabilities, axis=1)
        return {"probabilities": mixed, "by_logic": (share > 0.5) | changed}

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "labels": self.labels, **json.loads(self._stored)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        if (
            "meanings" not in config
        ):  # format 2, whose chains that are no proof were graded otherwise
            proofs = tuple(f"{verdict}, proved" for verdict in SETTLED)
            kept = {
                case: share for case, share in config["trust"].items() if case.startswith(proofs)
            }
            config = {**config, "trust": json.loads(LOGIC_TRUST.read_bytes()) | kept}
        return cls(**config)
