"""The baseline of Lai and Hockenmaier (2017), after Bowman et al. (2015)."""

from typing import Any

import keras
from keras import ops

from keras_entail.models import blocks
from keras_entail.models.settings import LstmSettings
from keras_entail.numeric.masked_pooling import MaskedPooling

_SECOND_DROPOUT = 0.5


def build(blueprint: blocks.Blueprint, settings: LstmSettings) -> keras.Model:
    """Reads both sentences with one LSTM; three tanh layers judge the two final states."""
    inputs = blocks.id_inputs()
    embed = blocks.word_embedding(blueprint)
    drop = blocks.sentence_dropout(settings.dropout)
    # With cuDNN, a model traced beside a GPU could not be served on a CPU.
    read = keras.layers.LSTM(settings.units, return_sequences=True, use_cudnn=False, name="encoder")
    last = MaskedPooling("last")
    sentences = [last(read(drop(embed(ids))), ops.not_equal(ids, 0)) for ids in inputs.values()]
    network = blocks.classifier(
        inputs,
        ops.concatenate(blocks.sentence_vectors(sentences), axis=-1),
        blueprint,
        name="lstm",
        hidden=[2 * settings.units] * 3,
        activation="tanh",
        dropout=settings.dropout,
    )
    blocks.start_with_differences(network.get_layer("hidden_1").kernel)
    return network


def build_second_stage(
    first: keras.Model, blueprint: blocks.Blueprint, settings: LstmSettings
) -> blocks.Stages:
    """Puts two new tanh layers and a softmax on the trained model's last layer, and on features."""
    judged = first.get_layer("hidden_3").output
    layers = [keras.layers.Dense(2 * settings.units, "tanh", name=f"second_{n}") for n in (1, 2)]
    layers.append(blocks.softmax(blueprint))

    def on_top(inputs: dict[str, Any], features: Any) -> keras.Model:
        columns, scaled = blocks.column_inputs(blueprint)
        outputs = blocks.stack(layers, features, scaled, _SECOND_DROPOUT)
        return keras.Model({**inputs, **columns}, outputs, name="lstm")

    features = keras.Input(judged.shape[1:], name="features")
    return blocks.Stages(
        keras.Model(first.input, judged),
        on_top({"features": features}, features),
        on_top(first.input, judged),
    )
