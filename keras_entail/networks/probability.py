"""The probability networks: one LSTM embeds both phrases, and a space compares them."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from keras_entail.denotation.batches import ID_INPUTS
from keras_entail.models import blocks
from keras_entail.models.settings import BoxSettings, ProbabilitySettings
from keras_entail.numeric.box_embedding_probability import BoxEmbeddingProbability
from keras_entail.numeric.masked_pooling import MaskedPooling
from keras_entail.numeric.order_embedding_probability import OrderEmbeddingProbability
from keras_entail.pipelines.batching import like_sized
from keras_entail.text.lookup import word_ids

_FIRST_LOG_P = -7.0  # of every phrase, untrained: about that of a phrase in a large graph
# The embedding is a small multiple of a linear layer, so that a step of Adam, which moves each
# weight alike, does not move a sum over all dimensions past its bounds.
_SCALE = 16.0
_WORD_SCALE = 0.5


def build_order(blueprint: blocks.Blueprint, settings: ProbabilitySettings) -> keras.Model:
    """The model of Lai and Hockenmaier (2017)."""
    scale = np.full(settings.dimensions, _SCALE / settings.dimensions)
    start = np.full(settings.dimensions, _FIRST_LOG_P / settings.dimensions)
    encoder = _encoder(blueprint, settings, scale, start)
    return _network(encoder, OrderEmbeddingProbability(name="space"), "order")


def build_box(blueprint: blocks.Blueprint, settings: BoxSettings) -> keras.Model:
    scale = np.repeat([_SCALE / 2, _SCALE / settings.dimensions], settings.dimensions)
    start = np.repeat([0, _FIRST_LOG_P / settings.dimensions], settings.dimensions)
    encoder = _encoder(blueprint, settings, scale, start)
    space = BoxEmbeddingProbability(settings.temperature, settings.corner_temperature, name="space")
    return _network(encoder, space, "box")


def _encoder(
    blueprint: blocks.Blueprint, settings: ProbabilitySettings, scale: Any, start: Any
) -> keras.Model:
    ids = keras.Input((None,), dtype="int32")
    words = blocks.word_embedding(blueprint)(ids)
    if settings.dropout:
        words = blocks.sentence_dropout(settings.dropout)(words)
    # With cuDNN, a model traced beside a GPU could not be served on a CPU.
    read = keras.layers.LSTM(settings.units, return_sequences=True, use_cudnn=False, name="lstm")
    states, present = read(words), ops.not_equal(ids, 0)
    linear = keras.layers.Dense(len(scale), dtype="float32", name="linear")
    if settings.pool:
        # Each word, in its context, gives a region, and the phrase gets their intersection: the
        # least of each element. That "dog run" entails "dog" then need not be learned.
        regions = linear(ops.concatenate([states, words * _WORD_SCALE], axis=-1))
        embedded = -MaskedPooling("max", dtype="float32")(regions, present)
    else:
        embedded = linear(MaskedPooling("last")(states, present))
    shift = keras.layers.Rescaling(scale.tolist(), start.tolist(), dtype="float32")
    return keras.Model(ids, shift(embedded), name="encoder")


def _network(encoder: keras.Model, space: keras.layers.Layer, name: str) -> keras.Model:
    inputs = blocks.id_inputs()
    premise, hypothesis = blocks.sentence_vectors([encoder(ids) for ids in inputs.values()])
    return keras.Model(inputs, space(hypothesis, premise), name=name)


def over_blocks(network: keras.Model) -> keras.Model:
    """Returns the same layers as they are trained: on many pairs among the batch's phrases.

    Its output is `[pairs, 3]`: log P(x), log P(y) and log P(x | y).
    """
    inputs = {name: keras.Input((None,), dtype="int32", name=name) for name in ID_INPUTS}
    encode = _Shared(network.get_layer("encoder"), dtype="float32")
    vectors = ops.concatenate(list(map(encode, inputs.values())), axis=0)
    pairs = inputs["pairs"] = keras.Input((2,), dtype="int32", name="pairs")
    outputs = network.get_layer("space")(*(ops.take(vectors, pairs[:, i], axis=0) for i in (0, 1)))
    columns = [outputs[name] for name in ("log_p_x", "log_p_y", "log_p_x_given_y")]
    return keras.Model(inputs, ops.stack(columns, axis=1))


class _Shared(keras.layers.Layer):
    """Every replica is given all of a block's phrases. Each encodes a part, and they swap."""

    def __init__(self, encoder: keras.Model, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.encoder = encoder
        self.built = True

    def call(self, ids: tf.Tensor, training: bool = False) -> tf.Tensor:
        replica = tf.distribute.get_replica_context()
        if replica.num_replicas_in_sync == 1:
            return self.encoder(ids, training=training)
        rows = ids.shape[0] or tf.shape(ids)[0]
        each = -(-rows // replica.num_replicas_in_sync)
        own = tf.gather(ids, (replica.replica_id_in_sync_group * each + tf.range(each)) % rows)
        return replica.all_gather(self.encoder(own, training=training), axis=0)[:rows]

    def compute_output_spec(self, ids: Any, training: bool = False) -> keras.KerasTensor:
        return keras.KerasTensor(self.encoder.output_shape, "float32")


def embed_texts(model: keras.Model, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Returns each text's place in a `ProbabilityModel`'s space, and whether it could be read."""
    encoder = model.network.get_layer("encoder")

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def embed(strings: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        tokens, _, valid = model.preprocessor.read(strings)
        return encoder(word_ids(model.preprocessor.lookup, tokens).to_tensor()), valid

    strings = np.array([text.encode(errors="replace") for text in texts], object)
    vectors = np.zeros((len(texts), encoder.output_shape[-1]), np.float32)
    valid = np.zeros(len(texts), bool)
    for rows in like_sized(list(map(len, strings))):
        vectors[rows], valid[rows] = embed(strings[rows])
    return vectors, valid
