"""The child-sum Tree-LSTM."""

from typing import Any

import keras
from keras import ops

from keras_entail.numeric.cells.head_cell import GatedHeadCell


@keras.saving.register_keras_serializable(package="keras_entail")
class ChildSumLSTMCell(GatedHeadCell):
    """An LSTM with a forget gate for each of any number of children (Tai et al. 2015).

    It is the cell `"lstm"` of `ChildSumComposition` and `TopDownComposition`. For a node with the
    input x and the children k:

        i, o, u = x kernel + (sum h[k]) recurrent_kernel + bias
        f[k] = x gate_kernel + h[k] gate_recurrent_kernel + gate_bias
        c = sigmoid(i) tanh(u) + sum sigmoid(f[k]) c[k]
        h = sigmoid(o) tanh(c)

    The state is `[h; c]`. The layers call `prepare` once on all inputs, `message` on each edge,
    and the cell itself on the sum of a node's messages.

    Args:
        units: The width of `h`.
        dropout: The rate at which the summed `h` is dropped in training.
        kernel_regularizer: Applied to all four kernels.

    Call arguments:
        inputs: `[nodes, 3 * units]`: the first result of `prepare`.
        messages: `[nodes, 2 * units]`: the sum of each node's messages.

    Returns:
        `[nodes, 2 * units]`.

    Example:

    >>> from keras_entail.layers import ChildSumComposition
    >>> layer = ChildSumComposition(8, ChildSumLSTMCell(8, dropout=0.1))
    >>> tuple(layer(keras.ops.ones((1, 3, 5)), keras.ops.array([[2, 0, 2]])).shape)
    (1, 8)
    """

    @property
    def state_size(self) -> int:
        return 2 * self.units

    def build(self, inputs_shape: Any, messages_shape: Any = None) -> None:
        self._add_weights(inputs_shape[-1], blocks=3, gate_bias="ones")

    def message(self, states: Any, inputs: Any) -> Any:
        """Returns `[h; sigmoid(f) c]`, given the second result of `prepare` for each receiver."""
        output, memory = ops.split(ops.cast(states, self.compute_dtype), 2, axis=1)
        return ops.concatenate([output, self._gate(output, inputs) * memory], axis=1)

    def call(self, inputs: Any, messages: Any, training: bool | None = None) -> Any:
        outputs, kept = ops.split(messages, 2, axis=1)
        sums = inputs + ops.matmul(self._drop(outputs, training), self.recurrent_kernel)
        write, show, update = ops.split(sums, 3, axis=1)
        memory = kept + ops.sigmoid(write) * ops.tanh(update)
        return ops.concatenate([ops.sigmoid(show) * ops.tanh(memory), memory], axis=1)
