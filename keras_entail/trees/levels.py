"""Composition level by level: one call of the cell for each level of the whole batch."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tensorflow.python.eager import record

from keras_entail.trees.schedule import Schedule

# From the children of some nodes, `[2 * nodes, state]` with siblings adjacent, to `[nodes, state]`.
Compose = Callable[[tf.Tensor], tf.Tensor]


def compose_roots(compose: Compose, leaves: tf.Tensor, schedule: Schedule) -> tf.Tensor:
    """Returns `[batch, state]`, given the batch's `[words, state]` leaves."""
    return _ascend(compose, _by_level(leaves, schedule), schedule, keep=False)[0]


def compose_nodes(compose: Compose, leaves: tf.Tensor, schedule: Schedule) -> tf.Tensor:
    """Returns `[nodes, state]`, each tree in post-order."""
    _, levels = _ascend(compose, _by_level(leaves, schedule), schedule, keep=True)
    return tf.gather(_joined(levels, leaves), schedule.node_ranks)


def compose_rnn_roots(
    kernel: tf.Tensor, bias: tf.Tensor, leaves: tf.Tensor, schedule: Schedule
) -> tf.Tensor:
    """`compose_roots` for `tanh([l; r] kernel + bias)`, with its gradient written out.

    Automatic differentiation forms the kernel's gradient at every level and adds them up.
    Here the loop only hands gradients down, and one product after it gives the kernel's.
    """
    units = leaves.shape[-1]

    def compose(children: tf.Tensor) -> tf.Tensor:
        return tf.tanh(tf.nn.bias_add(tf.reshape(children, [-1, 2 * units]) @ kernel, bias))

    # With no tape watching, as in an export, there is no gradient to speed up. A SavedModel
    # could not hold this one anyway, since it reads the forward loop's stack.
    if not record.could_possibly_record():
        return compose_roots(compose, leaves, schedule)

    @tf.custom_gradient
    def roots(kernel: tf.Tensor, bias: tf.Tensor, leaves: tf.Tensor) -> tuple[tf.Tensor, Any]:
        top, levels = _ascend(compose, _by_level(leaves, schedule), schedule, keep=True)

        def gradient(d_top: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
            return _rnn_gradient(tf.convert_to_tensor(d_top), kernel, levels, schedule)

        return top, gradient

    return roots(kernel, bias, leaves)


def _by_level(leaves: tf.Tensor, schedule: Schedule) -> tf.Tensor:
    # Unlike a gather's, a stitch's gradient is dense.
    return tf.dynamic_stitch([schedule.leaf_ranks], [leaves])


def _ascend(
    compose: Compose, leaves: tf.Tensor, schedule: Schedule, *, keep: bool
) -> tuple[tf.Tensor, Any]:
    """Returns the roots and, if asked, a stack of every level's states with the roots on top."""
    leaf_slots = _split(schedule.leaf_slots, schedule.leaf_counts)
    inner_slots = _split(schedule.inner_slots, schedule.inner_counts)

    def climb(level: tf.Tensor, below: tf.Tensor, waiting: Any, kept: Any) -> tuple[Any, ...]:
        level -= 1
        waiting, words = _pop(waiting, leaves)
        slots = [_item(inner_slots, level), _item(leaf_slots, level)]
        states = tf.dynamic_stitch(slots, [compose(below), words])
        return level, states, waiting, _push(kept, states) if keep else kept

    # The deepest level has only leaves.
    deepest = tf.size(schedule.leaf_counts) - 1
    waiting, states = _pop(_split(leaves, schedule.leaf_counts), leaves)
    kept = _push(_empty(leaves), states) if keep else ()
    _, roots, _, kept = _while(lambda level, *_: level > 0, climb, (deepest, states, waiting, kept))
    return roots, kept


def _rnn_gradient(
    d_top: tf.Tensor, kernel: tf.Tensor, levels: Any, schedule: Schedule
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    units = kernel.shape[-1]
    inner_slots = _split(schedule.inner_slots, schedule.inner_counts)
    leaf_slots = _split(schedule.leaf_slots, schedule.leaf_counts)
    deepest = tf.size(schedule.leaf_counts) - 1

    def descend(level: tf.Tensor, states: tf.Tensor, d_states: tf.Tensor, *stacks: Any) -> Any:
        levels, all_children, all_d_sums, all_d_leaves = stacks
        slots = _item(inner_slots, level)
        d_sums = tf.raw_ops.TanhGrad(y=tf.gather(states, slots), dy=tf.gather(d_states, slots))
        levels, children = _pop(levels, d_top)
        return (
            level + 1,
            children,
            tf.reshape(tf.matmul(d_sums, kernel, transpose_b=True), [-1, units]),
            levels,
            _push(all_children, children),
            _push(all_d_sums, d_sums),
            _push(all_d_leaves, tf.gather(d_states, _item(leaf_slots, level))),
        )

    levels = list(levels) if isinstance(levels, list) else levels  # a tape may be used twice
    levels, top = _pop(levels, d_top)
    start = (tf.constant(0), top, d_top, levels, *(_empty(d_top) for _ in range(3)))
    _, _, d_deepest, _, children, d_sums, d_leaves = _while(
        lambda level, *_: level < deepest, descend, start
    )
    children, d_sums = tf.reshape(_joined(children, d_top), [-1, 2 * units]), _joined(d_sums, d_top)
    return (
        tf.matmul(children, d_sums, transpose_a=True),
        tf.raw_ops.BiasAddGrad(out_backprop=d_sums),
        tf.gather(_joined(_push(d_leaves, d_deepest), d_top), schedule.leaf_ranks),
    )


# Stacks of tensors. A `TensorArray` will not do: the gradient of each read is a whole array, which
# makes a deep tree quadratic. In eager mode each op on a stack would copy it, so lists stand in.


def _while(condition: Any, body: Any, state: tuple[Any, ...]) -> tuple[Any, ...]:
    if tf.executing_eagerly():
        while condition(*state):
            state = body(*state)
        return state
    # A level's height varies; a stack has no shape of its own.
    shapes = tf.nest.map_structure(
        lambda t: tf.TensorShape([None, t.shape[1]] if t.shape.rank == 2 else t.shape), state
    )
    return tuple(tf.while_loop(condition, body, state, shapes))


def _element_shape(like: tf.Tensor) -> list[int]:
    return [-1, *like.shape[1:]]


def _split(values: tf.Tensor, counts: tf.Tensor) -> Any:
    if tf.executing_eagerly():
        return list(
            tf.raw_ops.SplitV(value=values, size_splits=counts, axis=0, num_split=len(counts))
        )
    lengths = tf.cast(counts, tf.int64)
    return tf.raw_ops.TensorListSplit(
        tensor=values, element_shape=_element_shape(values), lengths=lengths
    )


def _empty(like: tf.Tensor) -> Any:
    if tf.executing_eagerly():
        return []
    return tf.raw_ops.EmptyTensorList(
        element_shape=_element_shape(like), max_num_elements=-1, element_dtype=like.dtype
    )


def _item(stack: Any, index: tf.Tensor) -> tf.Tensor:
    if isinstance(stack, list):
        return stack[int(index)]
    return tf.raw_ops.TensorListGetItem(
        input_handle=stack, index=index, element_shape=[-1], element_dtype=tf.int32
    )


def _push(stack: Any, value: tf.Tensor) -> Any:
    if isinstance(stack, list):
        stack.append(value)
        return stack
    return tf.raw_ops.TensorListPushBack(input_handle=stack, tensor=value)


def _pop(stack: Any, like: tf.Tensor) -> tuple[Any, tf.Tensor]:
    if isinstance(stack, list):
        return stack, stack.pop()
    stack, value = tf.raw_ops.TensorListPopBack(
        input_handle=stack, element_shape=_element_shape(like), element_dtype=like.dtype
    )
    value.set_shape([None, *like.shape[1:]])
    return stack, value


def _joined(stack: Any, like: tf.Tensor) -> tf.Tensor:
    if isinstance(stack, list):
        return tf.concat(stack, axis=0) if stack else like[:0]
    values, _ = tf.raw_ops.TensorListConcatV2(
        input_handle=stack,
        element_shape=_element_shape(like),
        leading_dims=tf.zeros([0], tf.int64),
        element_dtype=like.dtype,
    )
    values.set_shape([None, *like.shape[1:]])
    return values
