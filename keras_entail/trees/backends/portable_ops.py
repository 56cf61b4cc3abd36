"""The operations on JAX's and PyTorch's tensors. `tensorflow_ops` says what each one does.

JAX always needs fixed shapes, so only PyTorch reaches the stacks and `partition`.
"""

from collections.abc import Callable, Sequence
from typing import Any

import keras
from keras import ops

from keras_entail.errors import InputError
from keras_entail.trees.backends import keras_internals

_JAX = keras.backend.backend() == "jax"

at_least = max
reshape = ops.reshape
where = ops.where


def is_compiling() -> bool:
    # On PyTorch, Keras finds a model's shapes by calling it on values that are no trees.
    return _JAX or keras_internals.in_symbolic_scope()


def ints(values: Any) -> Any:
    return ops.cast(values, "int32")


def size(values: Any, axis: int = 0) -> Any:
    return values.shape[axis]


def arange(stop: Any) -> Any:
    return ops.arange(0, stop, dtype="int32")


def cumsum(values: Any) -> Any:
    return ops.cumsum(values, axis=0, dtype="int32")


def largest(values: Any) -> Any:
    return pad(values, 1, 0).max()


def concat(parts: Sequence[Any], axis: int = 0) -> Any:
    return ops.concatenate(list(parts), axis)


def take(values: Any, rows: Any) -> Any:
    if _JAX:
        return values[rows]
    return values.index_select(0, rows.reshape(-1)).reshape(*rows.shape, *values.shape[1:])


def _blank(rows: Any, like: Any) -> Any:
    return ops.zeros((int(rows), *like.shape[1:]), like.dtype)


def pad(values: Any, before: Any, after: Any) -> Any:
    return concat([_blank(before, values), values, _blank(after, values)])


def zeros(rows: Any, columns: int, like: Any) -> Any:
    return ops.zeros((int(rows), columns), like.dtype)


def add_at(buffer: Any, rows: Any, values: Any) -> Any:
    return buffer.at[rows].add(values) if _JAX else buffer.index_add(0, rows, values)


def segment_sum(values: Any, segments: Any, count: Any) -> Any:
    return add_at(_blank(count, values), segments, values)


def ascending(keys: Any) -> Any:
    return ints(keys.argsort(stable=True))


def invert(order: Any) -> Any:
    return segment_sum(arange(size(order)), order, size(order))


def stitch(places: Sequence[Any], parts: Sequence[Any]) -> Any:
    return take(concat(parts), invert(concat(places)))


def partition(values: Any, flags: Any) -> list[Any]:
    return [values[flags == 0], values[flags == 1]]


def row_by_row(first: Any, second: Any) -> list[Any]:
    if size(first) != size(second):
        raise InputError(
            f"Expected one tree for each row. Received {size(first)} for {size(second)}"
        )
    return [first, second]


def checked(faults: Any, problems: Sequence[str], values: Any) -> Any:
    if _JAX:
        import jax

        known = not isinstance(faults, jax.core.Tracer)
    else:
        known = not is_compiling()
    for row, fault in enumerate(faults.tolist() if known else []):
        if fault:
            raise InputError(f"row {row} {problems[fault - 1]}")
    return values


def repeat(condition: Callable[..., Any], body: Callable[..., Any], state: Any) -> Any:
    if _JAX:
        return ops.while_loop(condition, body, state)
    while condition(*state):
        state = body(*state)
    return state


def scan(step: Callable[..., Any], carry: Any, inputs: Sequence[Any], cell: Any) -> Any:
    if not _JAX:
        outputs = []
        for row in zip(*inputs, strict=True):
            carry, output = step(carry, *row)
            outputs.append(output)
        return ops.stack(outputs)

    import jax

    # What the cell assigns to, such as the seed of its dropout, must travel with the loop.
    weights = [(variable, variable.value) for variable in cell.trainable_variables]
    changing = cell.non_trainable_variables

    def body(state: Any, row: Any) -> Any:
        carry, values = state
        with keras.StatelessScope([*weights, *zip(changing, values, strict=True)]) as scope:
            carry, output = step(carry, *row)
        return (carry, [scope.get_current_value(variable) for variable in changing]), output

    (_, values), outputs = jax.lax.scan(body, (carry, [v.value for v in changing]), tuple(inputs))
    if keras_internals.in_stateless_scope() or not isinstance(outputs, jax.core.Tracer):
        for variable, value in zip(changing, values, strict=True):
            variable.assign(value)
    return outputs


def split(values: Any, counts: Any) -> list[Any]:
    return list(values.split(counts.tolist()))


def empty(like: Any) -> list[Any]:
    return []


def item(stack: list[Any], index: Any) -> Any:
    return stack[index]


def push(stack: list[Any], value: Any) -> list[Any]:
    stack.append(value)
    return stack


def pop(stack: list[Any], like: Any) -> tuple[list[Any], Any]:
    return stack, stack.pop()


def joined(stack: list[Any], like: Any) -> Any:
    return concat(stack) if stack else like[:0]
