"""Which word of the premise became which word of the hypothesis."""

import tensorflow as tf

from keras_entail.prover.engine.matcher import Bits
from keras_entail.prover.engine.tensors import at
from keras_entail.prover.engine.trees import Trees

MARKS = ("empty", "small", "determining", "adverbial", "obliging")  # the last three are operators
# What a pair of words scores. The same word counts most; the tree decides between its copies.
_SAME_WORD, _SAME_ROLE, _SAME_HEAD, _BOTH_OPERATORS, _BOTH_CONTENT, _BOTH_EMPTY = 16, 2, 2, 4, 1, 1


def align(trees: Trees, bits: Bits) -> tf.Tensor:
    """Returns for each word the place of its counterpart in the other sentence, or -1.

    The alignment keeps the order of the words, and has the highest score that does.
    """

    def both(values: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        premise, hypothesis = tf.split(values, 2)
        return premise[:, :, None], hypothesis[:, None, :]

    def equal(values: tf.Tensor) -> tf.Tensor:
        return tf.equal(*both(values))

    def each(mask: tf.Tensor) -> tf.Tensor:
        return tf.logical_and(*both(mask))

    def worth(mask: tf.Tensor, points: int) -> tf.Tensor:
        return tf.cast(mask, tf.int32) * points

    present, (empty, small, *operators) = trees.stems != 0, (bits[name] for name in MARKS)
    plain = present & ~empty & ~tf.reduce_any(operators, axis=0)
    same_role = equal(trees.roles)
    replaced = worth(tf.reduce_any(list(map(each, operators)), axis=0), _BOTH_OPERATORS)
    replaced += worth(each(plain) & same_role, _SAME_ROLE)
    replaced += worth(each(plain & ~small), _BOTH_CONTENT)
    kept = _SAME_WORD + worth(same_role, _SAME_ROLE)
    kept += worth(equal(at(trees.stems, trees.heads)), _SAME_HEAD)
    kept = tf.where(each(empty), _BOTH_EMPTY, kept)
    same = equal(trees.stems) & each(present) & equal(empty)
    forward = _best_path(tf.where(same, kept, replaced))

    arcs = forward[:, None, :] == tf.split(trees.places, 2)[1][:, :, None]
    backward = tf.argmax(tf.cast(arcs, tf.int32), axis=2, output_type=tf.int32)
    return tf.concat([forward, tf.where(tf.reduce_any(arcs, axis=2), backward, -1)], axis=0)


def _best_path(scores: tf.Tensor) -> tf.Tensor:
    """From `[pairs, premise, hypothesis]` scores, returns each premise word's place, or -1."""
    pairs, width = tf.shape(scores)[0], tf.shape(scores)[1]
    places, rows = tf.range(width), tf.transpose(scores, [1, 0, 2])
    earlier = tf.cast(places < tf.range(width + 1)[:, None], tf.int32)

    def fill(best: tf.Tensor, row: tf.Tensor) -> tf.Tensor:
        """`best[:, j]` is the best score with the first j words of the hypothesis."""
        return tf.maximum(best, tf.reduce_max((best[:, :-1] + row)[:, None, :] * earlier, axis=2))

    blank = tf.zeros([pairs, width + 1], tf.int32)
    before = tf.concat([blank[None], tf.scan(fill, rows, blank)[:-1]], axis=0)

    def trace(
        state: tuple[tf.Tensor, tf.Tensor], row: tuple[tf.Tensor, tf.Tensor]
    ) -> tuple[tf.Tensor, tf.Tensor]:
        (limit, _), (best, own) = state, row
        taking = tf.where(places < limit[:, None], best[:, :-1] + own, 0)
        place = tf.argmax(taking, axis=1, output_type=tf.int32)
        taken = tf.reduce_max(taking, axis=1) > at(best, limit)
        return tf.where(taken, place, limit), tf.where(taken, place, -1)

    start = tf.fill([pairs], width)
    return tf.transpose(tf.scan(trace, (before, rows), (start, start), reverse=True)[1])
