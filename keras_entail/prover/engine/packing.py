"""A batch's words in one row, without the padding, which is most of a batch."""

import tensorflow as tf

from keras_entail.prover.engine.tensors import other_side


class Packing:
    """Takes `[sentences, words]` booleans, which say where there is a word."""

    def __init__(self, present: tf.Tensor) -> None:
        self._places = tf.where(present)
        flags = tf.cast(present, tf.int64)
        counted = tf.reshape(tf.cumsum(tf.reshape(flags, [-1])), tf.shape(present))
        self._numbers = counted * flags  # from 1, and 0 for padding

    def packed(self, values: tf.Tensor) -> tf.Tensor:
        """From `[sentences, words, ...]` to `[all words, ...]`."""
        return tf.gather_nd(values, self._places)

    def padded(self, values: tf.Tensor) -> tf.Tensor:
        """The reverse, with zeros as the padding."""
        before = [[1, 0], *[[0, 0]] * (values.shape.rank - 1)]
        return tf.gather(tf.pad(values, before), self._numbers)

    def arcs(self, slot: tf.Tensor, across: bool) -> tf.SparseTensor:
        """From `[sentences, words, words]` to `[all words, all words]`.

        With `across`, the last axis has the words of the other sentence.
        """
        numbers = other_side(self._numbers) if across else self._numbers
        ends = tf.gather(numbers, self._places[:, 0])
        found = tf.where((self.packed(slot) > 0) & (ends > 0))
        arcs = tf.stack([found[:, 0], tf.gather_nd(ends, found) - 1], axis=1)
        count = tf.shape(ends, tf.int64)[0]
        return tf.SparseTensor(arcs, tf.ones(tf.shape(arcs)[:1]), [count, count])
