"""Every public layer, under the habits of a Keras user: freezing, masks, cloning, 16 bits."""

import json

import keras
import numpy as np
import pytest
import tensorflow as tf

import keras_entail
from keras_entail import frozen, layers

RANDOM = np.random.default_rng(0)
WORDS, LEFT, RIGHT = (RANDOM.normal(size=s).astype("f") for s in [(2, 3, 4), (2, 4), (2, 4)])
TRANSITIONS, HEADS = (
    np.array([[0, 0, 1, 0, 1], [0, 0, 1, -1, -1]]),
    np.array([[2, 0, 2], [0, 1, -1]]),
)
PRESENT, IDS = HEADS >= 0, np.array([[1, 2, 3], [2, 1, 0]])
PAIR = (
    tf.constant(["A dog runs.", "Ann has no dog."]),
    tf.constant(["It moves.", "Ann has no pug."]),
)
TREE_LAYERS = {
    "TreeComposition": TRANSITIONS,
    "ChildSumComposition": HEADS,
    "TopDownComposition": HEADS,
}
# For each layer that takes numbers, the arguments that make it and those that call it.
NUMERIC = {
    "TreeComposition": ((4, "gated"), (WORDS, TRANSITIONS)),
    "ChildSumComposition": ((4,), (WORDS, HEADS)),
    "TopDownComposition": ((4, "gru"), (WORDS, HEADS)),
    **dict.fromkeys(
        ["GatedCell", "SumCell", "TreeRNNCell", "TreeRNTNCell", "WorldsCell"], ((4,), (LEFT, RIGHT))
    ),
    **dict.fromkeys(["Comparison", "WorldsComparison"], ((4,), (LEFT, RIGHT))),
    "TreeLSTMCell": ((2,), (LEFT, RIGHT)),
    "ChildSumLSTMCell": ((2,), (np.ones((2, 6), "f"), RIGHT)),
    "ChildSumGRUCell": ((2,), (LEFT, RIGHT)),
    **dict.fromkeys(["BoxEmbeddingProbability", "OrderEmbeddingProbability"], ((), (LEFT, RIGHT))),
    "MaskedPooling": (("mean",), (WORDS, PRESENT)),
    "WordSimilarity": ((), ([IDS, IDS], [WORDS, WORDS])),
    "CrossAttention": ((), ([WORDS, WORDS], [PRESENT, PRESENT], np.ones((2, 3, 3, 2), "f"))),
}
# Those that come with trained weights, or hold such a layer.
TRAINED = {
    "CPRFeature": (lambda: layers.CPRFeature("denotation-small"), PAIR),
    "NaturalLogicFeature": (layers.NaturalLogicFeature, PAIR),
    "Parser": (lambda: keras_entail.load_parser().model, [tf.strings.split(PAIR[1])]),
    "SentencePreprocessor": (lambda: layers.SentencePreprocessor(trees=True), [PAIR[0]]),
    "Preprocessor": (
        lambda: layers.Preprocessor(trees=True, parser=keras_entail.load_parser().model),
        [PAIR],
    ),
}
AROUND_A_NETWORK = {"Classifier", "ProbabilityModel"}  # test_every_model.py has these


def numbers(outputs):
    flat = [t.flat_values if hasattr(t, "flat_values") else t for t in tf.nest.flatten(outputs)]
    return np.concatenate([np.ravel(tf.cast(tensor, "float32")) for tensor in flat])


def called(name, **options):
    made, given = NUMERIC[name]
    layer, given = (
        getattr(layers, name)(*made, **options),
        tf.nest.map_structure(tf.constant, given),
    )
    layer(*given)
    return layer, given


def host_of(layer):
    host = keras.layers.Layer()
    host.inner = layer
    return host


def test_no_public_layer_is_left_out():
    assert {*NUMERIC, *TRAINED, *AROUND_A_NETWORK} == {*layers.__all__}


@pytest.mark.parametrize("name", NUMERIC)
def test_a_frozen_layer_gives_its_host_nothing_to_train(name):
    layer, _ = called(name, trainable=False)
    host = host_of(layer)
    assert not host.trainable_weights
    layer.trainable = True
    assert len(host.trainable_weights) == len(layer.weights)


@pytest.mark.parametrize("name", NUMERIC)
def test_a_copy_from_the_config_in_mixed_precision(name):
    layer, given = called(name)
    narrow, _ = called(name, dtype="mixed_bfloat16")
    copy = type(layer).from_config(json.loads(json.dumps(narrow.get_config())))
    copy(*given)
    copy.set_weights(layer.get_weights())
    assert {t.dtype.name for t in tf.nest.flatten(copy(*given))} == {copy.compute_dtype}
    np.testing.assert_allclose(numbers(copy(*given)), numbers(layer(*given)), atol=0.1)


