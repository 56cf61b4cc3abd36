"""What the cells and the comparison layers have in common."""

from typing import Any

import keras
from keras import ops

_ON_TENSORFLOW = keras.backend.backend() == "tensorflow"


class PairLayer(keras.layers.Layer):
    """A layer with weights that is called on two `[batch, width]` vectors.

    Args:
        units: The width of its output.
        dropout: The rate at which inputs of its weights are dropped in training.
        kernel_regularizer: Applied to all its weights but the biases.
    """

    def __init__(
        self, units: int, dropout: float = 0.0, kernel_regularizer: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if not isinstance(units, int) or units < 1:
            raise ValueError(f"`units` must be a positive integer. Received: units={units!r}")
        if not 0 <= dropout < 1:
            raise ValueError(f"`dropout` must be from 0 to below 1. Received: dropout={dropout!r}")
        self.units = self.output_size = units
        self.dropout = dropout
        self.kernel_regularizer = keras.regularizers.get(kernel_regularizer)
        self._seeds = keras.random.SeedGenerator() if dropout else None

    def _add_kernel(
        self, name: str, shape: tuple[int, ...], initializer: Any = "glorot_uniform"
    ) -> keras.Variable:
        return self.add_weight(
            name=name, shape=shape, initializer=initializer, regularizer=self.kernel_regularizer
        )

    def _add_bias(self, name: str, size: int, initializer: Any = "zeros") -> keras.Variable:
        return self.add_weight(name=name, shape=(size,), initializer=initializer)

    def _drop(self, inputs: Any, training: bool | None) -> Any:
        if training and self.dropout:
            return keras.random.dropout(inputs, self.dropout, seed=self._seeds)
        return inputs

    def compute_output_shape(self, left_shape: Any, right_shape: Any) -> tuple[int | None, int]:
        return (left_shape[0], getattr(self, "state_size", self.units))

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "units": self.units,
            "dropout": self.dropout,
            "kernel_regularizer": keras.regularizers.serialize(self.kernel_regularizer),
        }


def affine(inputs: Any, kernel: keras.Variable, bias: keras.Variable) -> Any:
    """Returns `inputs @ kernel + bias`, in the form that TensorFlow fuses into one op."""
    product = ops.matmul(inputs, kernel)
    if not _ON_TENSORFLOW or isinstance(product, keras.KerasTensor):
        return ops.add(product, bias)
    import tensorflow as tf

    return tf.nn.bias_add(product, ops.convert_to_tensor(bias))


def bilinear(left: Any, tensor: keras.Variable, right: Any) -> Any:
    """Returns `[batch, units]` whose column i is `left' tensor[:, i, :] right`."""
    _, units, width = tensor.shape
    halfway = ops.matmul(left, ops.reshape(tensor, (-1, units * width)))
    return ops.squeeze(ops.matmul(ops.reshape(halfway, (-1, units, width)), right[..., None]), -1)
