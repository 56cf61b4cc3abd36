import functools

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tree_reference import (
    LEAF,
    assert_close,
    chain,
    nodes_of,
    ragged_transitions,
    transitions_of,
    trees,
    with_gradients,
)

from keras_entail.layers import TreeComposition
from keras_entail.numeric.cells import CELLS
from keras_entail.trees import make_schedule

UNITS = 8
MIXED = [chain(5, "left"), LEAF, chain(6, "right"), ((LEAF, LEAF), (LEAF, (LEAF, LEAF)))]
SPECS = [tf.TensorSpec([None, UNITS]), tf.RaggedTensorSpec([None, None], tf.int32)]


def batch(forest):
    transitions = ragged_transitions([transitions_of(tree) for tree in forest])
    words = int(tf.reduce_sum(1 - transitions.values))
    return tf.random.stateless_normal([words, UNITS], [0, words]), transitions


def as_rows(words, transitions):
    lengths = (transitions.row_lengths() + 1) // 2
    return tf.RaggedTensor.from_row_lengths(words, lengths, validate=False)


def reference(layer, forest, words):
    def compute():
        wide = tf.pad(words, [[0, 0], [0, layer.state_size - UNITS]])
        leaves = (wide[i : i + 1] for i in range(len(wide)))
        rows = [nodes_of(tree, leaves, layer.cell) for tree in forest]
        nodes = [n for row in rows for n in (row if layer.return_nodes else row[-1:])]
        return tf.concat([wide[:0], *nodes], axis=0)[:, :UNITS]

    return with_gradients(compute, words, layer)


@functools.cache
def make(cell, return_nodes):
    keras.utils.set_random_seed(0)
    layer = TreeComposition(UNITS, cell, return_nodes=return_nodes)
    layer.build((None, None, UNITS))

    def ragged(words, transitions):
        def compute():
            outputs = layer(as_rows(words, transitions), transitions)
            return outputs.values if return_nodes else outputs

        return with_gradients(compute, words, layer)

    return layer, ragged, tf.function(ragged, input_signature=SPECS, autograph=False)


@pytest.mark.parametrize("return_nodes", [False, True])
@pytest.mark.parametrize("cell", CELLS)
@settings(max_examples=10)
@given(st.lists(trees, max_size=4))
@example([])
@example([LEAF])
@example([LEAF] * 3)
@example(MIXED)
def test_equals_the_recursion(cell, return_nodes, forest):
    layer, _, in_graph = make(cell, return_nodes)
    words, transitions = batch(forest)
    assert_close(in_graph(words, transitions), reference(layer, forest, words))


@pytest.mark.parametrize("return_nodes", [False, True])
@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("forest", [[], [LEAF], MIXED], ids=["empty", "word", "mixed"])
def test_eager_mode(cell, return_nodes, forest):
    layer, eager, _ = make(cell, return_nodes)
    words, transitions = batch(forest)
    assert_close(eager(words, transitions), reference(layer, forest, words))


@pytest.mark.parametrize("xla", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("cell", "return_nodes", "forest"),
    [(cell, cell in ("lstm", "sum"), MIXED) for cell in CELLS]
    + [("rnn", False, [LEAF] * 2), ("rnn", False, []), ("rnn", True, [])],
)
def test_padded_inputs(cell, return_nodes, forest, xla):
    layer = make(cell, return_nodes)[0]
    words, transitions = batch(forest)
    padded = transitions.to_tensor(-1)
    real = np.flatnonzero(padded >= 0)
    # Whatever stands in the padding must not be read.
    places = as_rows(tf.range(len(words)), transitions).to_tensor(len(words))

    @tf.function(jit_compile=xla, autograph=False)
    def run(words, padded):
        def compute():
            outputs = layer(
                tf.gather(tf.pad(words, [[0, 1], [0, 0]], constant_values=np.nan), places), padded
            )
            if not return_nodes:
                return outputs
            spill = tf.reduce_sum(abs(outputs) * tf.cast(padded < 0, tf.float32)[..., None])
            return tf.gather(tf.reshape(outputs, [-1, UNITS]), real) + spill

        return with_gradients(compute, words, layer)

    found = run(words, padded)
    assert_close(found, reference(layer, forest, words))


def test_ragged_inputs_survive_xla():
    layer, ragged, _ = make("rnn", False)
    words, transitions = batch(MIXED)
    compiled = tf.function(ragged, jit_compile=True, autograph=False)
    assert_close(compiled(words, transitions), reference(layer, MIXED, words))


def test_a_schedule_made_in_tf_data():
    layer = make("rnn", False)[0]
    words, transitions = batch(MIXED)
    (schedule,) = tf.data.Dataset.from_tensors(transitions).map(make_schedule)
    leaves = as_rows(words, transitions)
    np.testing.assert_array_equal(
        layer(leaves, transitions, schedule=schedule), layer(leaves, transitions)
    )
    with pytest.raises(tf.errors.InvalidArgumentError, match="row 0"):
        layer(leaves, transitions, schedule=make_schedule(ragged_transitions([[0]] * 4)))


