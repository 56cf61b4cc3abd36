"""Composition from the root down, over trees with any number of children."""

from typing import Any

import keras

from keras_entail.numeric.head_layer import HeadLayer


@keras.saving.register_keras_serializable(package="keras_entail")
class TopDownComposition(HeadLayer):
    """Makes each node of a tree from its own input and its parent's state.

        state[node] = cell(input[node], state[parent])

    The state above a root is zeros. With `"lstm"` or `"gru"`, each node is thus the end of an
    ordinary recurrent network that has read the path from the root to it. Fed the nodes of
    `ChildSumComposition`, it makes a bidirectional model, in which each node has seen the whole
    tree.

    Args:
        units: The width of the output.
        cell: `"lstm"`, `"gru"`, `"sum"` (a node's input plus its parent's state), or a layer that
            is called as `cell(inputs, parent)` on `[nodes, features]` and `[nodes, state]`. Any
            cell of `ChildSumComposition` will do: the parent takes the place of an only child.

    Call arguments:
        nodes: Float `[batch, (nodes), features]`. For `"sum"`, `features` is `units`.
        heads: Integer `[batch, (nodes)]`: the number of each node's parent, counted from 1, and 0
            for the root. Both arguments are ragged (on TensorFlow), or both are padded: `heads`
            with -1 at the end. If `nodes` has a Keras mask, its masked places are left out, and
            either may be padded on any side.

    Returns:
        `[batch, (nodes), units]` in the order of the input, either ragged, or padded with zeros
        and masked.

    Raises:
        tf.errors.InvalidArgumentError: Naming the first row that has a cycle, two roots or a head
            out of range; on JAX and PyTorch, a `ValueError`. XLA drops assertions, so there such
            a row's output is NaN.

    Example:

    >>> nodes = keras.ops.array([[[1.0], [2.0], [4.0]], [[8.0], [0.0], [0.0]]])
    >>> heads = keras.ops.array([[2, 0, 2], [0, -1, -1]])
    >>> states = TopDownComposition(1, cell="sum")(nodes, heads)
    >>> keras.ops.convert_to_numpy(states)[..., 0].tolist()
    [[3.0, 2.0, 6.0], [8.0, 0.0, 0.0]]
    """

    _UPWARD = False

    def __init__(self, units: int, cell: str | keras.layers.Layer = "lstm", **kwargs: Any) -> None:
        super().__init__(units, cell, return_nodes=True, **kwargs)
