import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from export_checks import (
    HYPOTHESES,
    PREMISES,
    check_under_the_oldest_release,
    check_without_python,
    numbers,
)

import keras_entail
import serving
from keras_entail import InputError, Predictor
from keras_entail.models.loading import read_model
from keras_entail.networks.packed import int8
from keras_entail.networks.packed.arithmetic import ARITHMETIC, Affine

FORMAT_2 = Path(__file__).parents[2] / "fixtures" / "format_2"


@pytest.fixture(scope="module")
def kernel():
    try:
        int8.has_vnni()
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def sides(small_corpus):
    pairs = small_corpus.dev[:40]
    return [*PREMISES, *(p.premise for p in pairs)], [*HYPOTHESES, *(p.hypothesis for p in pairs)]


def test_attention_answers_as_its_plain_twin_and_follows_its_weights(sides):
    model, plain = keras_entail.load("snli-small"), Predictor(read_model("snli-small"))
    assert model.model.inference and not plain.model.inference
    for _ in range(2):
        found, expected = (numbers(each.predict(*sides)) for each in (model, plain))
        np.testing.assert_allclose(found, expected, atol=1e-5)
        for kernel in (each.network.get_layer("encoder").kernel for each in (model, plain)):
            kernel.assign(-kernel)


@pytest.mark.parametrize(
    ("name", "precision"),
    [
        pytest.param("bart", "int8", marks=pytest.mark.slow),
        ("snli-small", "bfloat16"),
        ("xlm-roberta", "int8"),
    ],
)
def test_fewer_bits_stay_close_and_rows_stay_independent(name, precision, backbones, sides, kernel):
    run = name if name == "snli-small" else backbones / name
    model = keras_entail.load(run, precision=precision)
    op_by_op = numbers(model.predict(*(side[-8:] for side in sides)))
    alone = numbers([model.predict(*pair) for pair in zip(*sides, strict=True)])
    together = numbers(model.predict(*sides))
    np.testing.assert_allclose(alone, together, atol=1e-5)
    np.testing.assert_allclose(op_by_op, together[-8:], atol=1e-5)
    valid = together.any(axis=1)
    exact = model.network(model.preprocessor(sides)).numpy()
    assert 1e-5 < np.abs(together - exact)[valid].mean() < 0.01


@pytest.mark.parametrize("activation", ["gelu", "gelu_new", "relu"])
def test_a_feed_forward_block_in_int8(activation, kernel):
    rng = np.random.default_rng(0)
    wide, narrow = (
        Affine(*(tf.constant(rng.normal(size=size) / 8, tf.float32) for size in (shape, shape[1])))
        for shape in ((64, 96), (96, 32))
    )
    values = np.float32(rng.normal(size=(4, 64)) * [[0], [0.01], [1], [1000]])
    found, expected = (
        tf.function(ARITHMETIC[name]().feed_forward(wide, activation, narrow), autograph=False)(
            values
        ).numpy()
        for name in ("int8", "float32")
    )
    assert (np.abs(found - expected).max(1) < 0.03 * np.abs(expected).max(1)).all()


def test_a_norm_keeps_its_epsilon_and_rounds_alike_in_any_batch(kernel):
    layer = keras.layers.LayerNormalization(epsilon=1e-7)
    rng = np.random.default_rng(0)
    values = np.float32(rng.normal(size=(40, 64)) / 1000)
    layer.build(values.shape)
    layer.set_weights(list(rng.normal(size=(2, 64))))
    norm = tf.function(
        ARITHMETIC["int8"]().norm(layer), [tf.TensorSpec([None, 64])], autograph=False
    )
    np.testing.assert_allclose(norm(values), layer(values), atol=1e-4)
    np.testing.assert_array_equal([norm(row[None])[0] for row in values], norm(values))


