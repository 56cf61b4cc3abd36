"""The baseline of Lai and Hockenmaier (2017), after Bowman et al. (2015)."""

import keras
from keras import ops

from keras_entail.layers.masked_pooling import MaskedPooling
from keras_entail.models import blocks
from keras_entail.models.settings import LstmSettings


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
        ops.concatenate(sentences, axis=-1),
        blueprint,
        name="lstm",
        hidden=[2 * settings.units] * 3,
        activation="tanh",
        dropout=settings.dropout,
    )
    blocks.start_with_differences(network.get_layer("hidden_1").kernel)
    return network
