"""Trees as one number for each gap between words: every span splits at its highest gap."""

import tensorflow as tf

from keras_entail.trees.forest import REDUCE, SHIFT


def transitions_from_gaps(scores: tf.Tensor, lengths: tf.Tensor) -> tf.RaggedTensor:
    """Returns the trees that `scores` stand for. Of equal gaps, the first splits first.

    Args:
        scores: `[batch, words]`: the score of the gap after each word.
        lengths: `[batch]` numbers of words. A row of none gives no transitions.
    """
    lengths = tf.cast(lengths, tf.int32)
    batch, width = tf.unstack(tf.shape(scores), 2)
    place = tf.range(width)
    is_gap = place < lengths[:, None] - 1
    # A gap's span ends at the word before the next higher gap, or at the last word.
    higher = (scores[:, None, :] > scores[:, :, None]) | ~is_gap[:, None, :]  # [batch, gap, other]
    ends = tf.reduce_min(tf.where(higher & (place > place[:, None]), place, width - 1), axis=2)
    joins = tf.math.unsorted_segment_sum(
        tf.cast(is_gap, tf.int32), ends + width * tf.range(batch)[:, None], batch * width
    )
    joins = tf.boolean_mask(joins, tf.reshape(place < lengths[:, None], [-1]))  # after each word
    shifts = tf.cumsum(joins + 1, exclusive=True)
    counts = tf.maximum(2 * lengths - 1, 0)
    values = tf.tensor_scatter_nd_update(
        tf.fill([tf.reduce_sum(counts)], REDUCE), shifts[:, None], tf.fill(tf.shape(shifts), SHIFT)
    )
    return tf.RaggedTensor.from_row_lengths(values, tf.cast(counts, tf.int64), validate=False)


def rivals(depths: tf.Tensor) -> tf.Tensor:
    """Says for each gap which gaps lie in the span that it splits, itself included.

    Args:
        depths: `[batch, words]`: the depth of the node that splits at each gap; -1 past the last.

    Returns:
        Boolean `[batch, gap, other gap]`.
    """
    above = depths[:, None, :] < depths[:, :, None]
    walls = tf.cumsum(tf.cast(above, tf.int32), axis=2)
    return ~above & (walls == tf.linalg.diag_part(walls)[:, :, None])
