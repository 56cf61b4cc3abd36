"""`ChildSumComposition` and `TopDownComposition` on TensorFlow."""

import functools

import keras
import numpy as np
import pytest
import tensorflow as tf
from head_reference import OwnHeadCell, head_rows, padded, recursion
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tree_reference import assert_close, with_gradients

from keras_entail.layers import ChildSumComposition, TopDownComposition

UNITS = 4
MIXED = [[2, 0, 2, 2], [], [0], [3, 5, 2, 1, 0], [0, 1, 2]]
KINDS = {
    "roots": ChildSumComposition,
    "up": functools.partial(ChildSumComposition, return_nodes=True),
    "down": TopDownComposition,
}
CASES = [
    ("roots", "lstm"),
    ("up", "gru"),
    ("up", "sum"),
    ("roots", "own"),
    ("down", "lstm"),
    ("down", "sum"),
    ("down", "own"),
]


def ragged(rows):
    return tf.ragged.constant(rows, tf.int32, ragged_rank=1)


def inputs_for(rows):
    count = sum(map(len, rows))
    return tf.random.stateless_normal([count, UNITS], [1, count])


@functools.cache
def make(kind, cell):
    keras.utils.set_random_seed(0)
    layer = KINDS[kind](UNITS, OwnHeadCell() if cell == "own" else cell)
    layer.build((None, None, UNITS))

    def run(inputs, heads):
        def compute():
            outputs = layer(heads.with_values(inputs), heads)
            return outputs.values if layer.return_nodes else outputs

        return with_gradients(compute, inputs, layer)

    specs = [tf.TensorSpec([None, UNITS]), tf.RaggedTensorSpec([None, None], tf.int32)]
    return layer, run, tf.function(run, input_signature=specs, autograph=False)


def expected(layer, inputs, rows):
    return with_gradients(lambda: recursion(layer, inputs, rows), inputs, layer)


@pytest.mark.parametrize(("kind", "cell"), CASES)
@settings(max_examples=10)
@given(st.lists(head_rows(), max_size=3))
@example([])
@example([[], []])
@example(MIXED)
def test_equals_the_recursion(kind, cell, rows):
    layer, _, in_graph = make(kind, cell)
    inputs = inputs_for(rows)
    assert_close(in_graph(inputs, ragged(rows)), expected(layer, inputs, rows))


@pytest.mark.parametrize(
    ("kind", "cell", "mode", "rows"),
    [(*case, "eager", MIXED) for case in CASES]
    + [(kind, "lstm", mode, MIXED) for kind in ("roots", "down") for mode in ("graph", "xla")]
    + [("up", "sum", "xla", MIXED), ("up", "gru", "eager", []), ("down", "sum", "xla", [[]])],
)
def test_padded_inputs(kind, cell, mode, rows):
    layer, inputs, heads = make(kind, cell)[0], inputs_for(rows), padded(rows)
    real = np.flatnonzero(heads >= 0)
    # Whatever stands in the padding must not be read.
    places = np.where(heads >= 0, np.cumsum(heads >= 0).reshape(heads.shape), 0)

    def run(inputs, heads):
        def compute():
            nodes = tf.gather(tf.pad(inputs, [[1, 0], [0, 0]], constant_values=np.nan), places)
            outputs = layer(nodes, heads)
            if not layer.return_nodes:
                return outputs
            spill = tf.reduce_sum(abs(outputs) * tf.cast(heads < 0, tf.float32)[..., None])
            return tf.gather(tf.reshape(outputs, [-1, UNITS]), real) + spill

        return with_gradients(compute, inputs, layer)

    if mode != "eager":
        run = tf.function(run, jit_compile=mode == "xla", autograph=False)
    assert_close(run(inputs, tf.constant(heads)), expected(layer, inputs, rows))


def test_ragged_inputs_survive_xla():
    layer, run, _ = make("up", "sum")
    inputs = inputs_for(MIXED)
    compiled = tf.function(run, jit_compile=True, autograph=False)
    assert_close(compiled(inputs, ragged(MIXED)), expected(layer, inputs, MIXED))


def test_down_a_chain_it_is_keras_s_lstm():
    layer = make("down", "lstm")[0]
    kernel, recurrent, bias, *gate = layer.get_weights()
    lstm = keras.layers.LSTM(UNITS, return_sequences=True)
    lstm.build((None, None, UNITS))
    blocks = [
        (*np.split(w, 3, -1), f) for w, f in zip((kernel, recurrent, bias), gate, strict=True)
    ]
    lstm.set_weights([np.concatenate([i, f, u, o], -1) for i, o, u, f in blocks])
    nodes = inputs_for([[0] * 5])[None]
    np.testing.assert_allclose(layer(nodes, tf.range(5)[None]), lstm(nodes), atol=1e-6)


