"""The one matcher, which runs every table of rules on all words at once."""

import dataclasses
import functools
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from keras_entail.prover.engine.packing import Packing
from keras_entail.prover.rules import patterns
from keras_entail.prover.rules.patterns import Program, Rule

# For a slot's name, a sparse `[all words, all words]`: 1.0 where the second fills it for the first.
Slots = Callable[[str], tf.SparseTensor]


@dataclasses.dataclass(frozen=True)
class Bits:
    """What is known of each word, in blocks of names and `[names, all words]` of 0.0 and 1.0.

    The names come first and the blocks stay apart, so that reading a few copies only their rows.
    """

    words: Packing
    blocks: Mapping[tuple[str, ...], tf.Tensor] = dataclasses.field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [name for own in self.blocks for name in own]

    def with_rows(self, names: Iterable[str], rows: tf.Tensor) -> "Bits":
        return Bits(self.words, {**self.blocks, tuple(names): rows})

    def with_values(self, names: Iterable[str], values: tf.Tensor) -> "Bits":
        """Adds `[sentences, words, names]`."""
        return self.with_rows(names, tf.transpose(tf.cast(self.words.packed(values), tf.float32)))

    def with_masks(self, masks: Mapping[str, tf.Tensor]) -> "Bits":
        return self.with_values(masks, tf.stack(list(masks.values()), axis=2))

    def __getitem__(self, name: str) -> tf.Tensor:
        """Returns `[sentences, words]` booleans, which are false on padding."""
        return self.words.padded(self._row(name)) > 0

    def only(self, names: Sequence[str]) -> tf.Tensor:
        """Returns `[sentences, words, names]`."""
        return self.words.padded(tf.stack(list(map(self._row, names)), axis=1))

    def among(self, names: Sequence[str]) -> tuple[list[str], list[tf.Tensor]]:
        """Returns those names in the order of the blocks, and each block's rows of them."""
        taken: dict[tuple[str, ...], list[str]] = {}
        for name in names:
            taken.setdefault(self._block_of(name), []).append(name)
        rows = [tf.gather(self.blocks[b], list(map(b.index, own))) for b, own in taken.items()]
        return [name for own in taken.values() for name in own], rows

    def _row(self, name: str) -> tf.Tensor:
        block = self._block_of(name)
        return tf.gather(self.blocks[block], block.index(name))

    def _block_of(self, name: str) -> tuple[str, ...]:
        for block in self.blocks:
            if name in block:
                return block
        raise ValueError(f"The bit {name!r} of the prover's rules is not known at that stage")


def _product(matrix: np.ndarray, values: tf.Tensor) -> tf.Tensor:
    """From `[inputs, outputs]`, nearly all 0, and `[inputs, all words]` to the outputs' rows."""
    places = np.argwhere(matrix.T)
    weights = tf.SparseTensor(places, matrix.T[tuple(places.T)], matrix.T.shape)
    return tf.sparse.sparse_dense_matmul(weights, values)


def match(program: Program, bits: Bits, slots: Slots) -> tf.Tensor:
    """Returns `[rules, all words]`: 1.0 where a rule holds of a word."""
    names, rows = bits.among(program.bits)
    members = program.groups[list(map(program.bits.index, names))]
    groups = tf.minimum(_product(members, tf.concat(rows, axis=0)), 1.0)
    ones = tf.ones_like(groups[:1])  # for the biases
    terms = tf.nn.relu(_product(program.terms, tf.concat([groups, ones], axis=0)))
    parts = dict(zip(program.slots, tf.split(terms, [*program.slots.values()]), strict=True))
    probes = [parts.pop("word"), ones] if "word" in parts else [ones]
    if parts:
        filled = [
            tf.sparse.sparse_dense_matmul(slots(slot), part, adjoint_b=True)
            for slot, part in parts.items()
        ]
        probes.insert(0, tf.minimum(tf.transpose(tf.concat(filled, axis=1)), 1.0))
    return tf.nn.relu(_product(program.rules, tf.concat(probes, axis=0)))


class Table:
    """Rules in their order. The first that holds of a word is its rule."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules, self.program = rules, Program.of(rules)

    def first(self, bits: Bits, slots: Slots) -> tf.Tensor:
        """Returns each word's rule, counted from 1, or 0 if none holds."""
        ranks = np.arange(len(self.rules), 0, -1, dtype=np.float32)[:, None]
        best = tf.cast(tf.reduce_max(match(self.program, bits, slots) * ranks, axis=0), tf.int32)
        return bits.words.padded(-best % (len(self.rules) + 1))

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
            held = _product(joining, match(program, bits, slots))
            bits = bits.with_rows(names, tf.minimum(held, 1.0))
        return bits
