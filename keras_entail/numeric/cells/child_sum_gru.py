"""The child-sum Tree-GRU."""

from typing import Any

import keras
from keras import ops

from keras_entail.numeric.cells.head_cell import GatedHeadCell


@keras.saving.register_keras_serializable(package="keras_entail")
class ChildSumGRUCell(GatedHeadCell):
    """A GRU with a reset gate for each of any number of children.

    It is the cell `"gru"` of `ChildSumComposition` and `TopDownComposition`. For a node with the
    input x and the children k, and with `recurrent_kernel` being `[U_z, U_u]`:

        x_z, x_u = x kernel + bias
        r[k] = sigmoid(x gate_kernel + h[k] gate_recurrent_kernel + gate_bias)
        z = sigmoid(x_z + (sum h[k]) U_z)
        h = z (sum h[k]) + (1 - z) tanh(x_u + (sum r[k] h[k]) U_u)

    The layers call `prepare` once on all inputs, `message` on each edge, and the cell itself on
    the sum of a node's messages.

    Args:
        units: The width of `h`.
        dropout: The rate at which the inputs of `recurrent_kernel` are dropped in training.
        kernel_regularizer: Applied to all four kernels.

    Call arguments:
        inputs: `[nodes, 2 * units]`: the first result of `prepare`.
        messages: `[nodes, 2 * units]`: the sum of each node's messages.

    Returns:
        `[nodes, units]`.

    Example:

    >>> from keras_entail.layers import TopDownComposition
    >>> layer = TopDownComposition(8, ChildSumGRUCell(8, kernel_regularizer="l2"))
    >>> tuple(layer(keras.ops.ones((1, 3, 5)), keras.ops.array([[2, 0, 2]])).shape)
    (1, 3, 8)
    """

    def build(self, inputs_shape: Any, messages_shape: Any = None) -> None:
        self._add_weights(inputs_shape[-1], blocks=2, gate_bias="zeros")

    def message(self, states: Any, inputs: Any) -> Any:
        """Returns `[h; r h]`, given the second result of `prepare` for each receiver."""
        states = ops.cast(states, self.compute_dtype)
        return ops.concatenate([states, self._gate(states, inputs) * states], axis=1)

    def call(self, inputs: Any, messages: Any, training: bool | None = None) -> Any:
        keep, update = (
            own + ops.matmul(heard, kernel)
            for own, heard, kernel in zip(
                ops.split(inputs, 2, axis=1),
                ops.split(self._drop(messages, training), 2, axis=1),
                ops.split(ops.convert_to_tensor(self.recurrent_kernel), 2, axis=1),
                strict=True,
            )
        )
        keep = ops.sigmoid(keep)
        return keep * messages[:, : self.units] + (1 - keep) * ops.tanh(update)