@pytest.mark.parametrize("heads", [list(range(5000)), [0] + [1] * 4999], ids=["chain", "star"])
def test_five_thousand_nodes(heads):
    outputs, *_ = make("up", "sum")[2](tf.ones([5000, UNITS]), ragged([heads]))
    assert (outputs[0, 0], outputs[-1, 0]) == (5000, 1)


FAULTS = [
    ([2, 3, 1], "a cycle"),
    ([0, 3, 2], "a cycle"),
    ([0, 2, 1], "a cycle"),
    ([0, 0, 1], "more than one root"),
    ([0, 4, 1], "a head out of range"),
    ([0, 3, -1], "a head out of range"),
    ([0, -2, 1], "a head out of range"),
    ([0, -1, 1], "a head out of range"),
]


@pytest.mark.parametrize("kind", KINDS)
def test_malformed_rows_never_give_numbers(kind):
    layer, nodes = KINDS[kind](1, "sum"), tf.ones([3, 3, 1])
    in_graph, compiled = (
        tf.function(lambda heads: layer(nodes, heads), jit_compile=xla, autograph=False)
        for xla in (False, True)
    )
    sound = layer(nodes, tf.constant([[0, 1, 1]] * 3)).numpy()
    for row, cause in FAULTS:
        heads = tf.constant([[0, 1, 1], row, [0, 1, 1]])
        for call in (in_graph, functools.partial(layer, nodes)):
            with pytest.raises(
                tf.errors.InvalidArgumentError, match=f"row 1 of `heads` has {cause}"
            ):
                call(heads)
        found = compiled(heads).numpy()
        assert np.isnan(found[1]).all()
        np.testing.assert_array_equal(found[::2], sound[::2])


@pytest.mark.parametrize(
    ("nodes", "heads", "message"),
    [
        (tf.ones([1, 2, 1]), tf.constant([[0, 1, 1]]), "row 0 .* one head for each"),
        (tf.RaggedTensor.from_tensor(tf.ones([2, 2, 1])), ragged([[0, 1], [0]]), "row 1 .* each"),
        (tf.RaggedTensor.from_tensor(tf.ones([1, 2, 1])), ragged([[0, -1]]), "out of range"),
        (tf.ones([2, 1, 1]), tf.constant([[0]]), "row_by_row"),
        (tf.ones([1, 1, 3]), tf.constant([[0]]), "project them"),
        (tf.ones([1, 1, 1]), ragged([[0]]), "both be ragged"),
        (tf.ones([1, 1, 1]), tf.constant([[0.0]]), "must be integers"),
    ],
)
def test_misuse(nodes, heads, message):
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match=message):
        ChildSumComposition(1, "sum")(nodes, heads)


@pytest.mark.parametrize(("is_ragged", "dtype"), [(True, "float32"), (False, "mixed_bfloat16")])
@pytest.mark.slow
def test_a_bidirectional_model_is_trained_saved_and_exported(is_ragged, dtype, tmp_path):
    keras.utils.set_random_seed(0)
    ids, heads = (keras.Input((None,), dtype="int32", ragged=is_ragged) for _ in range(2))
    words = keras.layers.Embedding(3, 8)(ids)
    up = ChildSumComposition(8, "lstm", return_nodes=True, dtype=dtype)(words, heads)
    root = ChildSumComposition(8, "sum")(
        TopDownComposition(8, "gru", dtype=dtype)(up, heads), heads
    )
    model = keras.Model((ids, heads), keras.layers.Dense(2, "softmax")(root))
    # The first two rows differ only in their trees.
    data = ragged([[1, 2, 2], [1, 2, 2], [1]]), ragged([[0, 1, 1], [2, 0, 2], [0]])
    if not is_ragged:
        data = data[0].to_tensor(), data[1].to_tensor(-1)
    model.compile(keras.optimizers.Adam(0.03), "sparse_categorical_crossentropy")
    batches = tf.data.Dataset.from_tensors((data, [0, 1, 0])).repeat(60)
    model.fit(batches, verbose=0, shuffle=False)
    assert np.argmax(model(data), axis=1).tolist() == [0, 1, 0]
    model.save(tmp_path / "model.keras")
    np.testing.assert_array_equal(
        keras.saving.load_model(tmp_path / "model.keras")(data), model(data)
    )
    if not is_ragged:
        model.export(tmp_path / "export", verbose=False)
        served = tf.saved_model.load(tmp_path / "export")
        np.testing.assert_allclose(served.serve(data), model(data), atol=1e-2)
