"""`TreeComposition` inside a user's own model."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from tree_reference import ragged_transitions

from keras_entail import layers
from keras_entail.numeric.cells import CELLS

IDS = tf.ragged.constant([[1, 2, 3], [1, 2, 3], [4], [2, 1]])
TRANSITIONS = ragged_transitions([[0, 0, 1, 0, 1], [0, 0, 0, 1, 1], [0], [0, 0, 1]])
LABELS = tf.constant([0, 1, 0, 1])  # the first two rows differ only in their trees


def inputs(ragged):
    return (IDS, TRANSITIONS) if ragged else (IDS.to_tensor(), TRANSITIONS.to_tensor(-1))


def dataset(ragged):
    return tf.data.Dataset.from_tensors((inputs(ragged), LABELS))


@keras.saving.register_keras_serializable(package="tests")
class OwnCell(keras.layers.Layer):
    state_size = 12

    def __init__(self, activity=None, **kwargs):
        super().__init__(**kwargs)
        self.drop = keras.layers.Dropout(0.1)
        self.dense = keras.layers.Dense(
            12, "tanh", kernel_regularizer="l2", activity_regularizer=activity
        )

    def build(self, left_shape, right_shape):
        self.dense.build((None, 24))

    def call(self, left, right):
        return self.dense(self.drop(keras.ops.concatenate([left, right], axis=-1)))


def own_model(cell, ragged):
    keras.utils.set_random_seed(0)
    ids, transitions = (keras.Input((None,), dtype="int32", ragged=ragged) for _ in range(2))
    leaves = keras.layers.Embedding(5, 8, mask_zero=not ragged)(ids)
    root = layers.TreeComposition(8, cell)(leaves, transitions)
    return keras.Model((ids, transitions), keras.layers.Dense(2, "softmax", dtype="float32")(root))


def learns(model, ragged, **options):
    model.compile(keras.optimizers.Adam(0.03), "sparse_categorical_crossentropy", **options)
    model.fit(dataset(ragged).repeat(120), verbose=0, shuffle=False)
    return (np.argmax(model(inputs(ragged)), axis=1) == LABELS.numpy()).all()


@pytest.fixture
def policy(request):
    keras.config.set_dtype_policy(request.param)
    yield request.param
    keras.config.set_dtype_policy("float32")


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("cell", "ragged", "xla", "policy"),
    [
        ("rnn", True, False, "float32"),
        ("rnn", False, False, "mixed_float16"),
        ("lstm", True, False, "mixed_bfloat16"),
        ("rntn", False, True, "mixed_bfloat16"),
        (OwnCell, True, False, "float32"),
        (OwnCell, False, True, "float32"),
    ],
    indirect=["policy"],
)
def test_fit_save_and_load(cell, ragged, xla, policy, tmp_path):
    model = own_model(cell if isinstance(cell, str) else cell(), ragged)
    assert learns(model, ragged, jit_compile=xla)
    assert model.jit_compile == xla
    assert len(model.losses) == (cell is OwnCell)
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_array_equal(loaded(inputs(ragged)), model(inputs(ragged)))


@pytest.mark.parametrize("policy", ["mixed_float16", "mixed_bfloat16"], indirect=True)
@pytest.mark.parametrize("cell", CELLS)
def test_every_cell_in_mixed_precision(cell, policy):
    model = own_model(cell, True)
    assert model.layers[-2].compute_dtype == policy.removeprefix("mixed_")
    with tf.GradientTape() as tape:
        loss = model(inputs(True))[:, 0]
    for gradient in tape.gradient(loss, model.trainable_weights):
        assert np.isfinite(tf.convert_to_tensor(gradient)).all()


class Subclassed(keras.Model):
    """Its layers have seen no input when `compile` decides about XLA."""

    def __init__(self):
        super().__init__()
        self.embed, self.head = keras.layers.Embedding(5, 8), keras.layers.Dense(2, "softmax")
        self.compose = layers.TreeComposition(8)

    def call(self, inputs):
        return self.head(self.compose(self.embed(inputs[0]), inputs[1]))


@pytest.mark.parametrize(
    ("make", "ragged", "xla"),
    [
        (lambda: own_model("rnn", True), True, False),
        (lambda: keras.models.clone_model(own_model("rnn", False)), False, True),
        (Subclassed, True, True),
    ],
)
@pytest.mark.slow
def test_the_decision_that_keras_makes_on_a_gpu(make, ragged, xla, monkeypatch):
    model = make()
    with monkeypatch.context() as patch:
        gpu = tf.config.PhysicalDevice("/physical_device:GPU:0", "GPU")
        patch.setattr(tf.config, "list_physical_devices", lambda *_: [gpu])
        model.compile()
    assert model.jit_compile == xla
    assert learns(model, ragged, jit_compile=xla)


@pytest.mark.parametrize("name", [name for name in CELLS if name != "sum"])
def test_dropout_and_regularisers_in_the_built_in_cells(name):
    cell = CELLS[name](8, dropout=0.5, kernel_regularizer="l2")
    model = own_model(type(cell).from_config(cell.get_config()), True)
    assert sum(model.losses) > 0
    np.testing.assert_array_equal(model(inputs(True)), model(inputs(True)))
    assert (model(inputs(True), training=True) != model(inputs(True), training=True)).numpy().any()


def test_padded_nodes_are_masked_for_the_next_layer():
    ids, transitions = (keras.Input((None,), dtype="int32") for _ in range(2))
    leaves = keras.layers.Embedding(5, 1, "ones", mask_zero=True)(ids)
    nodes = layers.TreeComposition(1, "sum", return_nodes=True)(leaves, transitions)
    model = keras.Model((ids, transitions), keras.layers.GlobalAveragePooling1D()(nodes))
    for outputs in (model(inputs(False)), model.predict(inputs(False), verbose=0)):
        np.testing.assert_allclose(outputs[:, 0], [8 / 5, 8 / 5, 1, 4 / 3], rtol=1e-6)


def test_keras_s_own_export(tmp_path):
    model = own_model("rnn", False)
    model.export(tmp_path, verbose=False)
    loaded = tf.saved_model.load(tmp_path)
    np.testing.assert_allclose(loaded.serve(inputs(False)), model(inputs(False)), atol=1e-6)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (lambda: OwnCell(activity="l2"), "activity_regularizer"),
        (lambda: layers.TreeRNNCell(4), "made for units=8"),
        (lambda: layers.WorldsCell(8, channels=3), "whole number of worlds"),
        (lambda: "gru", "one of"),
    ],
)
def test_unfit_cells(cell, message):
    with pytest.raises(ValueError, match=message):
        own_model(cell(), True)
