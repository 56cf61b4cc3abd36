"""A pretrained cross-encoder: BERT and its relatives, DeBERTa, or BART.

A checkpoint gives all weights but the classifier's, so they start as zeros, which loads quickly.
`packed.py` finds them by the names that the layers get here.
"""

import dataclasses
from typing import Any

import keras
from keras import ops

from keras_entail.models import blocks
from keras_entail.models.settings import TransformerSettings
from keras_entail.models.transformer_architecture import Architecture
from keras_entail.networks.activations import activated
from keras_entail.numeric.disentangled_attention import DisentangledAttention, RelativeEmbedding
from keras_entail.numeric.pack_pair import PackPair


def build(blueprint: blocks.Blueprint, settings: TransformerSettings) -> keras.Model:
    """Reads both sentences as one sequence, and judges by one of its tokens."""
    assert blueprint.architecture
    shape, inputs = blueprint.architecture, blocks.id_inputs()
    pack = PackPair(
        shape.start,
        shape.separator,
        shape.separators,
        shape.longest or shape.positions,
        shape.cuts_left,
        name="pack",
    )
    stack = _Stack(shape, settings.dropout, blocks.word_embedding(blueprint))
    ids, positions, in_hypothesis = pack(*inputs.values())
    stages = stack.encoder(ids, positions, in_hypothesis)
    if shape.decoder_layers:
        stages += stack.decoder(ids, positions, stages[-1])
    if settings.frozen_layers:
        keras.Model(inputs, stages[: settings.frozen_layers][-1]).trainable = False
    return blocks.classifier(
        inputs,
        stages[-1][:, 0],
        blueprint,
        name="transformer",
        hidden=[shape.units],
        activation=shape.head_activation,
        dropout=settings.dropout,
    )


@dataclasses.dataclass(frozen=True)
class _Stack:
    """Builds the layers. Only one token of the last is read, so no other is computed there."""

    shape: Architecture
    dropout: float
    words: keras.layers.Embedding

    def encoder(self, ids: Any, positions: Any, in_hypothesis: Any) -> list[Any]:
        """Returns the output of each layer."""
        shape, states, present = self.shape, self.words(ids), ops.not_equal(ids, 0)
        if shape.absolute:
            states += self._embedding(shape.positions, "positions")(positions)
        if shape.segments:
            states += self._embedding(2, "segments")(in_hypothesis)
        states = embedded = self._dropped(self._norm("embedded")(states))
        if shape.span:
            offsets = RelativeEmbedding(shape.span, shape.max_distance, name="relative")(states)
            offsets = self._norm("relative_norm")(offsets) if shape.relative_norm else offsets
        stages = []
        for number in range(shape.layers):
            name = f"layer_{number}"
            last = number == shape.layers - 1 and not shape.decoder_layers
            queries = states[:, :1] if last else states
            if shape.span:
                update = DisentangledAttention(
                    shape.heads,
                    shape.to_position,
                    shape.from_position,
                    shape.shared_projections,
                    name=f"{name}_attention",
                )(queries, states, offsets, present)
            else:
                attend = self._attention(shape.heads, f"{name}_attention")
                update = attend(queries, states, attention_mask=present[:, None, :])
            states = self._added(queries, update, f"{name}_attended")
            states = self._feed_forward(states, shape.inner_units, name)
            if number == 0 and shape.convolution:
                update = self._convolved(embedded, present)
                states = self._added(states, update[:, :1] if last else update, "convolved")
            stages.append(states)
        return stages

    def decoder(self, ids: Any, positions: Any, encoded: Any) -> list[Any]:
        """Reads the same tokens, each one place later. Returns the output of each layer."""
        shape, present = self.shape, ops.not_equal(ids, 0)[:, None, :]
        shifted = ops.pad(ids[:, :-1], [[0, 0], [1, 0]], constant_values=shape.decoder_start)
        states = self.words(shifted)
        states += self._embedding(shape.positions, "decoder_positions")(positions)
        states = self._dropped(self._norm("decoder_embedded")(states))
        stages = []
        for number in range(shape.decoder_layers):
            name, queries = f"layer_{shape.layers + number}", states
            if last := number == shape.decoder_layers - 1:
                ended = ops.equal(ops.pad(ids[:, 1:], [[0, 0], [0, 1]]), 0)[:, None, :]
                queries = ops.matmul(
                    ops.cast(ops.logical_and(present, ended), states.dtype), states
                )
            attend = self._attention(shape.decoder_heads, f"{name}_attention")
            update = attend(queries, states, attention_mask=present, use_causal_mask=not last)
            states = self._added(queries, update, f"{name}_attended")
            attend = self._attention(shape.decoder_heads, f"{name}_cross_attention")
            update = attend(states, encoded, attention_mask=present)
            states = self._added(states, update, f"{name}_cross_attended")
            states = self._feed_forward(states, shape.decoder_inner_units, name)
            stages.append(states)
        return stages

    def _feed_forward(self, states: Any, units: int, name: str) -> Any:
        wide = keras.layers.Dense(units, kernel_initializer="zeros", name=f"{name}_wide")
        narrow = keras.layers.Dense(
            self.shape.units, kernel_initializer="zeros", name=f"{name}_narrow"
        )
        update = narrow(activated(wide(states), self.shape.activation))
        return self._added(states, update, f"{name}_output")

    def _convolved(self, states: Any, present: Any) -> Any:
        convolve = keras.layers.Conv1D(
            self.shape.units, self.shape.convolution, padding="same", name="convolution"
        )
        states = states * ops.cast(present[:, :, None], states.dtype)
        return activated(convolve(states), self.shape.convolution_activation)

    def _added(self, before: Any, update: Any, name: str) -> Any:
        return self._norm(name)(before + self._dropped(update))

    def _dropped(self, states: Any) -> Any:
        return blocks.sentence_dropout(self.dropout)(states)

    def _norm(self, name: str) -> keras.layers.Layer:
        return keras.layers.LayerNormalization(epsilon=self.shape.epsilon, name=name)

    def _embedding(self, rows: int, name: str) -> keras.layers.Layer:
        return keras.layers.Embedding(rows, self.shape.units, "zeros", name=name)

    def _attention(self, heads: int, name: str) -> keras.layers.Layer:
        return keras.layers.MultiHeadAttention(
            heads, self.shape.units // heads, kernel_initializer="zeros", name=name
        )
