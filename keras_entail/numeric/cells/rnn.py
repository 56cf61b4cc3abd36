"""The plain recursive network."""

from typing import Any

import keras
from keras import ops

from keras_entail.numeric.pair_layer import PairLayer, affine


@keras.saving.register_keras_serializable(package="keras_entail")
class TreeRNNCell(PairLayer):
    """The plain recursive cell of `TreeComposition` (Bowman, Potts and Manning 2015).

        node = tanh([left; right] kernel + bias)

    The kernel starts as noise plus half of `[I; I]`, so that an untrained node is
    near the mean of its children and gradients reach the words of a deep tree.

    Args:
        units: The width of a node.
        dropout: The rate at which the children's features are dropped in training.
        kernel_regularizer: Applied to `kernel`.

    Call arguments:
        left, right: `[nodes, units]`: the states of each node's two children. With None for
            `right`, `left` has both side by side.

    Returns:
        `[nodes, units]`.

    Example:

    >>> from keras_entail.layers import TreeComposition
    >>> layer = TreeComposition(8, TreeRNNCell(8, dropout=0.1))  # or cell="rnn"
    >>> leaves, transitions = keras.ops.ones((1, 3, 8)), keras.ops.array([[0, 0, 1, 0, 1]])
    >>> tuple(layer(leaves, transitions).shape)
    (1, 8)
    """

    def build(self, left_shape: Any = None, right_shape: Any = None) -> None:
        self.kernel = self._add_kernel("kernel", (2 * self.units, self.units), _near_mean)
        self.bias = self._add_bias("bias", self.units)

    def call(self, left: Any, right: Any, training: bool | None = None) -> Any:
        children = left if right is None else ops.concatenate([left, right], axis=-1)
        return ops.tanh(affine(self._drop(children, training), self.kernel, self.bias))


def _near_mean(shape: tuple[int, int], dtype: Any = None) -> Any:
    identity = ops.eye(shape[1], dtype=dtype)
    noise = keras.initializers.GlorotUniform()(shape, dtype=dtype)
    return (ops.concatenate([identity, identity], axis=0) + noise) / 2
