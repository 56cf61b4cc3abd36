"""The one matcher, which runs every table of rules on all words at once."""

import dataclasses
import functools
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

import numpy as np
import tensorflow as tf

from keras_entail.prover.engine.tensors import other_side
from keras_entail.prover.rules import patterns
from keras_entail.prover.rules.patterns import OTHER_SLOTS, Program, Rule

# For a slot's name, `[sentences, words, words]`: 1.0 where the second word fills it for the first.
Slots = Any


@dataclasses.dataclass(frozen=True)
class Bits:
    """What is known of each word: `values` is `[sentences, words, names]`, of 0.0 and 1.0."""

    names: Sequence[str]
    values: tf.Tensor

    @classmethod
    def of(cls, masks: Mapping[str, tf.Tensor]) -> Self:
        return cls(list(masks), tf.cast(tf.stack(list(masks.values()), axis=-1), tf.float32))

    def __or__(self, other: "Bits") -> "Bits":
        return Bits([*self.names, *other.names], tf.concat([self.values, other.values], axis=-1))

    def __getitem__(self, name: str) -> tf.Tensor:
        return tf.gather(self.values, self.names.index(name), axis=2) > 0

    def only(self, names: Sequence[str]) -> tf.Tensor:
        return tf.gather(self.values, [self.names.index(name) for name in names], axis=2)


def match(program: Program, bits: Bits, slots: Slots) -> tf.Tensor:
    """Returns `[sentences, words, rules]`: 1.0 where a rule holds of a word."""
    groups = tf.minimum(tf.matmul(bits.only(program.bits), program.groups), 1.0)
    terms = tf.nn.relu(tf.matmul(groups, program.terms[:-1]) + program.terms[-1]) * slots.present
    filled = [
        own
        if slot == "word"
        else tf.matmul(getattr(slots, slot), other_side(own) if slot in OTHER_SLOTS else own)
        for slot, own in zip(
            program.slots, tf.split(terms, [*program.slots.values()], 2), strict=True
        )
    ]
    probes = tf.minimum(tf.concat(filled, axis=2), 1.0)
    return tf.nn.relu(tf.matmul(probes, program.rules[:-1]) + program.rules[-1]) * slots.present


class Table:
    """Rules in their order. The first that holds of a word is its rule."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules, self.program = rules, Program.of(rules)

    def first(self, bits: Bits, slots: Slots) -> tf.Tensor:
        """Returns each word's rule, counted from 1, or 0 if none holds."""
        return tf.argmax(
            tf.pad(match(self.program, bits, slots), [[0, 0], [0, 0], [1, 0]], constant_values=0.5)
            * np.linspace(2, 1.5, len(self.rules) + 1, dtype=np.float32),
            axis=2,
            output_type=tf.int32,
        )

    def column(self, chosen: tf.Tensor, key: str, default: Any, read: Any = lambda x: x) -> Any:
        """Returns what the `chosen` rules have under `key`, as `read` makes a number of it."""
        values = [read(default), *(read(rule.get(key, default)) for rule in self.rules)]
        return tf.gather(values, chosen)


class Marks:
    """The table `mark`, whose rules add bits. A bit is made only where something reads it."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._passes = functools.cache(self._compiled)

    def _compiled(self, wanted: frozenset[str], given: frozenset[str]) -> list[tuple[Any, ...]]:
        passes = []
        for rules in patterns.levels(self._rules, wanted, given):
            names = list(dict.fromkeys(rule["name"] for rule in rules))
            joining = np.array(
                [[rule["name"] == name for name in names] for rule in rules], np.float32
            )
            passes.append((Program.of(rules), names, joining))
        return passes

    def __call__(self, bits: Bits, slots: Slots, wanted: Collection[str]) -> Bits:
        for program, names, joining in self._passes(frozenset(wanted), frozenset(bits.names)):
            bits |= Bits(names, tf.minimum(tf.matmul(match(program, bits, slots), joining), 1.0))
        return bits
