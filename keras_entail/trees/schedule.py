"""The order in which a batch's nodes are composed.

A level is all the nodes of the batch at one distance from their roots, in their order in the
batch. Siblings are then neighbours, and each level is read only by the one above it.
"""

from typing import NamedTuple

import tensorflow as tf

from keras_entail.trees.forest import Forest, ascending, require

MALFORMED = (
    "of `transitions` is not one binary tree over its words: expected 2 * words - 1 values in "
    "post-order, 0 for a word and 1 to join the last two subtrees"
)


class Schedule(NamedTuple):
    """Index tables, all int32. The levels run from the roots down.

    Attributes:
        words: `[batch]`: each tree's number of words.
        leaf_counts: `[levels]`: each level's number of leaves.
        inner_counts: `[levels]`: its number of other nodes.
        leaf_slots: `[leaves]`, level by level: each leaf's place within its level.
        inner_slots: `[inner nodes]`: likewise.
        leaf_ranks: `[leaves]`: for each word of the batch, its place in `leaf_slots`.
        node_ranks: `[nodes]`: for each node, its place when the levels run from the deepest up.
    """

    words: tf.Tensor
    leaf_counts: tf.Tensor
    inner_counts: tf.Tensor
    leaf_slots: tf.Tensor
    inner_slots: tf.Tensor
    leaf_ranks: tf.Tensor
    node_ranks: tf.Tensor


def make_schedule(transitions: tf.RaggedTensor) -> Schedule:
    """Checks a batch's ragged transitions, and plans its composition.

    `TreeComposition` does this itself. Doing it in a `tf.data` map instead, and
    passing the result as `schedule=`, takes that work out of the training step.
    """
    if not isinstance(transitions, tf.RaggedTensor):
        raise ValueError(f"Expected ragged `transitions`. Received: {type(transitions).__name__}")
    forest = Forest.of(transitions)
    return plan(forest, require(forest.well_formed(), MALFORMED))


def plan(forest: Forest, checks: list[tf.Operation]) -> Schedule:
    """Plans a forest without padding, once the `checks` of its form have passed."""
    forest.by_height  # noqa: B018  (safe on any input, so it need not wait)
    with tf.control_dependencies(checks):
        depths = tf.cumsum(forest.openings() - forest.reduces)
        words = tf.identity(forest.words)
    levels = tf.maximum(tf.reduce_max(depths), 0) + 1  # an empty batch has one empty level
    leaf_counts = tf.math.unsorted_segment_sum(forest.shifts, depths, levels)
    inner_counts = tf.math.unsorted_segment_sum(forest.reduces, depths, levels)
    sizes = leaf_counts + inner_counts

    order = ascending(depths)
    ranks = tf.math.invert_permutation(order)
    slots = ranks - tf.gather(tf.cumsum(sizes, exclusive=True), depths)
    reduces = tf.gather(forest.reduces, order)
    leaf_slots, inner_slots = tf.dynamic_partition(tf.gather(slots, order), reduces, 2)
    word_depths, _ = tf.dynamic_partition(depths, forest.reduces, 2)
    leaf_ranks = tf.math.invert_permutation(ascending(word_depths))
    node_ranks = slots + tf.gather(tf.cumsum(sizes, exclusive=True, reverse=True), depths)
    return Schedule(
        words, leaf_counts, inner_counts, leaf_slots, inner_slots, leaf_ranks, node_ranks
    )
