"""Bottom-up composition over trees with any number of children."""

from typing import Any

import keras

from keras_entail.numeric.head_layer import HeadLayer


@keras.saving.register_keras_serializable(package="keras_entail")
class ChildSumComposition(HeadLayer):
    """Composes trees of any shape from the leaves up (Tai, Socher and Manning 2015).

    Every node has an input, as the words of a dependency tree do:

        state[node] = cell(input[node], sum of state[child] over its children)

    All trees of a batch are composed together, with one call of the cell for each level.
    Under XLA and JAX there is one call for each node of the padded width.

    Args:
        units: The width of the output.
        cell: `"lstm"`, `"gru"`, `"sum"` (a node's input plus its children's states), or a layer
            that is called as `cell(inputs, children)` on `[nodes, features]` and
            `[nodes, state]`, and treats each row on its own. A leaf's `children` are zeros. If
            the state is wider than `units`, the cell declares `state_size`, and the first `units`
            columns are the output. To gate each child before the sum, it also defines
            `message(states, inputs)`, as `ChildSumLSTMCell` does.
        return_nodes: Whether to return every node rather than the root.

    Call arguments:
        nodes: Float `[batch, (nodes), features]`. For `"sum"`, `features` is `units`.
        heads: Integer `[batch, (nodes)]`, as in CoNLL-U: the number of each node's parent,
            counted from 1, and 0 for the root. Both arguments are ragged (on TensorFlow), or
            both are padded: `heads` with -1 at the end. If `nodes` has a Keras mask, its masked
            places are left out, and either may be padded on any side.

    Returns:
        `[batch, units]`, with zeros for a row that has no nodes. With `return_nodes`,
        `[batch, (nodes), units]` in the order of the input, either ragged, or padded with zeros
        and masked.

    Raises:
        tf.errors.InvalidArgumentError: Naming the first row that has a cycle, two roots or a head
            out of range; on JAX and PyTorch, a `ValueError`. XLA drops assertions, so there such
            a row's output is NaN.

    Example:

    >>> nodes = keras.ops.array([[[1.0], [2.0], [4.0]], [[8.0], [0.0], [0.0]]])
    >>> heads = keras.ops.array([[2, 0, 2], [0, -1, -1]])
    >>> states = ChildSumComposition(1, cell="sum", return_nodes=True)(nodes, heads)
    >>> keras.ops.convert_to_numpy(states)[..., 0].tolist()
    [[1.0, 7.0, 4.0], [8.0, 0.0, 0.0]]
    >>> tuple(ChildSumComposition(16, cell="lstm")(nodes, heads).shape)
    (2, 16)
    """

    _UPWARD = True

    def __init__(
        self,
        units: int,
        cell: str | keras.layers.Layer = "lstm",
        return_nodes: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(units, cell, return_nodes, **kwargs)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "return_nodes": self.return_nodes}
