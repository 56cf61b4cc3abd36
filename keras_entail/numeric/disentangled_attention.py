"""DeBERTa's attention, which scores a key by its content and by its distance (He et al. 2021)."""

from typing import Any

import keras
import numpy as np
from keras import ops

REACH = 2048  # offsets beyond this share the embedding of the furthest


def relative_rows(span: int, max_distance: int) -> np.ndarray:
    """Returns the embedding's row for each query-minus-key offset from `-REACH` to `REACH`."""
    offsets = np.arange(-REACH, REACH + 1)
    if max_distance:  # near offsets keep a row each, and far ones share rows
        near, one = span // 2, np.float32(1)
        ratios = np.maximum(np.abs(offsets), near).astype(np.float32) / (near * one)
        far = np.ceil(np.log(ratios) / np.log(one * ((max_distance - 1) / near)) * (near - 1))
        offsets = np.where(np.abs(offsets) <= near, offsets, (far + near) * np.sign(offsets))
    return np.clip(offsets + span, 0, 2 * span - 1).astype(np.int32)


@keras.saving.register_keras_serializable(package="keras_entail")
class RelativeEmbedding(keras.layers.Layer):
    """For `[batch, width, units]` states, embeds each offset from `-width` to `width`.

    Args:
        span: Half the number of embeddings.
        max_distance: The distance at which logarithmic buckets end; 0 for no buckets.

    Returns:
        `[2 * width + 1, units]`, the same for all rows of the batch.
    """

    def __init__(self, span: int, max_distance: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.span, self.max_distance = span, max_distance

    def build(self, states_shape: Any) -> None:
        self.embeddings = self.add_weight(
            (2 * self.span, states_shape[-1]), "zeros", name="embeddings"
        )

    def call(self, states: Any) -> Any:
        width = ops.shape(states)[1]
        offsets = ops.clip(ops.arange(-width, width + 1, dtype="int32"), -REACH, REACH)
        rows = ops.take(relative_rows(self.span, self.max_distance), offsets + REACH)
        return ops.take(self.embeddings, rows, axis=0)

    def compute_output_shape(self, states_shape: Any) -> tuple[int | None, ...]:
        return (None, states_shape[-1])

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "span": self.span, "max_distance": self.max_distance}


@keras.saving.register_keras_serializable(package="keras_entail")
class DisentangledAttention(keras.layers.Layer):
    """Multi-head attention with the score `q_i k_j + q_i K[i - j] + Q[i - j] k_j`.

    `Q` and `K` are projections of the offsets' embeddings. The first eight weights are those of
    `keras.layers.MultiHeadAttention`, in its order.

    Args:
        heads: The number of heads.
        to_position: Whether the score has its second term.
        from_position: Whether it has its third.
        shared_projections: Whether `Q` and `K` use the weights of `q` and `k`.

    Call arguments:
        queries: The first tokens of `states`, or all of them.
        states: `[batch, width, units]`.
        offsets: What `RelativeEmbedding` gives for `states`.
        present: `[batch, width]`, false for padding.
    """

    def __init__(
        self,
        heads: int,
        to_position: bool = True,
        from_position: bool = True,
        shared_projections: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.heads, self.shared_projections = heads, shared_projections
        self.to_position, self.from_position = to_position, from_position

    def build(self, queries_shape: Any) -> None:
        units = queries_shape[-1]

        def dense(name: str) -> keras.layers.Dense:
            layer = keras.layers.Dense(
                units, kernel_initializer="zeros", dtype=self.dtype_policy, name=name
            )
            layer.build((None, units))
            return layer

        self.query, self.key, self.value = dense("query"), dense("key"), dense("value")
        self.mix = dense("mix")
        if self.to_position and not self.shared_projections:
            self.position_key = dense("position_key")
        if self.from_position and not self.shared_projections:
            self.position_query = dense("position_query")

    def call(self, queries: Any, states: Any, offsets: Any, present: Any) -> Any:
        query, key = self._by_head(self.query(queries)), self._by_head(self.key(states))
        scores = ops.einsum("bihd,bjhd->bhij", query, key)
        if self.to_position:
            project = self.key if self.shared_projections else self.position_key
            keys = self._by_head(project(ops.flip(offsets, 0)))
            scores += _aligned(ops.einsum("bihd,rhd->bhir", query, keys))
        if self.from_position:
            project = self.query if self.shared_projections else self.position_query
            asked = _aligned(ops.einsum("bjhd,rhd->bhjr", key, self._by_head(project(offsets))))
            scores += ops.swapaxes(asked, 2, 3)[:, :, : ops.shape(queries)[1]]
        terms = 1 + self.to_position + self.from_position
        scores = ops.cast(scores, "float32") * (terms * query.shape[-1]) ** -0.5
        weights = ops.softmax(ops.where(present[:, None, None], scores, -1e9))
        values = self._by_head(self.value(states))
        mixed = ops.einsum("bhij,bjhd->bihd", ops.cast(weights, values.dtype), values)
        return self.mix(ops.reshape(mixed, ops.shape(queries)))

    def _by_head(self, values: Any) -> Any:
        *rest, units = ops.shape(values)
        return ops.reshape(values, (*rest, self.heads, units // self.heads))

    def compute_output_shape(self, queries_shape: Any) -> Any:
        return queries_shape

    def get_config(self) -> dict[str, Any]:
        names = ("heads", "to_position", "from_position", "shared_projections")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}


def _aligned(scores: Any) -> Any:
    """Returns `scores[..., i, width + j - i]` at `[..., i, j]`, by reading shorter rows."""
    batch, heads, rows, offsets = ops.shape(scores)
    width = offsets // 2
    flat = ops.pad(
        ops.reshape(scores, (batch, heads, -1))[..., width:], [[0, 0], [0, 0], [0, width]]
    )
    return ops.reshape(flat[..., : rows * 2 * width], (batch, heads, rows, 2 * width))[..., :width]
