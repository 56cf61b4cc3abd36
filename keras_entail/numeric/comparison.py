"""The layer that joins two roots."""

from typing import Any

import keras
from keras import ops

from keras_entail.numeric.pair_layer import PairLayer, affine, bilinear

_SLOPE = 0.01


@keras.saving.register_keras_serializable(package="keras_entail")
class Comparison(PairLayer):
    """Turns the vectors of two sentences into features for a classifier of their relation.

    It is the comparison layer of Bowman, Potts and Manning (2015). With f a leaky ReLU, it gives:

        f([left; right] kernel + bias)                     plain
        that + f(h), h[i] = left' tensor[:, i, :] right    with `tensor=True`

    Args:
        units: The width of the output.
        tensor: Whether to add the tensor term.
        dropout: The rate at which the roots' features are dropped in training.
        kernel_regularizer: Applied to the kernel and the tensor.

    Call arguments:
        left, right: `[batch, width]`.

    Returns:
        `[batch, units]`.

    Example:

    >>> premise, hypothesis = keras.ops.ones((2, 25)), keras.ops.zeros((2, 25))
    >>> features = Comparison(75, tensor=True)(premise, hypothesis)
    >>> tuple(keras.layers.Dense(3, "softmax")(features).shape)
    (2, 3)
    """

    def __init__(self, units: int = 75, tensor: bool = False, **kwargs: Any) -> None:
        super().__init__(units, **kwargs)
        self.use_tensor = tensor

    def build(self, left_shape: Any, right_shape: Any) -> None:
        if len(left_shape) != 2 or len(right_shape) != 2:
            raise ValueError(
                f"Expected two [batch, width] inputs. Received: {left_shape} and {right_shape}"
            )
        left, right = left_shape[1], right_shape[1]
        self.kernel = self._add_kernel("kernel", (left + right, self.units))
        self.bias = self._add_bias("bias", self.units)
        if self.use_tensor:
            small = keras.initializers.RandomNormal(stddev=(left * right) ** -0.5)
            self.tensor = self._add_kernel("tensor", (left, self.units, right), small)

    def call(self, left: Any, right: Any, training: bool | None = None) -> Any:
        left, right = self._drop(left, training), self._drop(right, training)
        both = ops.concatenate([left, right], axis=-1)
        output = ops.leaky_relu(affine(both, self.kernel, self.bias), _SLOPE)
        if self.use_tensor:
            output += ops.leaky_relu(bilinear(left, self.tensor, right), _SLOPE)
        return output

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "tensor": self.use_tensor}
