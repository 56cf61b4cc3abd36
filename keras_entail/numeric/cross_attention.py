"""Soft alignment between two sentences."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable(package="keras_entail")
class CrossAttention(keras.layers.Layer):
    """Gives each word of two sentences the words of the other that it matches.

    One table of scores serves both directions (Parikh et al. 2016):

        score[i, j] = first[i] . second[j] / sqrt(units) + w . similarity[i, j]

    `w` is the layer's only weight, and it takes no arguments.

    Call arguments:
        words: The two sentences, `[batch, m, units]` and `[batch, n, units]`.
        present: Their masks, boolean `[batch, m]` and `[batch, n]`.
        similarity: `[batch, m, n, features]`, such as `WordSimilarity` gives.

    Returns:
        Two tensors shaped like `words`: for each word, the mean of the other
        sentence's words, weighted by the softmax of their scores.

    Example:

    >>> words = keras.ops.zeros((1, 1, 1)), keras.ops.array([[[2.0], [4.0], [9.0]]])
    >>> present = keras.ops.array([[True]]), keras.ops.array([[True, True, False]])
    >>> for_first, for_second = CrossAttention()(words, present, keras.ops.zeros((1, 1, 3, 2)))
    >>> float(for_first[0, 0, 0]), tuple(for_second.shape)
    (3.0, (1, 3, 1))
    """

    def build(self, words_shape: Any, present_shape: Any, similarity_shape: Any) -> None:
        # A positive start aligns similar words before anything has been learned.
        self.similarity_weights = self.add_weight(
            name="similarity_weights",
            shape=(similarity_shape[-1],),
            initializer=keras.initializers.Constant(3.0),
        )

    def scores(self, words: Any, similarity: Any) -> Any:
        """Returns the table of scores, `[batch, m, n]`."""
        first, second = words
        scores = ops.matmul(first, ops.transpose(second, (0, 2, 1))) * first.shape[-1] ** -0.5
        return scores + ops.sum(similarity * self.similarity_weights, axis=-1)

    def call(self, words: Any, present: Any, similarity: Any) -> tuple[Any, Any]:
        first, second = words
        scores = self.scores(words, similarity)
        return (
            _attend(scores, second, present[1]),
            _attend(ops.transpose(scores, (0, 2, 1)), first, present[0]),
        )

    def compute_output_shape(
        self, words_shape: Any, present_shape: Any, similarity_shape: Any
    ) -> tuple[Any, Any]:
        return tuple(words_shape[0]), tuple(words_shape[1])


def _attend(scores: Any, values: Any, present: Any) -> Any:
    penalty = (ops.cast(present, scores.dtype)[:, None, :] - 1) * 1e4  # finite in float16
    return ops.matmul(ops.softmax(scores + penalty), values)
