"""The binary Tree-LSTM."""

from typing import Any

import keras
from keras import ops

from keras_entail.numeric.pair_layer import PairLayer, affine


@keras.saving.register_keras_serializable(package="keras_entail")
class TreeLSTMCell(PairLayer):
    """An LSTM with one forget gate for each child (Tai, Socher and Manning 2015).

        f_left, f_right, i, o, u = [h_left; h_right] kernel + bias
        c = sigmoid(f_left) c_left + sigmoid(f_right) c_right + sigmoid(i) tanh(u)
        h = sigmoid(o) tanh(c)

    It is a cell for `TreeComposition`, and suits long sentences. The state is `[h; c]`. A leaf of
    `units` columns is an `h`, with a `c` of zero.

    Args:
        units: The width of `h`.
        dropout: The rate at which the children's `h` is dropped in training.
        kernel_regularizer: Applied to `kernel`.

    Call arguments:
        left, right: `[nodes, 2 * units]`: the states of each node's two children.

    Returns:
        `[nodes, 2 * units]`.

    Example:

    >>> from keras_entail.layers import TreeComposition
    >>> layer = TreeComposition(8, TreeLSTMCell(8, dropout=0.1))  # or cell="lstm"
    >>> leaves, transitions = keras.ops.ones((1, 3, 8)), keras.ops.array([[0, 0, 1, 0, 1]])
    >>> tuple(layer(leaves, transitions).shape)
    (1, 8)
    """

    @property
    def state_size(self) -> int:
        return 2 * self.units

    def build(self, left_shape: Any = None, right_shape: Any = None) -> None:
        self.kernel = self._add_kernel("kernel", (2 * self.units, 5 * self.units))
        self.bias = self._add_bias("bias", 5 * self.units, _remembering)

    def call(self, left: Any, right: Any, training: bool | None = None) -> Any:
        (h_left, c_left), (h_right, c_right) = ops.split(left, 2, 1), ops.split(right, 2, 1)
        children = self._drop(ops.concatenate([h_left, h_right], axis=-1), training)
        *gates, update = ops.split(affine(children, self.kernel, self.bias), 5, axis=1)
        keep_left, keep_right, write, show = map(ops.sigmoid, gates)
        memory = keep_left * c_left + keep_right * c_right + write * ops.tanh(update)
        return ops.concatenate([show * ops.tanh(memory), memory], axis=-1)


def _remembering(shape: tuple[int], dtype: Any = None) -> Any:
    """Starts both forget gates mostly open."""
    return ops.cast(ops.arange(shape[0]) < shape[0] // 5 * 2, dtype)
