"""A bag of words: the fast baseline."""

import keras
from keras import ops

from keras_entail.models import blocks
from keras_entail.models.settings import BagSettings
from keras_entail.numeric.masked_pooling import MaskedPooling


def build(blueprint: blocks.Blueprint, settings: BagSettings) -> keras.Model:
    """Projects each word, keeps each feature's maximum, and matches the two vectors."""
    inputs = blocks.id_inputs()
    embed = blocks.word_embedding(blueprint)
    project = keras.layers.Dense(settings.units, "relu", name="projection")
    pool = MaskedPooling("max")
    sentences = [pool(project(embed(ids)), ops.not_equal(ids, 0)) for ids in inputs.values()]
    return blocks.classifier(
        inputs,
        blocks.match(*blocks.sentence_vectors(sentences)),
        blueprint,
        name="bag",
        hidden=[settings.units] * 2,
        dropout=settings.dropout,
    )
