"""The recursive neural tensor network."""

from typing import Any

import keras
from keras import ops

from keras_entail.numeric.cells.rnn import TreeRNNCell
from keras_entail.numeric.pair_layer import bilinear


@keras.saving.register_keras_serializable(package="keras_entail")
class TreeRNTNCell(TreeRNNCell):
    """A cell for `TreeComposition` in which each child can change the effect of the other.

        h[i] = left' tensor[:, i, :] right
        node = tanh([left; right] kernel + bias) + tanh(h)

    These are the two separate terms of Bowman, Potts and Manning (2015).

    Args:
        units: The width of a node. The tensor has `units ** 3` weights.
        dropout: The rate at which the children's features are dropped in training.
        kernel_regularizer: Applied to `kernel` and `tensor`.

    Call arguments:
        left, right: `[nodes, units]`: the states of each node's two children.

    Returns:
        `[nodes, units]`.

    Example:

    >>> from keras_entail.layers import TreeComposition
    >>> layer = TreeComposition(8, TreeRNTNCell(8, kernel_regularizer="l2"))  # or cell="rntn"
    >>> leaves, transitions = keras.ops.ones((1, 3, 8)), keras.ops.array([[0, 0, 1, 0, 1]])
    >>> tuple(layer(leaves, transitions).shape)
    (1, 8)
    """

    def build(self, left_shape: Any = None, right_shape: Any = None) -> None:
        super().build(left_shape, right_shape)
        small = keras.initializers.RandomNormal(stddev=0.5 / self.units)
        self.tensor = self._add_kernel("tensor", (self.units,) * 3, small)

    def call(self, left: Any, right: Any, training: bool | None = None) -> Any:
        left, right = self._drop(left, training), self._drop(right, training)
        return super().call(left, right) + ops.tanh(bilinear(left, self.tensor, right))
