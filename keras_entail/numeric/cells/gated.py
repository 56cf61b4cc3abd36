"""A gated cell with layer normalisation."""

from typing import Any

import keras
from keras import ops

from keras_entail.numeric.pair_layer import PairLayer, affine


@keras.saving.register_keras_serializable(package="keras_entail")
class GatedCell(PairLayer):
    """A cell for `TreeComposition` that mixes the children and a candidate by learned gates.

        a, b, c, candidate = relu([left; right] hidden_kernel + hidden_bias) kernel + bias
        node = layer_norm(sigmoid(a) left + sigmoid(b) right + sigmoid(c) candidate)

    Args:
        units: The width of a node. The hidden layer has twice as many.
        dropout: The rate at which hidden features are dropped in training.
        kernel_regularizer: Applied to both kernels.

    Call arguments:
        left, right: `[nodes, units]`: the states of each node's two children.

    Returns:
        `[nodes, units]`.

    Example:

    >>> from keras_entail.layers import TreeComposition
    >>> layer = TreeComposition(8, GatedCell(8, dropout=0.1))  # or cell="gated"
    >>> leaves, transitions = keras.ops.ones((1, 3, 8)), keras.ops.array([[0, 0, 1, 0, 1]])
    >>> tuple(layer(leaves, transitions).shape)
    (1, 8)
    """

    def build(self, left_shape: Any = None, right_shape: Any = None) -> None:
        units = self.units
        self.hidden_kernel = self._add_kernel("hidden_kernel", (2 * units, 2 * units))
        self.hidden_bias = self._add_bias("hidden_bias", 2 * units)
        self.kernel = self._add_kernel("kernel", (2 * units, 4 * units))
        self.bias = self._add_bias("bias", 4 * units)
        self.norm = keras.layers.LayerNormalization(
            dtype=self.dtype_policy, trainable=self.trainable, name="norm"
        )
        self.norm.build((None, units))

    def call(self, left: Any, right: Any, training: bool | None = None) -> Any:
        children = ops.concatenate([left, right], axis=-1)
        hidden = ops.relu(affine(children, self.hidden_kernel, self.hidden_bias))
        outputs = affine(self._drop(hidden, training), self.kernel, self.bias)
        *gates, candidate = ops.split(outputs, 4, axis=1)
        keep_left, keep_right, write = map(ops.sigmoid, gates)
        return self.norm(keep_left * left + keep_right * right + write * candidate)
