"""Run by `test_backends.py` with KERAS_BACKEND set, in a process that cannot import TensorFlow.

The folder holds a model that was saved on TensorFlow, with its inputs. This leaves its answers
there, and the model after more training.
"""

import sys
from pathlib import Path

sys.modules["tensorflow"] = None

import keras  # noqa: E402
import numpy as np  # noqa: E402
import pytest  # noqa: E402
from head_reference import OwnHeadCell, padded, recursion  # noqa: E402
from keras import ops  # noqa: E402

from keras_entail import layers, metrics  # noqa: E402

JAX = keras.backend.backend() == "jax"
ROWS = [[2, 0, 2, 2], [], [0], [3, 5, 2, 1, 0]]


def to_numpy(tensors):
    return [ops.convert_to_numpy(tensor) for tensor in keras.tree.flatten(tensors)]


def with_gradients(compute, inputs, layer):
    def loss(inputs):
        outputs = compute(inputs)
        return ops.sum(ops.sin(ops.cumsum(ops.ones_like(outputs), axis=0) + outputs)), outputs

    weights = [weight.value for weight in layer.trainable_weights]
    if JAX:
        import jax

        def stateless(inputs, values):
            with keras.StatelessScope(list(zip(layer.trainable_weights, values, strict=True))):
                return loss(inputs)

        return to_numpy(jax.jit(jax.grad(stateless, (0, 1), has_aux=True))(inputs, weights))
    import torch

    inputs = ops.convert_to_tensor(inputs).requires_grad_()
    total, outputs = loss(inputs)
    return to_numpy([torch.autograd.grad(total, [inputs, *weights]), outputs])


def check_equals_the_recursion(layer):
    heads = padded(ROWS)
    inputs = np.random.default_rng(0).normal(size=((heads >= 0).sum(), 4)).astype("float32")
    places = np.where(heads >= 0, np.cumsum(heads >= 0).reshape(heads.shape), 0)
    layer.build((None, None, 4))

    def compute(inputs):
        nodes = ops.take(ops.concatenate([ops.full((1, 4), np.nan), inputs]), places, axis=0)
        outputs = layer(nodes, heads)
        if not layer.return_nodes:
            return outputs
        return ops.take(ops.reshape(outputs, (-1, 4)), np.flatnonzero(heads >= 0), axis=0)

    expected = with_gradients(lambda inputs: recursion(layer, inputs, ROWS), inputs, layer)
    for ours, theirs in zip(with_gradients(compute, inputs, layer), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=2e-3, atol=2e-4)


def check_malformed_rows():
    vectors = np.ones((2, 3, 1), "float32")
    for layer, trees in [
        (layers.ChildSumComposition(1, "sum"), np.array([[0, 1, 1], [0, 3, 2]])),
        (layers.TreeComposition(1, "sum"), np.array([[0, 0, 1, 0, 1], [0, 1, 0, -1, -1]])),
    ]:
        with pytest.raises(ValueError, match="row 1 of"):
            layer(vectors, trees)
        if JAX:
            import jax

            np.testing.assert_array_equal(jax.jit(layer.__call__)(vectors, trees), [[3], [np.nan]])


def check_the_model(folder):
    model = keras.saving.load_model(folder / "tensorflow.keras")
    inputs, gold = dict(np.load(folder / "inputs.npz")), np.load(folder / "gold.npy")
    before, seeds = model.predict(inputs, verbose=0), to_numpy(model.non_trainable_variables)
    model.compile(keras.optimizers.SGD(0.01), model.loss, metrics=[metrics.PearsonCorrelation()])
    model.fit(inputs, gold, epochs=3, verbose=0)
    if JAX:  # on PyTorch, Keras leaves unseeded dropout to PyTorch's own generator
        for old, new in zip(seeds, to_numpy(model.non_trainable_variables), strict=True):
            assert (old != new).any(), "a cell's dropout would repeat"
    np.save(folder / "answers.npy", [before, model.predict(inputs, verbose=0)])
    model.save(folder / "trained.keras")


if __name__ == "__main__":
    check_equals_the_recursion(layers.ChildSumComposition(4, "lstm"))
    check_equals_the_recursion(layers.TopDownComposition(4, OwnHeadCell()))
    check_malformed_rows()
    check_the_model(Path(sys.argv[1]))
    assert all(getattr(layers, name) for name in layers.__all__)
    with pytest.raises(ImportError, match="takes strings"):
        layers.Preprocessor  # noqa: B018
