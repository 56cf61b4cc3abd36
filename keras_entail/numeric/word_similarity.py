"""What the word vectors alone say about two sentences' words."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable(package="keras_entail")
class WordSimilarity(keras.layers.Layer):
    """Compares each word of one sentence with each word of the other.

    It has no weights. Give its table to `CrossAttention`, so that like words are aligned from the
    start of training.

    Call arguments:
        ids: The two sentences' word ids, `[batch, m]` and `[batch, n]`; 0 is padding.
        vectors: Their word vectors, `[batch, m, dim]` and `[batch, n, dim]`.

    Returns:
        `[batch, m, n, 2]`: the cosine of two words' vectors, and 1 where they
        are the same word. Both are 0 where either word is padding.

    Example:

    >>> ids = keras.ops.array([[7]]), keras.ops.array([[7, 4, 0]])
    >>> vectors = keras.ops.array([[[3.0, 4.0]]]), keras.ops.array([[[3.0, 4], [5, 0], [1, 1]]])
    >>> table = keras.ops.convert_to_numpy(WordSimilarity()(ids, vectors))
    >>> table[0, 0].astype(float).round(2).tolist()
    [[1.0, 1.0], [0.6, 0.0], [0.0, 0.0]]
    """

    def call(self, ids: Any, vectors: Any) -> Any:
        first, second = vectors
        products = ops.matmul(first, ops.transpose(second, (0, 2, 1)))  # [batch, m, n]
        cosine = products * _inverse_norm(first)[:, :, None] * _inverse_norm(second)[:, None, :]
        rows, columns = ids[0][:, :, None], ids[1][:, None, :]
        real = ops.logical_and(ops.not_equal(rows, 0), ops.not_equal(columns, 0))
        real = ops.cast(real, cosine.dtype)
        same = ops.cast(ops.equal(rows, columns), cosine.dtype)
        return ops.stack([cosine * real, same * real], axis=-1)

    def compute_output_shape(self, ids_shape: Any, vectors_shape: Any) -> tuple[int | None, ...]:
        return (*ids_shape[0], ids_shape[1][1], 2)


def _inverse_norm(vectors: Any) -> Any:
    return ops.rsqrt(ops.sum(ops.square(vectors), axis=-1) + 1e-4)
