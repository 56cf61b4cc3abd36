"""A batch of dependency trees as tensors, and the tree that a parser's scores stand for."""

from typing import NamedTuple

import tensorflow as tf

from keras_entail.parsers import DOUBLINGS

_REPAIRS = 3
_NEVER = -1e9


class Parse(NamedTuple):
    """Int32 `[batch, words]`. Heads count from 1, with 0 for the root and -1 for padding."""

    heads: tf.Tensor
    roles: tf.Tensor
    tags: tf.Tensor


def tree_from_scores(scores: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
    """Returns heads for `[batch, child, head]` scores, in which a root is its own head.

    Each word takes its best head. A cycle is then broken at the word that loses least by taking
    a head that the root reaches, and the words of any further cycles all take such a head.
    """
    scores = tf.nn.log_softmax(scores)
    places = tf.range(tf.shape(scores)[1])
    as_root = tf.where(present, tf.linalg.diag_part(scores), _NEVER)
    root = tf.argmax(as_root, axis=1, output_type=tf.int32)[:, None]
    scores = tf.where(places[:, None] == places, _NEVER, scores)
    best = tf.reduce_max(scores, axis=2)
    heads = tf.where(present & (places != root), tf.argmax(scores, 2, tf.int32), root)

    def reached(heads: tf.Tensor) -> tf.Tensor:
        for _ in range(DOUBLINGS):
            heads = tf.gather(heads, heads, batch_dims=1)
        return heads == root

    def repair(turn: tf.Tensor, heads: tf.Tensor, sound: tf.Tensor) -> tuple[tf.Tensor, ...]:
        allowed = tf.where((sound & present)[:, None, :], scores, _NEVER)
        loss = tf.where(sound, -_NEVER, best - tf.reduce_max(allowed, axis=2))
        least = places == tf.argmin(loss, axis=1, output_type=tf.int32)[:, None]
        heads = tf.where(
            ~sound & (least | (turn == _REPAIRS)), tf.argmax(allowed, 2, tf.int32), heads
        )
        return turn + 1, heads, reached(heads)

    _, heads, _ = tf.while_loop(
        lambda turn, _, sound: (turn <= _REPAIRS) & ~tf.reduce_all(sound),
        repair,
        (0, heads, reached(heads)),
    )
    return tf.where(places == root, 0, heads + 1)
