"""The `attention` model on packed tokens. `network.py` is its plain twin."""

from collections.abc import Mapping
from typing import Any

import keras
import tensorflow as tf

from keras_entail.models.blocks import weighted_layers
from keras_entail.networks.packed.arithmetic import Affine, Float32, Function
from keras_entail.networks.packed.head import Head
from keras_entail.networks.packed.packing import Packed, map_packed
from keras_entail.pipelines.padding import SIDES, Features

_GROUP_TOKENS = 4096  # of both sides, with padding


class PackedAttention:
    """Takes the preprocessor's ragged features, and returns what `network` would."""

    def __init__(self, network: keras.Model, arithmetic: Float32) -> None:
        self._parts = parts = weighted_layers(network)
        self._project, self._encode, self._compare, self._compose = (
            arithmetic.product(Affine.of(parts[name]))
            for name in ("projection", "encoder", "comparison", "composer")
        )
        dropouts = (layer for layer in network.layers if isinstance(layer, keras.layers.Dropout))
        pooled = next(layer.input for layer in dropouts if len(layer.input.shape) == 2)
        self._head, self._units = Head(network, pooled), pooled.shape[1]

    def __call__(self, features: Features) -> tf.Tensor:
        sides = [features[f"{side}_ids"] for side in SIDES]
        lengths = tf.cast(tf.stack([side.row_lengths() for side in sides]), tf.int32)  # [2, batch]
        starts = tf.reshape(tf.cumsum(tf.reshape(lengths, [-1]), exclusive=True), [2, -1])
        # Whatever depends on the word alone is computed once for the request.
        distinct, words = tf.unique(tf.concat([side.values for side in sides], 0))
        vectors = tf.gather(self._parts["words"].embeddings.value, distinct)
        projected = self._project(vectors)
        directions = vectors * tf.math.rsqrt(tf.reduce_sum(vectors**2, 1, keepdims=True) + 1e-4)

        def pooled(rows: tf.Tensor, width: tf.Tensor) -> tf.Tensor:
            first, counts = (
                tf.reshape(tf.gather(t, rows, axis=1), [-1]) for t in (starts, lengths)
            )
            packed = Packed(counts, width)  # the premises, and then the hypotheses
            own = tf.gather(words, tf.gather(first, packed.rows) + packed.positions)
            return self._pooled(packed, own, projected, directions)

        longer = tf.reduce_max(lengths, 0)
        return self._head(map_packed(pooled, longer, self._units, _GROUP_TOKENS // 2), features)

    def _pooled(
        self, packed: Packed, words: tf.Tensor, projected: tf.Tensor, directions: tf.Tensor
    ) -> tf.Tensor:
        """Padding repeats a sentence's last word, and so changes no maximum."""
        parts, (first, second) = self._parts, tf.split(packed.padded(words), 2)
        cosine = tf.matmul(*(tf.gather(directions, w) for w in (first, second)), transpose_b=True)
        same = tf.cast(first[:, :, None] == second[:, None, :], tf.float32)  # [pairs, width, width]
        maxima = [tf.concat([tf.reduce_max(s, 2), tf.reduce_max(s, 1)], 0) for s in (cosine, same)]
        nearest = tf.nn.relu(packed.unpadded(tf.stack(maxima, 2)))  # [tokens, 2]

        def in_context(states: tf.Tensor, mark: str, convolve: Function) -> tf.Tensor:
            states = tf.nn.relu(states + tf.matmul(nearest, parts[mark].kernel))
            return states + tf.nn.relu(convolve(packed.windows(states, 3)))

        own = in_context(tf.gather(projected, words), "nearest", self._encode)
        first, second = tf.split(packed.padded(own), 2)
        weights = tf.unstack(parts["alignment"].similarity_weights)
        scores = tf.matmul(first, second, transpose_b=True) * own.shape[1] ** -0.5
        scores += cosine * weights[0] + same * weights[1]
        masks = tf.split(packed.mask[:, 0], 2)
        matches = [
            tf.matmul(tf.nn.softmax(scores + masks[1]), second),
            tf.matmul(tf.nn.softmax(tf.transpose(scores, [0, 2, 1]) + masks[0]), first),
        ]
        other = packed.unpadded(tf.concat(matches, 0))
        compared = self._compare(tf.concat([own, own - other, own * other], 1))
        composed = in_context(compared, "nearest_again", self._compose)
        sentences = tf.size(packed.lengths)
        pooled = [
            tf.math.unsorted_segment_max(composed, packed.rows, sentences),
            tf.math.unsorted_segment_sum(composed, packed.rows, sentences)
            / tf.cast(packed.lengths, tf.float32)[:, None],
        ]
        return tf.concat(tf.split(tf.concat(pooled, 1), 2), 1)


def pack(network: keras.Model, _: Mapping[str, Any], arithmetic: Float32) -> PackedAttention:
    return PackedAttention(network, arithmetic)
