"""Our layer, inside a `tf.function` as `fit` would run it."""

import functools
from typing import Any

import tensorflow as tf

from benchmarks.trees.problem import FLOOR, Problem, Step
from keras_entail.layers import TreeComposition
from keras_entail.trees import make_schedule

tf.config.threading.set_intra_op_parallelism_threads(2)
tf.config.threading.set_inter_op_parallelism_threads(2)


def steps(problem: Problem) -> dict[str, Step]:
    arrays = problem.arrays()
    transitions = tf.ragged.constant(problem.trees, tf.int32)
    words = [tree.count(0) for tree in problem.trees]
    leaves = tf.RaggedTensor.from_row_lengths(arrays.pop("leaves"), words)
    layer = TreeComposition(problem.units, problem.cell)
    layer.build(leaves.shape)
    layer.set_weights(list(arrays.values()))

    def run(leaves: Any, transitions: Any, schedule: Any = None) -> list[Any]:
        if not problem.backward:
            return [layer(leaves, transitions, schedule=schedule)]
        with tf.GradientTape() as tape:
            tape.watch(leaves.values)
            roots = layer(leaves, transitions, schedule=schedule)
            loss = tf.reduce_sum(roots)
        return [roots, *tape.gradient(loss, [*layer.trainable_weights, leaves.values])]

    def run_flat(values: Any, word_splits: Any, flags: Any, splits: Any, *schedule: Any) -> Any:
        rows = functools.partial(tf.RaggedTensor.from_row_splits, validate=False)
        return run(rows(values, word_splits), rows(flags, splits), schedule or None)

    def run_floor(left: Any, right: Any) -> list[Any]:
        with tf.GradientTape() as tape:
            tape.watch([left, right])
            parents = layer.cell(left, right)
        return (
            tape.gradient(parents, [left, right, *layer.trainable_weights])
            if problem.backward
            else [parents]
        )

    inputs = [leaves.values, leaves.row_splits, transitions.values, transitions.row_splits]
    joins = sum(map(sum, problem.trees))
    floor = _traced(run_floor, [leaves.values[:joins], leaves.values[-joins:]])
    return {
        "ours": _traced(run_flat, inputs),
        "ours, scheduled": _traced(run_flat, [*inputs, *make_schedule(transitions)]),
        FLOOR: floor,
    }


def _traced(function: Any, inputs: list[tf.Tensor]) -> Step:
    """No size but the width is known to the graph, so it would serve any batch."""
    specs = [tf.TensorSpec([None, *tensor.shape[1:]], tensor.dtype) for tensor in inputs]
    graph = tf.function(function, autograph=False).get_concrete_function(*specs)
    return lambda: graph(*inputs)
