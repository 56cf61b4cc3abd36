"""Denotational probabilities as the volumes of boxes."""

import math
from typing import Any

import keras
from keras import ops

from keras_entail.numeric.probability_space import ProbabilitySpace

_LINEAR_BELOW = -15.0  # where log(softplus(z)) is z, in float32


@keras.saving.register_keras_serializable(package="keras_entail")
class BoxEmbeddingProbability(ProbabilitySpace):
    """Boxes in the unit cube (Vilnis et al. 2018), with the soft sides of Li et al. (2019).

    The halves of an input are a box's position and size. In each dimension:

        side = exp(min(size, 0))
        low = sigmoid(position) * (1 - side)

    P(x) is the volume of x, and P(x, y) that of the intersection. A side of length s counts as
    `softplus(s / temperature)`, scaled so that 1 stays 1. Disjoint boxes therefore have a tiny
    P(x, y), and still a gradient. Outputs are clipped as in `OrderEmbeddingProbability`, whose
    advice on the layer before it holds for the sizes.

    Args:
        temperature: How soft the sides are.
        corner_temperature: Above 0, the intersection's corners are log-sum-exps and not
            extremes (Dasgupta et al. 2020). A box inside another then has a gradient on its
            position, but P(x | x) falls short of 1.

    Call arguments:
        x, y: Float `[batch, 2 * dim]`.

    Returns:
        `log_p_x`, `log_p_y`, `log_p_xy` and `log_p_x_given_y`, each float32 `[batch]`.

    Example:

    >>> cat, dog = keras.ops.array([[-9.0, -1.0]]), keras.ops.array([[9.0, -1.0]])
    >>> out = BoxEmbeddingProbability()(cat, dog)
    >>> [round(float(keras.ops.exp(out[name])[0]), 2) for name in ("log_p_x", "log_p_xy")]
    [0.37, 0.0]
    """

    def __init__(
        self, temperature: float = 0.03, corner_temperature: float = 0.0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if not 0 < temperature < math.inf or not 0 <= corner_temperature < math.inf:
            raise ValueError(
                "`temperature` must be positive, and `corner_temperature` at least 0. Received: "
                f"temperature={temperature!r}, corner_temperature={corner_temperature!r}"
            )
        self.temperature = temperature
        self.corner_temperature = corner_temperature

    def build(self, x_shape: Any, y_shape: Any) -> None:
        super().build(x_shape, y_shape)
        if x_shape[-1] % 2:
            raise ValueError(f"Expected an even width: positions, then sizes. Received: {x_shape}")

    def log_sides(self, x: Any, y: Any) -> tuple[Any, Any, Any]:
        (x_low, x_high), (y_low, y_high) = _corners(x), _corners(y)
        overlap = -self._greater(-x_high, -y_high) - self._greater(x_low, y_low)
        return self._log(x_high - x_low), self._log(y_high - y_low), self._log(overlap)

    def _greater(self, first: Any, second: Any) -> Any:
        greater = ops.maximum(first, second)
        if softness := self.corner_temperature:
            greater += softness * ops.softplus((first + second - 2 * greater) / softness)
        return greater

    def _log(self, side: Any) -> Any:
        scaled = side / self.temperature
        bounded = ops.maximum(scaled, _LINEAR_BELOW)
        whole = 1 / self.temperature + math.log1p(math.exp(-1 / self.temperature))
        return ops.log(ops.softplus(bounded) / whole) + (scaled - bounded)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "temperature": self.temperature,
            "corner_temperature": self.corner_temperature,
        }


def _corners(box: Any) -> tuple[Any, Any]:
    position, size = ops.split(box, 2, axis=-1)
    side = ops.exp(ops.minimum(size, 0.0))
    low = ops.sigmoid(position) * (1 - side)
    return low, low + side
