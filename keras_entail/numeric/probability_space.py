"""What the layers that turn two embeddings into probabilities have in common."""

import math
from typing import Any

import keras
from keras import ops

LOWEST, HIGHEST = math.log(1e-10), -1e-4
OUTPUTS = ("log_p_x", "log_p_y", "log_p_xy", "log_p_x_given_y")


class ProbabilitySpace(keras.layers.Layer):
    """Reads each input as a region of the unit cube, whose volume is its probability.

    It computes in float32 under mixed precision, where a sum of hundreds of small logarithms
    would lose the difference that the conditional is.
    """

    def __init__(self, dtype: Any = None, **kwargs: Any) -> None:
        policy = keras.dtype_policies.get(dtype)
        super().__init__(dtype="float64" if policy.name == "float64" else "float32", **kwargs)

    def build(self, x_shape: Any, y_shape: Any) -> None:
        if len(x_shape) < 2 or x_shape[-1] != y_shape[-1]:
            raise ValueError(
                f"Expected two [batch, dim] inputs of one width. Received: {x_shape} and {y_shape}"
            )

    def log_sides(self, x: Any, y: Any) -> tuple[Any, Any, Any]:
        """Returns the logarithms of the sides of x, of y and of their intersection."""
        raise NotImplementedError

    def call(self, x: Any, y: Any) -> dict[str, Any]:
        x, y, both = self.log_sides(ops.cast(x, self.dtype), ops.cast(y, self.dtype))
        # The conditional comes before the clipping, or two long sentences that both reach
        # the floor would seem to entail each other.
        sums = (ops.sum(sides, axis=-1) for sides in (x, y, both, both - y))
        return {name: ops.clip(s, LOWEST, HIGHEST) for name, s in zip(OUTPUTS, sums, strict=True)}

    def compute_output_shape(self, x_shape: Any, y_shape: Any) -> dict[str, tuple[Any, ...]]:
        return dict.fromkeys(OUTPUTS, tuple(x_shape[:-1]))
