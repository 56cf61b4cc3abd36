"""Denotational probabilities in an order embedding."""

from typing import Any

import keras
from keras import ops

from keras_entail.numeric.probability_space import ProbabilitySpace


@keras.saving.register_keras_serializable(package="keras_entail")
class OrderEmbeddingProbability(ProbabilitySpace):
    """The probability space of Lai and Hockenmaier (2017). With elements clipped to at most 0:

        log P(x) = sum x[i]
        log P(x, y) = sum min(x[i], y[i])
        log P(x | y) = log P(x, y) - log P(y)

    Each output is then kept from log(1e-10) to -1e-4. The layer has no weights.

    Feed it a linear layer. After a ReLU every element is clipped to 0, and nothing is left to
    learn. Start that layer small and a little below 0, since there is no gradient at the floor.

    For entailment, x is the hypothesis and y the premise. Here P(x, y) >= P(x) P(y) always holds;
    `BoxEmbeddingProbability` can also say that two phrases exclude each other.

    Call arguments:
        x, y: Float `[batch, dim]`.

    Returns:
        `log_p_x`, `log_p_y`, `log_p_xy` and `log_p_x_given_y`, each float32 `[batch]`.

    Example:

    >>> dog, animal = keras.ops.log([[0.5, 0.4]]), keras.ops.log([[0.8, 1.0]])
    >>> out = OrderEmbeddingProbability()(dog, animal)
    >>> round(float(keras.ops.exp(out["log_p_x_given_y"])[0]), 2)
    0.25
    """

    def log_sides(self, x: Any, y: Any) -> tuple[Any, Any, Any]:
        x, y = ops.minimum(x, 0.0), ops.minimum(y, 0.0)
        return x, y, ops.minimum(x, y)
