"""A transformer's attention on packed tokens, with DeBERTa's relative positions or without."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_entail.models.transformer_architecture import Architecture
from keras_entail.networks.packed.arithmetic import Affine, Float32
from keras_entail.networks.packed.packing import Packed
from keras_entail.numeric.disentangled_attention import REACH, relative_rows

# From queries, keys and a width, what their relative positions add to the scores.
Bias = Callable[[tf.Tensor, tf.Tensor, tf.Tensor], tf.Tensor]


class Attention:
    """One attention layer.

    Args:
        layer: A `MultiHeadAttention` or a `DisentangledAttention`.
        heads: Its heads.
        arithmetic: For its projections.
        terms: How many terms its scores have.
        crossed: Whether its queries are other than the tokens that they attend to.
        single: Whether there is one query for each row, and not one for each token.
        causal: Whether a token sees only those up to itself.
    """

    def __init__(
        self,
        layer: keras.layers.Layer,
        heads: int,
        arithmetic: Float32,
        *,
        terms: int = 1,
        crossed: bool = False,
        single: bool = False,
        causal: bool = False,
    ) -> None:
        self.heads, self._single, self._causal = heads, single, causal
        weights = layer.weights
        self.scale = (terms * weights[0].shape[0] // heads) ** -0.5
        query = Affine(weights[0], weights[1], self.scale)
        key, value, output = (Affine(*weights[start : start + 2]) for start in (2, 4, 6))
        self._query = arithmetic.product(query) if crossed or single else None
        self._states = arithmetic.product(*([] if self._query else [query]), key, value)
        self._output = arithmetic.product(output)

    def __call__(
        self,
        queries: tf.Tensor,
        states: tf.Tensor,
        packed: Packed,
        bias: Bias | None = None,
        sources: tf.Tensor | None = None,
    ) -> tf.Tensor:
        """Returns the update of each query. `sources` is as for `Packed.by_head`."""
        units = states.shape[1]
        if self._query is None:
            query, key, value = packed.by_head(self._states(states), self.heads, 3, sources)
        else:
            key, value = packed.by_head(self._states(states), self.heads, 2, sources)
            if self._single:
                query = tf.reshape(self._query(queries), [-1, self.heads, 1, units // self.heads])
            else:
                (query,) = packed.by_head(self._query(queries), self.heads, 1)
        scores = tf.matmul(query, key, transpose_b=True)  # [rows, heads, queries, width]
        if bias:
            scores += bias(query, key, packed.width)
        if self._causal:  # which hides the padding too
            places = tf.range(packed.width)
            scores += tf.where(places[:, None] >= places, 0.0, -1e9)
        else:
            scores += packed.mask
        mixed = tf.matmul(tf.nn.softmax(scores), value)
        return self._output(
            tf.reshape(mixed, [-1, units]) if self._single else packed.by_token(mixed)
        )


class RelativeBias:
    """DeBERTa's further terms for one layer. See `DisentangledAttention`.

    Args:
        embeddings: Returns the relative embeddings, after their norm.
        layer: The `DisentangledAttention`.
        scale: Of its queries.
        shape: The architecture.
        frozen: Whether to project the embeddings once, now.
    """

    def __init__(
        self,
        embeddings: Callable[[], tf.Tensor],
        layer: keras.layers.Layer,
        scale: float,
        shape: Architecture,
        frozen: bool,
    ) -> None:
        self._embeddings, self._heads = embeddings, shape.heads
        self._rows = relative_rows(shape.span, shape.max_distance)
        shared, self._projections = shape.shared_projections, {}
        if shape.to_position:
            self._projections["keys"] = Affine.of(layer.key if shared else layer.position_key)
        if shape.from_position:
            query = layer.query if shared else layer.position_query
            self._projections["queries"] = Affine(query.kernel, query.bias, scale)
        self._frozen: dict[str, np.ndarray] = {}
        if frozen:
            self._frozen = {k: f(embeddings()).numpy() for k, f in self._projections.items()}

    def up_to(self, widest: tf.Tensor) -> Bias:
        """Returns the bias for rows of at most this width."""
        tables: dict[str, Any] = self._frozen
        lowest = 0
        if not tables:
            lowest, highest = tf.unstack(self._rows_of(tf.stack([-widest, widest])))
            needed = self._embeddings()[lowest : highest + 1]
            tables = {name: project(needed) for name, project in self._projections.items()}

        def table(name: str, offsets: tf.Tensor) -> tf.Tensor:  # [heads, offsets, units / heads]
            pieces = tf.reshape(tables[name], [-1, tables[name].shape[1] // self._heads])
            rows = self._rows_of(offsets) - lowest
            return tf.gather(pieces, rows * self._heads + tf.range(self._heads)[:, None])

        def bias(query: tf.Tensor, key: tf.Tensor, width: tf.Tensor) -> tf.Tensor:
            first_only, terms = query.shape[2] == 1, []
            offsets = -tf.range(width) if first_only else width - 1 - tf.range(2 * width)
            if "keys" in tables:
                scores = tf.matmul(query, table("keys", offsets), transpose_b=True)
                terms.append(scores if first_only else _aligned(scores, width))
            if "queries" in tables and first_only:
                terms.append(tf.reduce_sum(key * table("queries", offsets), 3)[:, :, None])
            elif "queries" in tables:
                scores = tf.matmul(key, table("queries", -offsets), transpose_b=True)
                terms.append(tf.transpose(_aligned(scores, width), [0, 1, 3, 2]))
            return _sum(terms)

        return bias

    def _rows_of(self, offsets: tf.Tensor) -> tf.Tensor:
        return tf.gather(self._rows, tf.clip_by_value(offsets, -REACH, REACH) + REACH)


def _aligned(scores: tf.Tensor, width: tf.Tensor) -> tf.Tensor:
    """Returns `scores[..., i, width - 1 + j - i]` at `[..., i, j]`, by reading shorter rows."""
    heads = scores.shape[1]
    flat = tf.reshape(scores, [-1, 2 * width * width])[:, width - 1 : -1]
    return tf.reshape(tf.reshape(flat, [-1, 2 * width - 1])[:, :width], [-1, heads, width, width])


def _sum(terms: Sequence[tf.Tensor]) -> tf.Tensor:
    return sum(terms[1:], terms[0])
