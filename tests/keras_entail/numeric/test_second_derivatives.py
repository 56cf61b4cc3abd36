"""A gradient penalty and a Hessian-vector product, in a graph, against finite differences."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from keras_entail.layers import ChildSumComposition, TopDownComposition, TreeComposition
from keras_entail.numeric.cells import CELLS, HEAD_CELLS

UNITS, STEP = 4, 1e-3
TRANSITIONS = [[0, 0, 1, 0, 0, 1, 1], [0, 0, 0, 1, 1], [0]]
HEADS = [[2, 0, 2, 3], [0, 1, 1], [0]]
CASES = [
    *((TreeComposition, cell, {"return_nodes": cell == "lstm"}) for cell in CELLS),
    *((ChildSumComposition, cell, {"return_nodes": cell == "gru"}) for cell in HEAD_CELLS),
    *((TopDownComposition, cell, {}) for cell in HEAD_CELLS),
]


@pytest.mark.parametrize(
    ("kind", "cell", "options"),
    [pytest.param(*case, marks=() if case[1] == "rnn" else pytest.mark.slow) for case in CASES],
)
def test_a_second_derivative_equals_finite_differences(kind, cell, options):
    keras.utils.set_random_seed(0)
    layer = kind(UNITS, cell, **options)
    layer.build((None, None, UNITS))
    trees = tf.ragged.constant(TRANSITIONS if kind is TreeComposition else HEADS).to_tensor(-1)
    random = np.random.default_rng(0)
    words = tf.Variable(random.normal(0, 0.5, (3, 4, UNITS)).astype("float32"))
    weights = [words, *(weight.value for weight in layer.trainable_weights)]

    @tf.function(autograph=False)
    def penalty_and_gradients(trees):
        with tf.GradientTape() as outer:
            with tf.GradientTape() as inner:
                loss = tf.reduce_sum(tf.sin(layer(tf.identity(words), trees)))
            first = map(tf.convert_to_tensor, inner.gradient(loss, weights))
            penalty = sum(tf.reduce_sum(gradient**2) for gradient in first)
        return penalty, list(map(tf.convert_to_tensor, outer.gradient(penalty, weights)))

    _, gradients = penalty_and_gradients(trees)
    for weight, gradient in zip(weights, gradients, strict=True):
        size, start, sides = np.linalg.norm(gradient), weight.numpy(), []
        assert size > 0
        for sign in (1, -1):
            weight.assign(start + sign * STEP * gradient / size)
            sides.append(float(penalty_and_gradients(trees)[0]))
        weight.assign(start)
        assert (sides[0] - sides[1]) / (2 * STEP) == pytest.approx(size, rel=0.02, abs=0.01)
