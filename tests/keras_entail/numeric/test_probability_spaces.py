import math

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from keras_entail import losses, metrics
from keras_entail.layers import BoxEmbeddingProbability, OrderEmbeddingProbability

FLOOR, CEILING = math.log(1e-10), -1e-4
SPACES = {
    "order": OrderEmbeddingProbability,
    "box": BoxEmbeddingProbability,
    "soft corners": lambda **options: BoxEmbeddingProbability(0.1, 0.01, **options),
}
each_space = pytest.mark.parametrize("name", SPACES)
extremes = st.sampled_from([0.0, -1e-4, FLOOR, -1e4, 1e4])
pairs = arrays("float32", (2, 5, 4), elements=st.floats(-4, 2, width=32) | extremes.map(np.float32))


def logs(name, x, y):
    return {key: value.numpy() for key, value in SPACES[name]()(x, y).items()}


@settings(max_examples=30)
@given(pairs)
def test_order_follows_the_paper(xy):
    x, y = np.minimum(xy.astype(float), 0)
    joint = np.minimum(x, y).sum(axis=1)
    expected = [x.sum(axis=1), y.sum(axis=1), joint, joint - y.sum(axis=1)]
    found = logs("order", *xy)
    keys = ("log_p_x", "log_p_y", "log_p_xy", "log_p_x_given_y")
    np.testing.assert_allclose(
        [found[k] for k in keys], np.clip(expected, FLOOR, CEILING), atol=1e-4
    )
    assert np.all(found["log_p_xy"] >= found["log_p_x"] + found["log_p_y"] - 1e-4)


@each_space
@settings(max_examples=25)
@given(pairs)
def test_laws_of_probability(name, xy):
    forth, back = logs(name, *xy), logs(name, *xy[::-1])
    assert all(np.all((v >= FLOOR - 1e-5) & (v <= CEILING + 1e-9)) for v in forth.values())
    np.testing.assert_allclose(forth["log_p_xy"], back["log_p_xy"], atol=1e-4)
    assert np.all(forth["log_p_xy"] <= np.minimum(forth["log_p_x"], forth["log_p_y"]) + 1e-4)
    chain = (forth["log_p_x_given_y"] + forth["log_p_y"])[forth["log_p_xy"] > FLOOR + 1e-3]
    np.testing.assert_allclose(
        chain, forth["log_p_xy"][forth["log_p_xy"] > FLOOR + 1e-3], atol=1e-3
    )
    if name != "soft corners":
        np.testing.assert_allclose(logs(name, xy[0], xy[0])["log_p_x_given_y"], CEILING, atol=1e-6)


@each_space
@settings(max_examples=25)
@given(pairs, st.sampled_from([0.0, 1e-10, 0.5, 1.0]))
def test_losses_and_gradients_are_finite(name, xy, gold):
    xy = tf.Variable(xy)
    with tf.GradientTape() as tape:
        outputs = tf.stack(list(SPACES[name]()(xy[0], xy[1]).values()), axis=1)
        loss = losses.BernoulliKL()(tf.fill([5, 4], gold), outputs)
    assert -1e-5 < loss < 100
    assert np.isfinite(tape.gradient(loss, xy)).all()


def test_two_long_sentences_do_not_entail_each_other():
    out = logs("order", np.float32([[-50, 0]]), np.float32([[0, -50]]))
    assert out["log_p_x_given_y"] == pytest.approx(FLOOR)


def test_boxes_have_volumes_and_can_exclude_each_other():
    half = math.log(0.5)
    left, middle = np.float32([[-30, 0, half, half]]), np.float32([[0, 0, half, half]])
    out = BoxEmbeddingProbability(temperature=1e-3)(left, middle)
    assert np.exp([out["log_p_x"], out["log_p_xy"]]).ravel() == pytest.approx(
        [0.25, 0.125], rel=1e-4
    )
    x = tf.Variable([[-2.0, -1.5]])
    with tf.GradientTape() as tape:
        out = BoxEmbeddingProbability()(x, tf.constant([[2.0, -1.5]]))
    assert out["log_p_xy"] < out["log_p_x"] + out["log_p_y"] - 5
    assert np.all(tape.gradient(out["log_p_xy"], x) > 0.1)


@pytest.mark.parametrize("name", ["order", "soft corners"])
def test_in_a_user_s_model_under_mixed_precision(name, tmp_path):
    keras.utils.set_random_seed(0)
    words = [keras.Input((), dtype="int32") for _ in "xy"]
    start = keras.initializers.RandomUniform(-0.5, -0.2)
    embed = keras.layers.Embedding(2, 4, start, dtype="mixed_bfloat16")
    out = SPACES[name](dtype="mixed_bfloat16")(*map(embed, words))["log_p_x_given_y"]
    model = keras.Model(words, out)
    scores = [metrics.BernoulliKL(), metrics.PearsonCorrelation()]
    model.compile(
        keras.optimizers.Adam(0.03),
        losses.BernoulliCrossentropy(),
        metrics=scores,
        jit_compile=True,
    )
    inputs, gold = [np.int32([0, 1]), np.int32([1, 0])], np.float32([0.8, 0.1])
    model.fit(
        [np.tile(side, 150) for side in inputs], np.tile(gold, 150), 2, shuffle=False, verbose=0
    )
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert loaded(inputs).dtype == tf.float32
    np.testing.assert_allclose(np.exp(loaded(inputs)), gold, atol=0.03)


def test_metrics_stream():
    rng = np.random.default_rng(0)
    gold = np.sort(np.append(rng.random(58), [0, 1]))
    predicted, weights = np.clip(gold + rng.normal(0, 0.1, 60), 0.01, 0.99), rng.integers(1, 4, 60)
    kl, r = metrics.BernoulliKL(), metrics.PearsonCorrelation()
    for rows in np.split(np.arange(60), [7, 8, 40]):
        for metric in (kl, r):
            metric.update_state(gold[rows], np.log(predicted[rows]), weights[rows])
    p, q = np.repeat(gold, weights), np.repeat(predicted, weights)
    each = [
        sum(a * math.log(a / b) for a, b in ((u, v), (1 - u, 1 - v)) if a)
        for u, v in zip(p, q, strict=True)
    ]
    assert float(kl.result()) == pytest.approx(np.mean(each), rel=1e-4)
    assert float(r.result()) == pytest.approx(np.corrcoef(p, q)[0, 1], rel=1e-6)
    r.reset_state()
    assert float(r([0.3, 0.3, 0.3], [-1.0, -2.0, -3.0])) == 0


def test_the_loss_and_the_metric_of_one_name_are_saved_apart():
    for made in (losses.BernoulliKL(), metrics.BernoulliKL()):
        saved = keras.saving.serialize_keras_object(made)
        for config in (saved, {**saved, "registered_name": "keras_entail>BernoulliKL"}):
            assert type(keras.saving.deserialize_keras_object(config)) is type(made)
