"""Polarity: for each word, the summed effect of all operators in whose scope it stands.

Scope follows the order of the words. An operator reaches its head and that head's later
dependents, but for those that a mark puts outside its reach.
"""

from typing import NamedTuple

import tensorflow as tf

from keras_entail.prover.engine.matcher import Bits, Table
from keras_entail.prover.engine.trees import Trees
from keras_entail.prover.rules.book import Rulebook, effect

_OWN = ("first", "second")  # in a rule, the effects of the operator's own row
_OF_ENGINE = ("hands_on", "possessor")  # marks of phrases that pass on their operators' effects


class Polarity(NamedTuple):
    """Effects, as `[sentences, words, 5]`.

    Attributes:
        phrase: The effect on each word's whole phrase.
        word: That on the word itself, which its own dependents add to.
        own: The effect that the word's phrase has on its head.
    """

    phrase: tf.Tensor
    word: tf.Tensor
    own: tf.Tensor


def is_down(effects: tf.Tensor) -> tf.Tensor:
    return effects[..., 0] % 2 == 1


def is_flat(effects: tf.Tensor) -> tf.Tensor:
    return effects[..., 1] > 0


def is_soft(effects: tf.Tensor) -> tf.Tensor:
    return effects[..., 2] > 0


def direction(effects: tf.Tensor) -> tf.Tensor:
    """Returns 0 for upward, 1 for downward and 2 for neither."""
    return tf.where(is_flat(effects), 2, tf.cast(is_down(effects), tf.int32))


class Marker:
    """Attributes: `tables` by name, and the bits that they and it read, as `wanted`."""

    def __init__(self, book: Rulebook) -> None:
        self.tables = {name: Table(book[name]) for name in ("scope", "reach", "edge")}
        self._stops = sorted({rule["stops_at"] for rule in book["reach"]})
        self.wanted = {*_OF_ENGINE, *self._stops}
        self.wanted.update(*(table.program.bits for table in self.tables.values()))

    def __call__(self, trees: Trees, bits: Bits, effects: tf.Tensor) -> Polarity:
        """`effects` are those of each unit's own row, `[sentences, words, 2, 5]`."""
        scope, reach, edge = self.tables.values()
        rules = scope.first(bits, trees.slots)

        def of_rule(key: str) -> tf.Tensor:
            written = scope.column(rules, key, "none", lambda e: effect("none" if e in _OWN else e))
            taken = scope.column(rules, key, "none", lambda e: [float(e == n) for n in _OWN])
            return written + tf.reduce_sum(taken[..., None] * effects, axis=2)

        hands_on, possessor = tf.split(bits.only(_OF_ENGINE), 2, axis=2)
        gathered = tf.matmul(trees.child, of_rule("outer"))
        gathered += tf.matmul(trees.child, gathered * possessor)  # "no man's dog"
        own, itself = of_rule("inner") + gathered * hands_on, of_rule("self")

        stops = reach.column(
            reach.first(bits, trees.slots),
            "stops_at",
            "",
            lambda s: [float(s == n) for n in self._stops],
        )
        reached = trees.earlier * (1 - tf.matmul(bits.only(self._stops), stops, transpose_b=True))
        # Below a downward operator, what keeps exclusion gives the whole sentence cover.
        flipped = is_down(tf.matmul(reached, own))[..., None]
        own = tf.where(flipped, tf.gather(own, [0, 1, 2, 4, 3], axis=2), own)
        # No rule says that a place is safe: then it is at best presumed.
        steps = edge.column(edge.first(bits, trees.slots), "effect", "up soft", effect)
        steps += tf.matmul(reached, own) + tf.matmul(trees.head, itself)
        phrase = steps + tf.matmul(trees.above, steps)
        return Polarity(phrase, phrase + tf.matmul(trees.child, own) + itself, own)
