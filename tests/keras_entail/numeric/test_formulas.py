"""Each cell and comparison against its formula in NumPy."""

import numpy as np
import pytest

from keras_entail import layers


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def leaky(x):
    return np.maximum(x, x / 100)


def plain(x, y, w, b):
    return np.c_[x, y] @ w + b


def bilinear(x, y, t):
    return np.einsum("nj,jik,nk->ni", x, t, y)


def lstm(x, y, w, b):
    f, g, i, o, u = np.split(plain(x[:, :4], y[:, :4], w, b), 5, axis=1)
    c = sigmoid(f) * x[:, 4:] + sigmoid(g) * y[:, 4:] + sigmoid(i) * np.tanh(u)
    return np.c_[sigmoid(o) * np.tanh(c), c]


def gated(x, y, w, b, v, c, scale, offset):
    *gates, new = np.split(plain(x, y, w, b).clip(0) @ v + c, 4, axis=1)
    mixed = sum(sigmoid(gate) * part for gate, part in zip(gates, (x, y, new), strict=True))
    return (mixed - mixed.mean(1)[:, None]) / np.sqrt(mixed.var(1) + 1e-3)[:, None] * scale + offset


def each_world(x, y, w, b, v, c):
    return [plain(x[:, k : k + 2], y[:, k : k + 2], w, b).clip(0) @ v + c for k in range(0, 8, 2)]


CASES = [
    (layers.SumCell(), np.add),
    (layers.TreeRNNCell(8), lambda *a: np.tanh(plain(*a))),
    (
        layers.TreeRNTNCell(8),
        lambda x, y, w, b, t: np.tanh(plain(x, y, w, b)) + np.tanh(bilinear(x, y, t)),
    ),
    (layers.TreeLSTMCell(4), lstm),
    (layers.GatedCell(8), gated),
    (layers.WorldsCell(8, channels=2), lambda *a: np.tanh(np.hstack(each_world(*a)))),
    (layers.Comparison(5), lambda *a: leaky(plain(*a))),
    (
        layers.Comparison(5, tensor=True),
        lambda x, y, w, b, t: leaky(plain(x, y, w, b)) + leaky(bilinear(x, y, t)),
    ),
    (layers.WorldsComparison(5, channels=2), lambda *a: np.max(each_world(*a), axis=0)),
]


@pytest.mark.parametrize(("original", "formula"), CASES, ids=[layer.name for layer, _ in CASES])
def test_formula(original, formula):
    layer = type(original).from_config(original.get_config())
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 3, 8)).astype("float32")
    layer(x, y)
    layer.set_weights([rng.normal(size=w.shape) / 3 for w in layer.weights])
    np.testing.assert_allclose(layer(x, y), formula(x, y, *layer.get_weights()), atol=1e-5)
