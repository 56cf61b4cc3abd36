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
    """What is known of each word, in blocks of names and `[names, sentences, words]` 0.0 and 1.0.

    The names come first and the blocks stay apart, so that reading a few copies only their rows.
    """

    blocks: Mapping[tuple[str, ...], tf.Tensor]

    @classmethod
    def of(cls, masks: Mapping[str, tf.Tensor]) -> Self:
        return cls({tuple(masks): tf.cast(tf.stack(list(masks.values())), tf.float32)})

    @classmethod
    def by_word(cls, names: Sequence[str], values: tf.Tensor) -> Self:
        """Takes `[sentences, words, names]`."""
        return cls({tuple(names): tf.transpose(values, [2, 0, 1])})

    @property
    def names(self) -> list[str]:
        return [name for own in self.blocks for name in own]

    def __or__(self, other: "Bits") -> "Bits":
        return Bits({**self.blocks, **other.blocks})

    def __getitem__(self, name: str) -> tf.Tensor:
        return self._row(name) > 0

    def _row(self, name: str) -> tf.Tensor:
        own = next(own for own in self.blocks if name in own)
        return tf.gather(self.blocks[own], own.index(name))

    def only(self, names: Sequence[str]) -> tf.Tensor:
        """Returns `[sentences, words, names]`."""
        return tf.stack(list(map(self._row, names)), axis=2)

    def among(self, names: Collection[str]) -> tuple[list[str], list[tf.Tensor]]:
        """Returns those names in the order of the blocks, and each block's rows of them."""
        found: list[str] = []
        rows = []
        for own, values in self.blocks.items():
            if taken := [
                name for name in dict.fromkeys(own) if name in names and name not in found
            ]:
                found += taken
                rows.append(tf.gather(values, list(map(own.index, taken))))
        if missing := set(names) - set(found):
            raise ValueError(f"The prover's rules read bits that are not known: {sorted(missing)}")
        return found, rows


def _product(matrix: np.ndarray, values: tf.Tensor) -> tf.Tensor:
    """From `[inputs, outputs]`, nearly all 0, and `[inputs, sentences, words]` to the outputs."""
    places, shape = np.argwhere(matrix.T), matrix.T.shape
    weights = tf.SparseTensor(places, matrix.T[tuple(places.T)], shape)
    found = tf.sparse.sparse_dense_matmul(weights, tf.reshape(values, [len(matrix), -1]))
    return tf.reshape(found, tf.tensor_scatter_nd_update(tf.shape(values), [[0]], shape[:1]))


def match(program: Program, bits: Bits, slots: Slots) -> tf.Tensor:
    """Returns `[rules, sentences, words]`: 1.0 where a rule holds of a word."""
    # A last row, which is 1.0 for every word that is there, takes each matrix's bias.
    (names, rows), present = bits.among(program.bits), slots.present
    members = np.pad(program.groups[list(map(program.bits.index, names))], (0, 1))
    members[-1, -1] = 1
    groups = tf.minimum(_product(members, tf.concat([*rows, present], axis=0)), present)
    terms = tf.nn.relu(_product(program.terms, groups))
    probes = [terms]
    if others := {slot: count for slot, count in program.slots.items() if slot != "word"}:
        asked, own = tf.split(terms, [sum(others.values()), program.slots.get("word", 0)])
        parts = tf.split(tf.transpose(asked, [1, 0, 2]), [*others.values()], axis=1)
        filled = [
            tf.matmul(
                other_side(part) if slot in OTHER_SLOTS else part,
                getattr(slots, slot),
                transpose_b=True,
            )
            for slot, part in zip(others, parts, strict=True)
        ]
        probes = [tf.minimum(tf.transpose(tf.concat(filled, axis=1), [1, 0, 2]), present), own]
    return tf.nn.relu(_product(program.rules, tf.concat([*probes, present], axis=0)))


class Table:
    """Rules in their order. The first that holds of a word is its rule."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules, self.program = rules, Program.of(rules)

    def first(self, bits: Bits, slots: Slots) -> tf.Tensor:
        """Returns each word's rule, counted from 1, or 0 if none holds."""
        ranks = np.arange(len(self.rules), 0, -1, dtype=np.float32)[:, None, None]
        best = tf.cast(tf.reduce_max(match(self.program, bits, slots) * ranks, axis=0), tf.int32)
        return -best % (len(self.rules) + 1)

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
            names = tuple(dict.fromkeys(rule["name"] for rule in rules))
            joining = np.array(
                [[rule["name"] == name for name in names] for rule in rules], np.float32
            )
            passes.append((Program.of(rules), names, joining))
        return passes

    def __call__(self, bits: Bits, slots: Slots, wanted: Collection[str]) -> Bits:
        for program, names, joining in self._passes(frozenset(wanted), frozenset(bits.names)):
            bits |= Bits({names: tf.minimum(_product(joining, match(program, bits, slots)), 1.0)})
        return bits