@pytest.mark.parametrize("name", TRAINED)
def test_trained_weights_stay_frozen_and_reach_a_copy(name):
    make, given = TRAINED[name]
    layer = make()
    host = host_of(layer)
    assert not host.trainable_weights
    host.trainable = False
    host.trainable = True
    assert layer.weights and not host.trainable_weights
    copy = type(layer).from_config(json.loads(json.dumps(layer.get_config())))
    for ours, theirs in zip(copy.get_weights(), layer.get_weights(), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    np.testing.assert_array_equal(numbers(copy(*given)), numbers(layer(*given)))
    assert not host_of(copy).trainable_weights


def test_a_clone_has_the_frozen_weights_and_a_config_from_elsewhere_asks_for_them():
    sides = [keras.Input((), dtype="string") for _ in range(2)]
    model = keras.Model(sides, layers.CPRFeature("denotation-small")(*sides))
    expected = model(list(PAIR))
    np.testing.assert_array_equal(keras.models.clone_model(model)(list(PAIR)), expected)
    config = model.get_config()
    frozen._KEPT.clear()  # as in another process
    copy = keras.Model.from_config(config)
    with pytest.raises(ValueError, match="does not hold its frozen weights"):
        copy(list(PAIR))
    copy.set_weights(model.get_weights())
    np.testing.assert_array_equal(copy(list(PAIR)), expected)


def padded_on_the_left(rows, filler):
    return np.array([np.roll(row, np.sum(row == filler)) for row in rows])


@pytest.mark.parametrize("trees_too", [False, True])
@pytest.mark.parametrize(
    ("name", "xla"),
    [
        *((n, False) for n in TREE_LAYERS),
        pytest.param("TreeComposition", True, marks=pytest.mark.slow),
    ],
)
def test_a_mask_is_heeded_wherever_the_padding_stands(name, xla, trees_too):
    ids, trees = (keras.Input((None,), dtype="int32") for _ in range(2))
    options = {} if name == "TopDownComposition" else {"return_nodes": True}
    nodes = getattr(layers, name)(4, **options)(
        keras.layers.Embedding(5, 4, mask_zero=True)(ids), trees
    )
    model = keras.Model([ids, trees], [nodes, keras.layers.GlobalAveragePooling1D()(nodes)])
    run = tf.function(model, jit_compile=True, autograph=False) if xla else model
    usual, left = TREE_LAYERS[name], padded_on_the_left(TREE_LAYERS[name], -1)
    expected, pooled = model([IDS, usual])
    found, found_pooled = run([padded_on_the_left(IDS, 0), left if trees_too else usual])
    layout = usual if name == "TreeComposition" and not trees_too else left
    np.testing.assert_allclose(found[layout >= 0], expected[usual >= 0], atol=1e-6)
    np.testing.assert_allclose(found_pooled, pooled, atol=1e-6)


def test_a_tree_that_needs_a_masked_word_is_refused():
    leaves = keras.layers.Embedding(5, 4, mask_zero=True)(np.array([[1, 2, 3], [0, 0, 1]]))
    with pytest.raises(tf.errors.InvalidArgumentError, match="row 1 of `transitions`"):
        layers.TreeComposition(4)(leaves, TRANSITIONS)


@pytest.mark.parametrize("mode", ["max", "mean", "last"])
def test_pooling_takes_padding_on_either_side(mode):
    pool, moved = layers.MaskedPooling(mode), np.stack([WORDS[0], np.roll(WORDS[1], 1, axis=0)])
    np.testing.assert_allclose(pool(moved, padded_on_the_left(IDS, 0) > 0), pool(WORDS, PRESENT))


@pytest.mark.parametrize("policy", ["mixed_bfloat16", "bfloat16"])
def test_long_sums_are_not_made_in_sixteen_bits(policy):
    count = 600  # in bfloat16, 256 + 1 is 256
    ones, chain = np.ones((1, count, 1), "f"), np.arange(count)[None]
    sums = [
        layers.TreeComposition(1, "sum", dtype=policy)(
            ones, np.array([[0, *[0, 1] * (count - 1)]])
        ),
        layers.ChildSumComposition(1, "sum", dtype=policy)(ones, np.sign(chain)),
        layers.TopDownComposition(1, "sum", dtype=policy)(ones, chain)[:, -1],
    ]
    assert numbers(sums).tolist() == [count] * 3
    for mode, expected in (("mean", 0.5), ("last", 1)):
        pooled = layers.MaskedPooling(mode, dtype=policy)(ones * chain[..., None] % 2, chain >= 0)
        assert numbers(pooled) == expected
