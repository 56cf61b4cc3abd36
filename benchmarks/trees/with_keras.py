"""Our layers, inside a `tf.function` as `fit` would run them. Each step checks and schedules."""

import functools
from typing import Any

import numpy as np
import tensorflow as tf

from benchmarks.trees.problem import CHILD_SUM, THREADS, Problem, Step
from keras_entail import layers

tf.config.threading.set_intra_op_parallelism_threads(THREADS)
tf.config.threading.set_inter_op_parallelism_threads(THREADS)


def steps(problem: Problem) -> dict[str, Step]:
    vectors, *weights = problem.arrays().values()
    trees = tf.ragged.constant(problem.trees, tf.int32)
    lengths = trees.row_lengths() if problem.cell == CHILD_SUM else (trees.row_lengths() + 1) // 2
    rows = tf.RaggedTensor.from_row_lengths(vectors, lengths)
    layer, graph = _traced(problem.cell, problem.units, problem.backward)
    if problem.cell not in (CHILD_SUM, "rnn", "rntn"):  # which no peer has
        random = np.random.default_rng(0)
        weights = [random.normal(0, w.shape[0] ** -0.5, w.shape) for w in layer.weights]
    layer.set_weights(weights)
    return {
        "ours": functools.partial(
            graph, rows.values, rows.row_splits, trees.values, trees.row_splits
        )
    }


@functools.cache
def _traced(cell: str, units: int, backward: bool) -> tuple[Any, Any]:
    """No size but the width is known to the graph, so it serves any batch."""
    if cell == CHILD_SUM:
        layer = layers.ChildSumComposition(units)
    else:
        layer = layers.TreeComposition(units, cell)
    layer.build((None, None, units))
    rows = functools.partial(tf.RaggedTensor.from_row_splits, validate=False)

    def run(vectors: Any, vector_splits: Any, trees: Any, tree_splits: Any) -> list[Any]:
        inputs = rows(vectors, vector_splits), rows(trees, tree_splits)
        if not backward:
            return [layer(*inputs)]
        with tf.GradientTape() as tape:
            tape.watch(vectors)
            roots = layer(*inputs)
            loss = tf.reduce_sum(roots)
        return [roots, *tape.gradient(loss, [*layer.trainable_weights, vectors])]

    splits = tf.TensorSpec([None], tf.int64)
    specs = tf.TensorSpec([None, units]), splits, tf.TensorSpec([None], tf.int32), splits
    return layer, tf.function(run, autograph=False).get_concrete_function(*specs)
