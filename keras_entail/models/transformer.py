"""A cross-encoder of the BERT family, from stock Keras layers."""

from typing import Any

import keras
from keras import ops

from keras_entail.layers.pack_pair import PackPair
from keras_entail.models import blocks
from keras_entail.models.settings import Architecture, TransformerSettings


def build(blueprint: blocks.Blueprint, settings: TransformerSettings) -> keras.Model:
    """Reads both sentences as one sequence, and judges by its first token."""
    shape, rate, inputs = blueprint.architecture, settings.dropout, blocks.id_inputs()
    assert shape
    pack = PackPair(shape.start, shape.separator, shape.separators, shape.positions, name="pack")
    ids, positions, in_hypothesis = pack(*inputs.values())
    states = blocks.word_embedding(blueprint)(ids)
    states += keras.layers.Embedding(shape.positions, shape.units, name="positions")(positions)
    if shape.segments:
        states += keras.layers.Embedding(2, shape.units, name="segments")(in_hypothesis)
    states = keras.layers.LayerNormalization(epsilon=shape.epsilon, name="embedded")(states)
    states, present = blocks.sentence_dropout(rate)(states), ops.not_equal(ids, 0)[:, None, :]
    frozen = states
    for number in range(shape.layers):
        # Only the first token of the last layer is read, so the others are not computed there.
        queries = states[:, :1] if number == shape.layers - 1 else states
        states = _layer(queries, states, present, shape, rate, f"layer_{number}")
        frozen = states if number < settings.frozen_layers else frozen
    if settings.frozen_layers:
        keras.Model(inputs, frozen).trainable = False
    return blocks.classifier(
        inputs,
        states[:, 0],
        blueprint,
        name="transformer",
        hidden=[shape.units],
        activation=shape.head_activation,
        dropout=rate,
    )


def _layer(
    queries: Any, states: Any, present: Any, shape: Architecture, rate: float, name: str
) -> Any:
    def added(before: Any, update: Any, part: str) -> Any:
        norm = keras.layers.LayerNormalization(epsilon=shape.epsilon, name=f"{name}_{part}")
        return norm(before + blocks.sentence_dropout(rate)(update))

    attend = keras.layers.MultiHeadAttention(
        shape.heads, shape.units // shape.heads, name=f"{name}_attention"
    )
    states = added(queries, attend(queries, states, attention_mask=present), "attended")
    wide = keras.layers.Dense(shape.inner_units, name=f"{name}_wide")(states)
    if shape.activation == "relu":
        wide = ops.relu(wide)
    else:
        wide = ops.gelu(wide, approximate=shape.activation != "gelu")
    return added(states, keras.layers.Dense(shape.units, name=f"{name}_narrow")(wide), "output")
