"""Composition over possible worlds."""

from typing import Any

import keras
from keras import ops

from keras_entail.numeric.worlds_layer import WorldsLayer


@keras.saving.register_keras_serializable(package="keras_entail")
class WorldsCell(WorldsLayer):
    """Makes a node's meaning in each world from its children's meanings in that world.

    It is a cell for `TreeComposition`, made for learning logic. A node is `units / channels`
    worlds, and all of them share one network:

        node[w] = tanh(relu([left[w]; right[w]] hidden_kernel + hidden_bias) kernel + bias)

    No truth table is built in. Compare two roots with `WorldsComparison`.

    Args:
        units: The width of a node; a multiple of `channels`.
        channels: The numbers that a node has in each world.
        hidden_units: The width of the shared network.
        dropout: The rate at which its hidden features are dropped in training.
        kernel_regularizer: Applied to both kernels.

    Call arguments:
        left, right: `[nodes, units]`: the states of each node's two children.

    Returns:
        `[nodes, units]`.

    Example:

    >>> from keras_entail.layers import TreeComposition
    >>> layer = TreeComposition(8, WorldsCell(8, channels=2))  # or cell="worlds"
    >>> leaves, transitions = keras.ops.ones((1, 3, 8)), keras.ops.array([[0, 0, 1, 0, 1]])
    >>> tuple(layer(leaves, transitions).shape)
    (1, 8)
    """

    def build(self, left_shape: Any = None, right_shape: Any = None) -> None:
        self._check_width(self.units)
        self._add_network(self.channels)

    def call(self, left: Any, right: Any, training: bool | None = None) -> Any:
        return ops.reshape(ops.tanh(self._each_world(left, right, training)), (-1, self.units))