def test_a_stored_run_is_pickled_and_exported_in_int8(kernel, native, tmp_path, caplog, backbones):
    recorded = json.loads((backbones / "recorded.json").read_text())
    model = keras_entail.load(FORMAT_2 / "deberta", precision="int8", truncate=True)
    model = pickle.loads(pickle.dumps(model))
    assert model.precision == "int8"
    found = numbers(model.predict(*zip(*recorded["pairs"], strict=True)))
    np.testing.assert_allclose(found, recorded["deberta-v3"]["probabilities"], atol=0.05)
    with caplog.at_level("INFO", "serving"):
        version = serving.export_model(model, tmp_path / "to")
    manifest = json.loads((version / "assets.extra/manifest.json").read_text())
    assert (manifest["precision"], manifest["signatures"]) == ("int8", ["serving_default"])
    assert ("VNNI" if int8.has_vnni() else "AVX2") in manifest["needs"]["cpu"]
    assert 0 < manifest["agreement"]["mean_difference"] < 0.02
    assert f"agrees with float32 on {manifest['agreement']['same_label']:.1%} of 200" in caplog.text
    check_without_python(model, version, native)
    check_under_the_oldest_release(version)


@pytest.mark.parametrize("vnni", [False, True])
def test_the_largest_products_are_exact(vnni, kernel, monkeypatch):
    """Without VNNI, two neighbouring products must fit into 16 bits."""
    if vnni and not int8.has_vnni():
        pytest.skip("this CPU has no VNNI")
    monkeypatch.setattr(int8, "has_vnni", lambda: vnni)
    weights = np.float32([[1, -1, 1]] * 32 + [[1, -1, 1], [1, -1, -1]] * 16 + [[1, -1, 0]])
    product = tf.function(int8.Product(weights, np.zeros(3, "f"), lowest=0.0), autograph=False)
    np.testing.assert_allclose(product(tf.ones([2, 65])), [weights.sum(0)] * 2, rtol=0.01)


def test_a_graph_for_vnni_is_refused_on_a_cpu_without_it(kernel, monkeypatch):
    monkeypatch.setattr(int8, "has_vnni", lambda: True)
    model = keras_entail.load("snli-small", precision="int8")
    assert model.predict("A dog runs.", "It moves.").valid  # op by op, which needs no such CPU
    monkeypatch.setattr(int8, "_sums_are_exact", lambda: tf.constant(False))
    with pytest.raises(tf.errors.InvalidArgumentError, match="made for CPUs with VNNI"):
        model.predict(["A dog runs."] * 65, ["It moves."] * 65)  # too many to run op by op
    assert int8.require_kernels({"QuantizedConv2DWithBias"})
    assert not int8.require_kernels({"MatMul"})


def predict_in_int8(arguments, **setting):
    command = [sys.executable, "-m", "keras_entail", "predict", "snli-small", *arguments]
    return subprocess.run(
        [*command, "--precision", "int8"], env=os.environ | setting, capture_output=True, text=True
    )


@pytest.mark.slow
def test_a_machine_without_the_kernel_is_told_so(kernel):
    result = predict_in_int8("ab", TF_ENABLE_ONEDNN_OPTS="0")
    assert result.returncode == 2
    assert "no kernel" in result.stderr and "--precision float32" in result.stderr


@pytest.mark.slow
def test_a_cpu_without_vnni_answers_rightly(kernel, small_corpus, write, monkeypatch):
    monkeypatch.delenv("TF_ENABLE_ONEDNN_OPTS")  # the command turns it on
    pairs = [(pair.premise, pair.hypothesis) for pair in small_corpus.dev]
    file = write("pairs.tsv", "\n".join(map("\t".join, [("premise", "hypothesis"), *pairs])))
    result = predict_in_int8(["--input", file], ONEDNN_MAX_CPU_ISA="AVX2")
    found = [[*json.loads(row)["probabilities"].values()] for row in result.stdout.splitlines()]
    expected = numbers(keras_entail.load("snli-small").predict(*zip(*pairs, strict=True)))
    assert 1e-5 < np.abs(found - expected).mean() < 0.01


def test_a_precision_that_cannot_be_had():
    with pytest.raises(InputError, match="must be one of float32, bfloat16, int8, not 'int4'"):
        keras_entail.load("snli-small", precision="int4")
    with pytest.raises(InputError, match="float32 only"):
        keras_entail.load(FORMAT_2.with_name("format_1") / "order", precision="int8")
