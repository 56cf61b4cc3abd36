"""Composition over possible worlds."""

from typing import Any

import keras
from keras import ops

from keras_entail.layers.worlds_layer import WorldsLayer


@keras.saving.register_keras_serializable(package="keras_entail")
class WorldsCell(WorldsLayer):
    """Makes a node's meaning in each world from its children's meanings in that world.

    A node is `units / channels` worlds, and all of them share one network:

        node[w] = tanh(relu([left[w]; right[w]] hidden_kernel + hidden_bias) kernel + bias)

    No truth table is built in. Compare two roots with `WorldsComparison`.

    Args:
        units: The width of a node; a multiple of `channels`.
        channels: The numbers that a node has in each world.
        hidden_units: The width of the shared network.
        dropout: The rate at which its hidden features are dropped in training.
        kernel_regularizer: Applied to both kernels.
    """

    def build(self, left_shape: Any = None, right_shape: Any = None) -> None:
        self._check_width(self.units)
        self._add_network(self.channels)

    def call(self, left: Any, right: Any, training: bool | None = None) -> Any:
        return ops.reshape(ops.tanh(self._each_world(left, right, training)), (-1, self.units))
