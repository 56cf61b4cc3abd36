"""Composition in steps of one shape, for XLA: step k makes the k-th join of every tree."""

import tensorflow as tf

from keras_entail.trees.forest import Forest
from keras_entail.trees.levels import Compose


def compose_in_steps(
    compose: Compose, leaves: tf.Tensor, first_leaves: tf.Tensor, forest: Forest, valid: tf.Tensor
) -> tf.Tensor:
    """Returns the state at each of the forest's positions; zeros on padding and in invalid rows.

    Args:
        compose: The cell.
        leaves: `[words, state]`, which may include padding.
        first_leaves: `[batch]`: where each row's words start in `leaves`.
        forest: The trees.
        valid: `[batch]`: the rows to compose.
    """
    positions, batch = tf.size(forest.transitions), tf.size(valid)
    used = tf.cast(tf.gather(valid, forest.rows), tf.int32)
    shifts, reduces = forest.shifts * used, forest.reduces * used
    if forest.padded:
        lanes = batch
        joins = (forest.running_sums(reduces) - 1) * lanes + forest.rows
    else:
        # The longest row is not known at compile time, so the batch is one long lane.
        lanes = tf.constant(1)
        joins = tf.cumsum(reduces) - 1
    steps = tf.maximum(positions // tf.maximum(lanes, 1) // 2, 1)

    # The buffer has a row of zeros, which idle lanes read; then the leaves; then the joins.
    first_join = 1 + tf.shape(leaves)[0]
    words = tf.gather(first_leaves, forest.rows) + forest.running_sums(shifts)
    slots = shifts * words + reduces * (first_join + joins)  # [positions]
    order = forest.by_height
    lefts = tf.scatter_nd(order[:, None], _previous(tf.gather(slots, order)), [positions])
    children = tf.stack([lefts, _previous(slots)], axis=1) * reduces[:, None]
    children = tf.scatter_nd((joins * reduces)[:, None], children, [steps * lanes, 2])
    children = tf.reshape(children, [steps, 2 * lanes])

    def join(step: tf.Tensor, buffer: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        parents = compose(tf.gather(buffer, tf.gather(children, step)))
        rows = first_join + step * lanes + tf.range(lanes)
        return step + 1, tf.tensor_scatter_nd_update(buffer, rows[:, None], parents)

    buffer = tf.pad(leaves, [[1, steps * lanes], [0, 0]])
    buffer.set_shape([None, leaves.shape[-1]])
    _, buffer = tf.while_loop(
        lambda step, _: step < steps, join, (tf.constant(0), buffer), maximum_iterations=steps
    )
    return tf.gather(buffer, slots)


def _previous(values: tf.Tensor) -> tf.Tensor:
    return tf.concat([[0], values], axis=0)[:-1]
