"""The numeric layers on JAX and PyTorch, and a `.keras` file on its way there and back."""

import os
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
from extras import skip_unless_required

from keras_entail import layers, losses

BACKENDS = Path(sys.prefix) / "backends"
INPUTS = {
    "ids": np.array([[1, 2, 3], [3, 1, 0], [2, 0, 0]]),
    "heads": np.array([[2, 0, 2], [0, 1, -1], [0, -1, -1]]),
    "transitions": np.array([[0, 0, 0, 1, 1], [0, 0, 1, -1, -1], [0, -1, -1, -1, -1]]),
}
GOLD = np.array([0.9, 0.1, 0.5], "float32")


@pytest.fixture(scope="module")
def model():
    """One model of all numeric layers."""
    keras.utils.set_random_seed(0)
    inputs = {name: keras.Input((None,), dtype="int32", name=name) for name in INPUTS}
    ids, heads, transitions = inputs.values()
    words = keras.layers.Embedding(4, 4, keras.initializers.RandomNormal(stddev=1.0))(ids)
    cells = ["sum", "rntn", "gated", "worlds", layers.TreeRNNCell(4, dropout=0.1)]
    features = [layers.TreeComposition(4, cell)(words, transitions) for cell in cells]
    up = layers.ChildSumComposition(4, layers.ChildSumLSTMCell(4, 0.1), True)(words, heads)
    down = layers.TopDownComposition(4, "gru")(up, heads)
    nodes = layers.TreeComposition(4, "lstm", return_nodes=True)(words, transitions)
    similarity = layers.WordSimilarity()([ids, ids], [words, words])
    aligned, _ = layers.CrossAttention()([words, words * 2], [ids > 0, ids > 0], similarity)
    features += [
        *(keras.layers.GlobalAveragePooling1D()(masked) for masked in (down, nodes)),
        layers.MaskedPooling("last")(aligned, ids > 0),
        layers.Comparison(4, tensor=True)(*features[:2]),
        layers.WorldsComparison(4)(*features[2:4]),
    ]
    both = keras.layers.Dense(8)(keras.ops.concatenate(features, axis=-1)) / 10 - 0.3
    spaces = layers.OrderEmbeddingProbability(), layers.BoxEmbeddingProbability()
    order, box = (space(*keras.ops.split(both, 2, axis=-1))["log_p_xy"] for space in spaces)
    model = keras.Model(inputs, order + box)
    model.compile(loss=losses.BernoulliKL())
    return model


@pytest.mark.slow
@pytest.mark.xdist_group("backends")
@pytest.mark.parametrize("backend", ["jax", "torch"])
def test_without_tensorflow(backend, model, tmp_path):
    if not (BACKENDS / backend).exists():
        skip_unless_required("needs `make install-backends`")
    model.save(tmp_path / "tensorflow.keras")
    np.savez(tmp_path / "inputs.npz", **INPUTS)
    np.save(tmp_path / "gold.npy", GOLD)
    here = Path(__file__)
    paths = os.pathsep.join(map(str, [*here.parents[2:4], BACKENDS]))
    result = subprocess.run(
        [sys.executable, here.with_name("on_a_backend.py"), tmp_path],
        env={**os.environ, "KERAS_BACKEND": backend, "PYTHONPATH": paths, "JAX_PLATFORMS": "cpu"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr[-5000:]

    before, after = np.load(tmp_path / "answers.npy")
    trained = keras.saving.load_model(tmp_path / "trained.keras", compile=False)
    np.testing.assert_allclose(before, model(INPUTS), atol=1e-4)
    np.testing.assert_allclose(after, trained(INPUTS), atol=1e-4)
    assert model.loss(GOLD, after) < model.loss(GOLD, before)
    for old, new in zip(model.trainable_weights, trained.trainable_weights, strict=True):
        assert (old.numpy() != new.numpy()).any(), f"{old.path} was not trained"
