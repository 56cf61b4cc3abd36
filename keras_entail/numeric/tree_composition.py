"""Recursive composition over a batch of binary trees."""

from typing import Any

import keras
from keras import ops

from keras_entail.numeric.cells import CELLS, TreeRNNCell
from keras_entail.numeric.tree_layer import Batch, TreeLayer, nan_unless
from keras_entail.trees import levels
from keras_entail.trees.forest import MALFORMED, Forest
from keras_entail.trees.schedule import Schedule, plan
from keras_entail.trees.steps import compose_in_steps


@keras.saving.register_keras_serializable(package="keras_entail")
class TreeComposition(TreeLayer):
    """Composes word vectors bottom-up over binary trees (Bowman, Potts and Manning 2015).

        node = cell(left child, right child)

    All trees of a batch are composed together, with one call of the cell for
    each level. Under XLA and JAX there is one call for each word of the padded width.

    Args:
        units: The width of the leaves and of the output.
        cell: `"sum"`, `"rnn"`, `"rntn"`, `"lstm"`, `"gated"`, `"worlds"`, or a layer
            that is called as `cell(left, right)` on `[nodes, state]` and treats each
            row on its own. If its state is wider than `units` it declares `state_size`:
            leaves are padded with zeros, and the first `units` columns are the output.
        return_nodes: Whether to return every node rather than the root.

    Call arguments:
        leaves: Float `[batch, (words), units]`, or whole states of `state_size` columns.
        transitions: Integer `[batch, (2 * words - 1)]`: each tree in post-order, 0 for
            a word and 1 for a join. Both arguments are ragged (on TensorFlow), or both are
            padded: `transitions` with -1 at the end. If `leaves` has a Keras mask, its masked
            places are left out, and either may be padded on any side.
        schedule: Optional, for ragged inputs: `trees.make_schedule(transitions)`.

    Returns:
        `[batch, units]`; with `return_nodes`, `[batch, (2 * words - 1), units]` in
        post-order, either ragged, or padded with zeros and masked.

    Raises:
        tf.errors.InvalidArgumentError: Naming the first row that is not a tree over its
            words; on JAX and PyTorch, a `ValueError`. XLA drops assertions, so there such a row's
            output is NaN.

    Example:

    >>> leaves = keras.ops.array([[[1.0], [2.0], [4.0]], [[8.0], [0.0], [0.0]]])
    >>> transitions = keras.ops.array([[0, 0, 1, 0, 1], [0, -1, -1, -1, -1]])
    >>> roots = TreeComposition(units=1, cell="sum")(leaves, transitions)
    >>> keras.ops.convert_to_numpy(roots).tolist()
    [[7.0], [8.0]]
    """

    _CELLS = CELLS
    _VECTORS, _TREES, _TREES_SHAPE = "leaves", "transitions", "[batch, 2 * words - 1]"

    def __init__(
        self,
        units: int,
        cell: str | keras.layers.Layer = "rnn",
        return_nodes: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(units, cell, return_nodes, **kwargs)

    def build(self, leaves_shape: Any, transitions_shape: Any = None) -> None:
        if len(leaves_shape) != 3 or leaves_shape[-1] not in (self.units, self.state_size):
            raise ValueError(
                f"`leaves` must have the shape [batch, words, {self.units}]; project them with "
                f"a Dense layer if need be. Received: leaves.shape={leaves_shape}"
            )
        self._leaf_size = leaves_shape[-1]
        child = keras.KerasTensor((None, self.state_size), self.compute_dtype)
        self._build_cell(child, child)

    def call(
        self,
        leaves: Any,
        transitions: Any,
        schedule: Any = None,
        training: bool | None = None,
        leaves_mask: Any = None,
    ) -> Any:
        batch = self._batch(leaves, transitions, leaves_mask, self._leaf_size, Forest)
        if batch.trees.ops.is_compiling():
            states = self._in_steps(batch)
        else:
            states = self._by_levels(batch, schedule)
        return self._outputs(states, transitions, batch)

    def _as_states(self, leaves: Any) -> Any:
        extra = self.state_size - self._leaf_size
        return ops.pad(leaves, [(0, 0), (0, extra)]) if extra else leaves

    def _compose(self, children: Any) -> Any:
        both = ops.reshape(children, (-1, 2 * self.state_size))
        if type(self.cell) is TreeRNNCell:  # splitting and joining would be a fifth of its time
            return self._update(both, None)
        return self._update(*ops.split(both, 2, axis=1))

    def _by_levels(self, batch: Batch[Forest], schedule: Any) -> Any:
        leaves, given, forest, tree_ops = batch.vectors, batch.given, batch.trees, batch.trees.ops
        if schedule is not None and not forest.padded:
            schedule = Schedule(*schedule)
            faults = tree_ops.ints(~forest.fits(schedule.words, given))
        else:
            faults = forest.faults(given)
            schedule = plan(forest, faults)
        leaves = tree_ops.checked(faults, [MALFORMED], leaves)
        if forest.padded:
            words = forest.spread(batch.starts) + forest.running_sums(forest.shifts) - 1
            leaves = tree_ops.take(leaves, tree_ops.partition(words, forest.shifts)[1])
        leaves = self._as_states(leaves)

        if not self.return_nodes:
            return levels.compose_roots(self._compose, leaves, schedule)
        states = levels.compose_nodes(self._compose, leaves, schedule)
        if not forest.padded:
            return states
        nodes = tree_ops.partition(forest.positions, forest.shifts + forest.reduces)[1]
        return tree_ops.segment_sum(states[:, : self.units], nodes, forest.size)

    def _in_steps(self, batch: Batch[Forest]) -> Any:
        forest, tree_ops, faults = batch.trees, batch.trees.ops, batch.trees.faults(batch.given)
        valid = tree_ops.checked(faults, [MALFORMED], faults == 0)
        leaves = self._as_states(batch.vectors)
        states = compose_in_steps(self._compose, self.cell, leaves, batch.starts, forest, valid)
        if self.return_nodes:
            return nan_unless(forest.spread(valid), states)
        roots = tree_ops.where(valid, forest.splits[:-1] + 2 * forest.words - 1, 0)
        return nan_unless(valid, tree_ops.take(tree_ops.pad(states, 1, 0), roots))

    def compute_output_spec(
        self, leaves: Any, transitions: Any, *args: Any, **kwargs: Any
    ) -> keras.KerasTensor:
        return self._output_spec(leaves, transitions)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "return_nodes": self.return_nodes}