@pytest.mark.parametrize(("cell", "side"), [("sum", "left"), ("sum", "right"), ("rnn", "right")])
def test_a_chain_of_ten_thousand_words(cell, side):
    layer, _, in_graph = make(cell, False)
    count = 10_000
    row = [0, *[0, 1] * (count - 1)] if side == "left" else [0] * count + [1] * (count - 1)
    words = np.random.default_rng(0).normal(size=(count, UNITS)).astype("float32") / 100
    root, d_words, *_ = in_graph(words, ragged_transitions([row]))
    if cell == "sum":
        expected = words.sum(axis=0)
        np.testing.assert_allclose(d_words, np.tile(np.cos(1 + expected), (count, 1)), atol=1e-4)
    else:
        kernel, bias = layer.get_weights()
        expected = functools.reduce(lambda r, w: np.tanh(np.r_[w, r] @ kernel + bias), words[::-1])
    np.testing.assert_allclose(root[0], expected, atol=1e-4)


MALFORMED = {
    "join first": (2, [1, 0, 0]),
    "join too early": (3, [0, 1, 0, 0, 1]),
    "two trees": (2, [0, 0]),
    "a join too many": (2, [0, 0, 1, 1]),
    "another value": (2, [0, 0, 2]),
    "padding inside": (2, [0, -1, 0, 1]),
    "no tree": (0, []),
    "too few words": (3, transitions_of(chain(4, "left"))),
}


def around(words, row):
    leaves = tf.RaggedTensor.from_row_lengths(tf.ones([words + 4, UNITS]), [2, words, 2])
    return leaves, ragged_transitions([[0, 0, 1], row, [0, 0, 1]])


def test_malformed_rows_never_give_numbers():
    layer = TreeComposition(UNITS, "sum")
    in_graph, compiled = (
        tf.function(lambda *inputs: layer(*inputs), jit_compile=xla, autograph=False)
        for xla in (False, True)
    )
    for name, fault in MALFORMED.items():
        leaves, transitions = around(*fault)
        padded = leaves.to_tensor(shape=[3, 3, UNITS]), transitions.to_tensor(-1, shape=[3, 7])
        for call, inputs in [(layer, (leaves, transitions)), (in_graph, padded)]:
            with pytest.raises(tf.errors.InvalidArgumentError, match="row 1 of `transitions`"):
                call(*inputs)
        np.testing.assert_array_equal(compiled(*padded)[:, 0], [2, np.nan, 2], err_msg=name)


def test_training_refuses_malformed_rows_too():
    layer = make("rnn", False)[0]

    @tf.function(autograph=False, reduce_retracing=True)
    def train(leaves, transitions):
        with tf.GradientTape() as tape:
            roots = layer(leaves, transitions)
        return tape.gradient(roots, layer.trainable_weights)

    for fault in MALFORMED.values():
        leaves, transitions = around(*fault)
        padded = leaves.to_tensor(shape=[3, 3, UNITS]), transitions.to_tensor(-1, shape=[3, 7])
        for inputs in (padded, (leaves, transitions)):
            with pytest.raises(tf.errors.InvalidArgumentError, match="row 1 of `transitions`"):
                train(*inputs)


def test_leaves_may_be_whole_states():
    layer, states = TreeComposition(2, "lstm"), tf.random.stateless_normal([1, 2, 4], [0, 0])
    root = layer(states, tf.constant([[0, 0, 1]]))
    np.testing.assert_allclose(root, layer.cell(states[:, 0], states[:, 1])[:, :2], atol=1e-6)


def test_ragged_leaves_must_all_be_used():
    with pytest.raises(tf.errors.InvalidArgumentError, match="row 1 of `transitions`"):
        TreeComposition(UNITS, "sum")(*around(3, [0, 0, 1]))


def test_one_tree_is_not_broadcast_over_several_rows():
    with pytest.raises(tf.errors.InvalidArgumentError, match="row_by_row"):
        TreeComposition(UNITS, "sum")(tf.ones([2, 2, UNITS]), tf.constant([[0, 0, 1]]))


@pytest.mark.parametrize(
    ("leaves", "transitions", "message"),
    [
        (tf.ones([1, 1, 3]), tf.constant([[0]]), "project them"),
        (tf.ones([1, 1, UNITS]), ragged_transitions([[0]]), "both be ragged"),
        (tf.ones([1, 1, UNITS]), tf.constant([[0.0]]), "must be integers"),
    ],
)
def test_misuse(leaves, transitions, message):
    with pytest.raises(ValueError, match=message):
        TreeComposition(UNITS)(leaves, transitions)
