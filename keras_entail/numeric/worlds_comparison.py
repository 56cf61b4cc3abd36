"""Comparison of two roots over possible worlds."""

from typing import Any

import keras
from keras import ops

from keras_entail.numeric.worlds_layer import WorldsLayer


@keras.saving.register_keras_serializable(package="keras_entail")
class WorldsComparison(WorldsLayer):
    """Asks `units` questions of the form "is there a world in which ...".

    One network reads both roots world by world, and each of its outputs keeps its
    maximum over the worlds. The result is for a classifier of the two roots' relation.

        max over w of relu([left[w]; right[w]] hidden_kernel + hidden_bias) kernel + bias

    Args:
        units: The number of questions.
        channels: The numbers that a root has in each world, as in `WorldsCell`.
        hidden_units: The width of the shared network.
        dropout: The rate at which its hidden features are dropped in training.
        kernel_regularizer: Applied to both kernels.

    Call arguments:
        left, right: `[batch, worlds * channels]`.

    Returns:
        `[batch, units]`.

    Example:

    >>> premise, hypothesis = keras.ops.ones((2, 16 * 4)), keras.ops.zeros((2, 16 * 4))
    >>> tuple(WorldsComparison(8, channels=4)(premise, hypothesis).shape)
    (2, 8)
    """

    def __init__(self, units: int = 8, **kwargs: Any) -> None:
        super().__init__(units, **kwargs)

    def build(self, left_shape: Any, right_shape: Any) -> None:
        self._check_width(left_shape[-1])
        self._add_network(self.units)

    def call(self, left: Any, right: Any, training: bool | None = None) -> Any:
        shape = (-1, left.shape[-1] // self.channels, self.units)
        return ops.max(ops.reshape(self._each_world(left, right, training), shape), axis=1)
