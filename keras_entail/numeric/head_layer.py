"""What `ChildSumComposition` and `TopDownComposition` have in common."""

from typing import Any, ClassVar

import keras
from keras import ops

from keras_entail.numeric.cells import HEAD_CELLS, SumCell
from keras_entail.numeric.tree_layer import Batch, TreeLayer, nan_unless
from keras_entail.trees.heads import PROBLEMS, Heads
from keras_entail.trees.levels import HeadCell, along_heads
from keras_entail.trees.steps import along_heads_in_steps


class HeadLayer(TreeLayer):
    """Passes states along the edges of trees that are given by their heads."""

    _CELLS = HEAD_CELLS
    _VECTORS, _TREES, _TREES_SHAPE = "nodes", "heads", "[batch, nodes]"
    _UPWARD: ClassVar[bool]

    def build(self, nodes_shape: Any, heads_shape: Any = None) -> None:
        features = self._features = nodes_shape[-1]
        if len(nodes_shape) != 3 or features is None:
            raise ValueError(
                "`nodes` must have the shape [batch, nodes, features]. "
                f"Received: nodes.shape={nodes_shape}"
            )
        if isinstance(self.cell, SumCell) and features != self.units:
            raise ValueError(
                f'For the cell "sum", `nodes` must have {self.units} features; project them with '
                f"a Dense layer if need be. Received: nodes.shape={nodes_shape}"
            )
        cell = self._functions()
        inputs = keras.KerasTensor((None, features), self.compute_dtype)
        messages = keras.KerasTensor((None, cell.message_size), self.compute_dtype)
        if hasattr(self.cell, "prepare") and not self.cell.built:
            self.cell.build(inputs.shape, messages.shape)
        self._build_cell(cell.prepare(inputs)[0], messages)

    def _functions(self) -> HeadCell:
        """Returns the cell, with defaults for the methods that it need not have."""
        cell, send = self.cell, getattr(self.cell, "message", None)

        def prepare(inputs: Any) -> tuple[Any, Any]:
            if type(cell) is not SumCell:
                inputs = ops.cast(inputs, self.compute_dtype)
            own, gates = cell.prepare(inputs) if hasattr(cell, "prepare") else (inputs, inputs)
            return own, gates if send else None

        def message(states: Any, *gates: Any) -> Any:
            if send is None:
                return states
            return ops.cast(send(ops.cast(states, self.compute_dtype), *gates), self._state_dtype)

        sizes = self.state_size, getattr(cell, "message_size", self.state_size)
        return HeadCell(cell, prepare, message, self._update, *sizes)

    def call(
        self, nodes: Any, heads: Any, training: bool | None = None, nodes_mask: Any = None
    ) -> Any:
        batch = self._batch(nodes, heads, nodes_mask, self._features, Heads)
        trees = batch.trees
        run = self._in_steps if trees.ops.is_compiling() else self._by_levels
        states = run(batch.vectors, batch.starts, trees, trees.faults(batch.given))
        return self._outputs(states, heads, batch)

    def _places_of_nodes(self, batch: Batch[Any]) -> Any:
        """A node's state stands where its input did, which needs the two to be equally wide."""
        if batch.vector_places is None:
            return None
        return batch.trees.ops.row_by_row(batch.vector_places, batch.tree_places)[0]

    def _by_levels(self, inputs: Any, starts: Any, trees: Heads, faults: Any) -> Any:
        tree_ops = trees.ops
        kept = tree_ops.checked(faults, PROBLEMS, trees.positions)
        parents = trees.parents
        if trees.padded:
            present = tree_ops.ints(trees.present)
            kept = tree_ops.partition(kept, present)[1]
            inputs = tree_ops.take(inputs, tree_ops.take(trees.spread(starts) + trees.places, kept))
            parents = tree_ops.take(tree_ops.cumsum(present) - 1, tree_ops.take(parents, kept))
        depths = tree_ops.take(trees.depths(), kept)
        states, ranks = along_heads(self._functions(), inputs, parents, depths, upward=self._UPWARD)
        if self.return_nodes:
            states = tree_ops.take(states[:, : self.units], ranks)
            return tree_ops.segment_sum(states, kept, trees.size) if trees.padded else states
        below = tree_ops.ints(depths > 0)
        roots, rows = (
            tree_ops.partition(values, below)[0]
            for values in (ranks, tree_ops.take(trees.rows, kept))
        )
        return tree_ops.segment_sum(tree_ops.take(states, roots), rows, trees.batch)

    def _in_steps(self, inputs: Any, starts: Any, trees: Heads, faults: Any) -> Any:
        tree_ops = trees.ops
        valid = tree_ops.checked(faults, PROBLEMS, faults == 0)
        used = trees.spread(valid) & trees.present
        sources = tree_ops.where(used, trees.spread(starts) + trees.places + 1, 0)
        inputs = tree_ops.take(tree_ops.pad(inputs, 1, 0), sources)
        states = along_heads_in_steps(self._functions(), inputs, trees, used, upward=self._UPWARD)
        wanted = tree_ops.where(used, trees.positions + 1, 0)
        if self.return_nodes:
            valid = trees.spread(valid)
        else:
            wanted = trees.row_sums(wanted * tree_ops.ints(trees.values == 0))
        return nan_unless(valid, tree_ops.take(tree_ops.pad(states, 1, 0), wanted))

    def compute_output_spec(
        self, nodes: Any, heads: Any, *args: Any, **kwargs: Any
    ) -> keras.KerasTensor:
        return self._output_spec(nodes, heads)
