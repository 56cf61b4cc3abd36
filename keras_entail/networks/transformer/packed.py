"""The `transformer` model on packed tokens. `network.py` is its plain twin."""

from collections.abc import Callable, Mapping
from typing import Any

import keras
import tensorflow as tf

from keras_entail.models.blocks import weighted_layers
from keras_entail.models.transformer_architecture import Architecture
from keras_entail.networks.activations import activated
from keras_entail.networks.packed.arithmetic import Affine, Float32
from keras_entail.networks.packed.head import Head
from keras_entail.networks.packed.packing import Packed, map_packed, padded_widths
from keras_entail.networks.transformer.multi_head import Attention, Bias, RelativeBias
from keras_entail.pipelines.padding import SIDES, Features, pad_features

# Tokens times units: enough to pay for reading the weights, and few enough to stay in the cache.
_GROUP_SIZE = 768 * 768


class PackedTransformer:
    """Takes the preprocessor's ragged features, and returns what `network` would."""

    def __init__(self, network: keras.Model, shape: Architecture, arithmetic: Float32) -> None:
        self._shape, self._arithmetic = shape, arithmetic
        self._pack, self._parts = network.get_layer("pack"), weighted_layers(network)
        self._norms = {
            name: arithmetic.norm(layer)
            for name, layer in self._parts.items()
            if isinstance(layer, keras.layers.LayerNormalization)
        }
        self._biases: list[RelativeBias] = []
        self._layers = [self._layer(n) for n in range(shape.layers + shape.decoder_layers)]
        if shape.convolution:
            self._convolve = arithmetic.product(Affine.of(self._parts["convolution"]))
        self._head = Head(network, self._parts[shape.last_norm].output)

    def __call__(self, features: Features) -> tf.Tensor:
        sides = pad_features({name: features[name] for name in (f"{s}_ids" for s in SIDES)})
        ids, _, in_hypothesis = self._pack.call(*sides.values())
        lengths = tf.math.count_nonzero(ids, 1, dtype=tf.int32)
        widest = padded_widths(tf.shape(ids)[1:])[0]
        biases = [bias.up_to(widest) for bias in self._biases]

        def summarize(rows: tf.Tensor, width: tf.Tensor) -> tf.Tensor:
            packed = Packed(tf.gather(lengths, rows), width)
            places = tf.stack([tf.gather(rows, packed.rows), packed.positions], axis=1)
            tokens, segments = (tf.gather_nd(values, places) for values in (ids, in_hypothesis))
            states = self._encoded(tokens, segments, packed, biases)
            return self._decoded(tokens, packed, states) if self._shape.decoder_layers else states

        units = self._shape.units
        summary = map_packed(summarize, lengths, units, _GROUP_SIZE // units)
        return self._head(summary[:, None], features)

    def _encoded(
        self, tokens: tf.Tensor, segments: tf.Tensor, packed: Packed, biases: list[Bias]
    ) -> tf.Tensor:
        shape = self._shape
        rows = {"words": tokens, "positions": packed.positions, "segments": segments}
        # A word often recurs at the same place of another row. The first projection is then shared.
        positions = packed.positions if shape.absolute else 0
        keys = tf.cast(tokens, tf.int64) * 2**32 + tf.cast(2 * positions + segments, tf.int64)
        distinct, sources = tf.unique(keys)
        first = tf.math.unsorted_segment_min(tf.range(tf.size(keys)), sources, tf.size(distinct))
        rows = {name: tf.gather(values, first) for name, values in rows.items()}
        states = embedded = self._norms["embedded"](self._embedded(rows))
        for number, layer in enumerate(self._layers[: shape.layers]):
            bias = biases[number] if biases else None
            states = layer(states, packed, bias=bias, sources=None if number else sources)
            if number == 0 and shape.convolution:
                near = packed.windows(tf.gather(embedded, sources), shape.convolution)
                near = tf.gather(near, packed.first) if shape.layers == 1 else near
                update = activated(self._convolve(near), shape.convolution_activation)
                states = self._norms["convolved"](states + update)
        return states

    def _decoded(self, tokens: tf.Tensor, packed: Packed, encoded: tf.Tensor) -> tf.Tensor:
        tokens = tf.where(packed.positions == 0, self._shape.decoder_start, tf.roll(tokens, 1, 0))
        states = self._embedded({"words": tokens, "decoder_positions": packed.positions})
        states = self._norms["decoder_embedded"](states)
        for layer in self._layers[self._shape.layers :]:
            states = layer(states, packed, encoded=encoded)
        return states

    def _embedded(self, rows: dict[str, tf.Tensor]) -> tf.Tensor:
        """Sums the given rows of those embeddings that the network has."""
        tables = {name: self._parts[name].embeddings.value for name in rows if name in self._parts}
        first, *others = (tf.gather(table, rows[name]) for name, table in tables.items())
        return sum(others, first)

    def _offsets(self) -> tf.Tensor:
        table = tf.convert_to_tensor(self._parts["relative"].embeddings)
        return self._norms["relative_norm"](table) if self._shape.relative_norm else table

    def _layer(self, number: int) -> Callable[..., tf.Tensor]:
        shape, arithmetic, name = self._shape, self._arithmetic, f"layer_{number}"
        decoding, last = number >= shape.layers, number == shape.layers + shape.decoder_layers - 1
        heads = shape.decoder_heads if decoding else shape.heads
        own = self._parts[f"{name}_attention"]
        terms = 1 + shape.to_position + shape.from_position
        attend = Attention(
            own, heads, arithmetic, terms=terms, single=last, causal=decoding and not last
        )
        if shape.span:
            bias = RelativeBias(self._offsets, own, attend.scale, shape, arithmetic.frozen)
            self._biases.append(bias)
        if decoding:
            crossing = self._parts[f"{name}_cross_attention"]
            cross = Attention(crossing, heads, arithmetic, crossed=True, single=last)
        wide, narrow = (Affine.of(self._parts[f"{name}_{part}"]) for part in ("wide", "narrow"))
        feed_forward = arithmetic.feed_forward(wide, shape.activation, narrow)

        def apply(
            states: tf.Tensor,
            packed: Packed,
            *,
            encoded: tf.Tensor | None = None,
            bias: Bias | None = None,
            sources: tf.Tensor | None = None,
        ) -> tf.Tensor:
            queries = states if sources is None else tf.gather(states, sources)
            if last:
                queries = tf.gather(queries, packed.last if decoding else packed.first)
            states = self._norms[f"{name}_attended"](
                queries + attend(queries, states, packed, bias, sources)
            )
            if decoding:
                update = cross(states, encoded, packed)
                states = self._norms[f"{name}_cross_attended"](states + update)
            return self._norms[f"{name}_output"](states + feed_forward(states))

        return apply


def pack(network: keras.Model, config: Mapping[str, Any], arithmetic: Float32) -> PackedTransformer:
    return PackedTransformer(
        network, Architecture(**config["backbone"]["architecture"]), arithmetic
    )
