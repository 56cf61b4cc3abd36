"""Convolutions around a soft alignment: the default model."""

from collections.abc import Callable
from typing import Any

import keras
from keras import ops

from keras_entail.models import blocks
from keras_entail.models.settings import AttentionSettings
from keras_entail.numeric.cross_attention import CrossAttention
from keras_entail.numeric.masked_pooling import MaskedPooling
from keras_entail.numeric.word_similarity import WordSimilarity


def build(blueprint: blocks.Blueprint, settings: AttentionSettings) -> keras.Model:
    """Encodes, aligns, compares each word with its match, and pools.

    Both sentences share every weight. Each word is also told how similar its
    nearest word in the other sentence is, which a small corpus could not teach.
    """
    units, rate = settings.units, settings.dropout
    inputs = blocks.id_inputs()
    ids = list(inputs.values())
    present = [ops.not_equal(side, 0) for side in ids]
    embed = blocks.word_embedding(blueprint)
    vectors = [embed(side) for side in ids]

    similarity = WordSimilarity()(ids, vectors)  # [batch, m, n, 2]
    nearest = blocks.nearest(similarity)

    drop = blocks.sentence_dropout(rate)
    project = keras.layers.Dense(units, name="projection")
    mark = keras.layers.Dense(units, use_bias=False, name="nearest")
    encode = _context(units, rate, "encoder")
    words = [
        encode(ops.relu(project(drop(side)) + mark(near)), mask)
        for side, near, mask in zip(vectors, nearest, present, strict=True)
    ]

    aligned = CrossAttention(name="alignment")(words, present, similarity)
    compare = keras.layers.Dense(units, name="comparison")
    mark_again = keras.layers.Dense(units, use_bias=False, name="nearest_again")
    compose = _context(units, rate, "composer")
    sentences = []
    for own, other, near, mask in zip(words, aligned, nearest, present, strict=True):
        compared = ops.concatenate([own, own - other, own * other], axis=-1)
        composed = compose(ops.relu(compare(drop(compared)) + mark_again(near)), mask)
        sentences += [MaskedPooling(mode)(composed, mask) for mode in ("max", "mean")]

    return blocks.classifier(
        inputs,
        ops.concatenate(sentences, axis=-1),
        blueprint,
        name="attention",
        hidden=[2 * units],
        dropout=rate,
    )


def _context(units: int, rate: float, name: str) -> Callable[[Any, Any], Any]:
    """Returns a residual convolution over three words, which sees zeros past a sentence's end."""
    drop = blocks.sentence_dropout(rate)
    convolve = keras.layers.Conv1D(units, 3, padding="same", activation="relu", name=name)

    def apply(words: Any, present: Any) -> Any:
        words = words * ops.expand_dims(ops.cast(present, words.dtype), -1)
        return words + convolve(drop(words))

    return apply
