"""The operations on TensorFlow's tensors. Outside XLA, a stock TF Serving has them all."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

_PILES = 24
_ROW_BY_ROW = "vectors_and_trees_row_by_row"  # names the op that fails if their batches differ

arange = tf.range
at_least = tf.maximum  # of sizes
cumsum = tf.cumsum
reshape = tf.reshape
segment_sum = tf.math.unsorted_segment_sum
stitch = tf.dynamic_stitch
take = tf.gather
where = tf.where


def is_compiling() -> bool:
    return tf.__internal__.get_enclosing_xla_context() is not None


def ints(values: Any) -> tf.Tensor:
    return tf.cast(values, tf.int32)


def size(values: tf.Tensor, axis: int = 0) -> tf.Tensor:
    return tf.shape(values)[axis]


def largest(values: tf.Tensor) -> tf.Tensor:
    """The maximum of `values` and 0."""
    return tf.maximum(tf.reduce_max(values), 0)


def concat(parts: Sequence[Any], axis: int = 0) -> tf.Tensor:
    return tf.concat(parts, axis)


def pad(values: tf.Tensor, before: Any, after: Any) -> tf.Tensor:
    """Adds rows of zeros."""
    padded = tf.pad(values, [[before, after]] + [[0, 0]] * (values.shape.rank - 1))
    padded.set_shape([None, *values.shape[1:]])
    return padded


def zeros(rows: Any, columns: int, like: tf.Tensor) -> tf.Tensor:
    return tf.zeros([rows, columns], like.dtype)


def add_at(buffer: tf.Tensor, rows: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    return tf.tensor_scatter_nd_add(buffer, rows[:, None], values)


def partition(values: tf.Tensor, flags: tf.Tensor) -> list[tf.Tensor]:
    """The values whose flag is 0, and those whose flag is 1."""
    return list(tf.dynamic_partition(values, flags, 2))


def ascending(keys: tf.Tensor) -> tf.Tensor:
    """A stable argsort. Depths and heights are mostly small, and then one pass sorts them."""

    def by_comparing() -> tf.Tensor:
        return tf.math.top_k(-keys, tf.size(keys)).indices

    def by_dealing() -> tf.Tensor:
        return tf.concat(tf.dynamic_partition(tf.range(tf.size(keys)), keys, _PILES), axis=0)

    if is_compiling():
        return by_comparing()
    return tf.cond(tf.reduce_all((keys >= 0) & (keys < _PILES)), by_dealing, by_comparing)


def invert(order: tf.Tensor) -> tf.Tensor:
    """The inverse of a permutation."""
    if is_compiling():  # XLA would try to evaluate the op while it compiles, in quadratic time
        return segment_sum(tf.range(size(order)), order, size(order))
    return tf.math.invert_permutation(order)


def row_by_row(first: tf.Tensor, second: tf.Tensor) -> list[tf.Tensor]:
    """Fails if the two have different numbers of rows, where comparing them might broadcast."""
    return list(tf.unstack(tf.stack([first, second], name=_ROW_BY_ROW), 2))


def checked(faults: tf.Tensor, problems: Sequence[str], values: tf.Tensor) -> tf.Tensor:
    """Returns `values`, or raises problem number `fault - 1` of the first row that has a fault."""
    if is_compiling():
        return values
    row = tf.reduce_sum(tf.math.cumprod(ints(faults == 0)))
    problem = tf.gather(["", *problems], tf.gather(pad(faults, 0, 1), row))
    message = tf.strings.join(["row", tf.strings.as_string(row), problem], " ")
    check = tf.debugging.Assert(row == tf.size(faults), [message])
    with tf.control_dependencies([] if check is None else [check]):
        return tf.identity(values)


def repeat(condition: Callable[..., Any], body: Callable[..., Any], state: Any) -> Any:
    """A loop. Outside XLA, a matrix in `state` may change its number of rows."""
    if tf.executing_eagerly():
        while condition(*state):
            state = body(*state)
        return state
    if is_compiling():
        return tf.while_loop(condition, body, state)
    state = tf.nest.map_structure(tf.convert_to_tensor, state)
    shapes = tf.nest.map_structure(
        lambda t: tf.TensorShape([None, *t.shape[1:]] if t.shape.rank else t.shape), state
    )
    return tf.while_loop(condition, body, state, shapes)


def scan(step: Callable[..., Any], carry: tf.Tensor, inputs: Sequence[tf.Tensor], cell: Any) -> Any:
    """Stacks the outputs of `carry, output = step(carry, *row of inputs)`."""
    steps = size(inputs[0])
    rows = [tf.TensorArray(x.dtype, steps, element_shape=x.shape[1:]).unstack(x) for x in inputs]

    def body(index: tf.Tensor, carry: tf.Tensor, outputs: tf.TensorArray) -> tuple[Any, ...]:
        carry, output = step(carry, *(row.read(index) for row in rows))
        return index + 1, carry, outputs.write(index, output)

    start = (tf.constant(0), carry, tf.TensorArray(carry.dtype, steps))
    loop = tf.while_loop(lambda index, *_: index < steps, body, start, maximum_iterations=steps)
    return loop[2].stack()


# Stacks of tensors. A `TensorArray` will not do: the gradient of each read is a whole array, which
# makes a deep tree quadratic. In eager mode each op on a stack would copy it, so lists stand in.


def split(values: tf.Tensor, counts: tf.Tensor) -> Any:
    if tf.executing_eagerly():
        return list(
            tf.raw_ops.SplitV(value=values, size_splits=counts, axis=0, num_split=len(counts))
        )
    lengths = tf.cast(counts, tf.int64)
    return tf.raw_ops.TensorListSplit(
        tensor=values, element_shape=_element_shape(values), lengths=lengths
    )


def empty(like: tf.Tensor) -> Any:
    if tf.executing_eagerly():
        return []
    return tf.raw_ops.EmptyTensorList(
        element_shape=_element_shape(like), max_num_elements=-1, element_dtype=like.dtype
    )


def item(stack: Any, index: tf.Tensor) -> tf.Tensor:
    """One level of an index table."""
    if isinstance(stack, list):
        return stack[int(index)]
    return tf.raw_ops.TensorListGetItem(
        input_handle=stack, index=index, element_shape=[-1], element_dtype=tf.int32
    )


def push(stack: Any, value: tf.Tensor) -> Any:
    if isinstance(stack, list):
        stack.append(value)
        return stack
    return tf.raw_ops.TensorListPushBack(input_handle=stack, tensor=value)


def pop(stack: Any, like: tf.Tensor) -> tuple[Any, tf.Tensor]:
    if isinstance(stack, list):
        return stack, stack.pop()
    stack, value = tf.raw_ops.TensorListPopBack(
        input_handle=stack, element_shape=_element_shape(like), element_dtype=like.dtype
    )
    value.set_shape([None, *like.shape[1:]])
    return stack, value


def joined(stack: Any, like: tf.Tensor) -> tf.Tensor:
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


def _element_shape(like: tf.Tensor) -> list[int]:
    return [-1, *like.shape[1:]]
