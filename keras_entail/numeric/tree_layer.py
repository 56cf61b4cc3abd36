"""What the layers that run a cell over a batch of trees have in common."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar

import keras
from keras import ops

from keras_entail.internals import freeze, sublayers
from keras_entail.numeric.cells import SumCell
from keras_entail.trees.backends import keras_internals, ops_for
from keras_entail.trees.rows import PADDING, Rows, is_ragged

Trees = TypeVar("Trees", bound=Rows)


@dataclasses.dataclass(frozen=True)
class Batch(Generic[Trees]):
    """A layer's two arguments, with all rows end to end and any padding at each row's end.

    Attributes:
        vectors: `[positions, features]`.
        starts: `[batch]`: where each row's vectors start.
        given: `[batch]`: how many it has; without a mask, its padding counts too.
        trees: The trees.
        vector_places: With a mask, where each of the caller's vectors has gone.
        tree_places: Likewise for each entry of the trees.
    """

    vectors: Any
    starts: Any
    given: Any
    trees: Trees
    vector_places: Any = None
    tree_places: Any = None


class TreeLayer(keras.layers.Layer):
    """A layer that is called on `[batch, (n), features]` vectors and integer trees."""

    _CELLS: ClassVar[Mapping[str, Callable[..., keras.layers.Layer]]]
    # The names of the two arguments, and the shape of the second.
    _VECTORS: ClassVar[str]
    _TREES: ClassVar[str]
    _TREES_SHAPE: ClassVar[str]

    def __init__(self, units: int, cell: Any, return_nodes: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not isinstance(units, int) or units < 1:
            raise ValueError(f"`units` must be a positive integer. Received: units={units!r}")
        if isinstance(cell, str) and cell in self._CELLS:
            cell = self._CELLS[cell](units, dtype=self.dtype_policy, name="cell")
        if not isinstance(cell, keras.layers.Layer):
            raise ValueError(
                f"`cell` must be a Keras layer or one of {list(self._CELLS)}. "
                f"Received: cell={cell!r}"
            )
        self.units = units
        self.cell = cell
        self.return_nodes = return_nodes
        self._freeze_cell()
        self.state_size = getattr(cell, "state_size", None) or units
        if not isinstance(self.state_size, int):
            raise ValueError(
                "The cell's `state_size` must be one integer; put several states side by side. "
                f"Received: {self.state_size!r}"
            )
        if self.state_size < units or getattr(cell, "output_size", units) != units:
            raise ValueError(
                f"The cell must be made for units={units}. Received a cell whose state has "
                f"{self.state_size} columns, {getattr(cell, 'output_size', units)} of them output."
            )

    def _freeze_cell(self) -> None:
        """Keras's `trainable=False` does not reach a layer that is added after `__init__`."""
        if not self.trainable:
            freeze(self.cell)

    def _build_cell(self, first: keras.KerasTensor, second: keras.KerasTensor) -> None:
        """Calls the cell once, since its weights cannot be made inside the loop."""
        state = self.cell(first, second)
        self._freeze_cell()
        if getattr(state, "shape", None) != (None, self.state_size):
            raise ValueError(
                f"The cell must return one state of shape [nodes, {self.state_size}]; a wider "
                f"state needs `state_size`. Received: {getattr(state, 'shape', state)}"
            )
        if any(layer.activity_regularizer for layer in sublayers(self.cell)):
            raise ValueError(
                "A cell runs inside a loop, which an `activity_regularizer` cannot leave. "
                f"Regularise its weights, or the output of `{type(self).__name__}`, instead."
            )

    def _note_layout(self, vectors: Any, trees: Any) -> bool:
        """Checks the two arguments against each other, and returns whether they are ragged."""
        ragged = is_ragged(vectors)
        if ragged != is_ragged(trees):
            raise ValueError(
                f"`{self._VECTORS}` and `{self._TREES}` must both be ragged or both be padded. "
                f"Received: only `{self._VECTORS if ragged else self._TREES}` ragged"
            )
        dtype = keras.backend.standardize_dtype(trees.dtype)
        if len(trees.shape) != 2 or "int" not in dtype:
            raise ValueError(
                f"`{self._TREES}` must be integers of shape {self._TREES_SHAPE}. "
                f"Received: dtype={dtype}, shape={trees.shape}"
            )
        if ragged:
            # XLA would compile anew for almost every ragged batch, so "auto" must not choose it.
            self.supports_jit = False
        return ragged

    @property
    def _state_dtype(self) -> str:
        """States travel in 32 bits at least: in bfloat16, a sum of ones would stop at 256."""
        return "float64" if self.compute_dtype == "float64" else "float32"

    def _update(self, first: Any, second: Any) -> Any:
        # `__call__` would cast a sum's terms to 16 bits.
        cell = self.cell.call if type(self.cell) is SumCell else self.cell
        return ops.cast(cell(first, second), self._state_dtype)

    def _batch(
        self, vectors: Any, trees: Any, mask: Any, features: int, kind: type[Trees]
    ) -> Batch[Trees]:
        """Lays all rows end to end, and moves the padding that a `mask` shows to each row's end."""
        tree_ops, ragged = ops_for(trees), self._note_layout(vectors, trees)
        if vectors.shape[-1] not in (None, features):
            raise ValueError(
                f"The layer was built for `{self._VECTORS}` of {features} features. "
                f"Received: shape={vectors.shape}"
            )
        flat = tree_ops.reshape(vectors.values if ragged else vectors, [-1, features])
        flat, rows = ops.cast(flat, self._state_dtype), kind.of(trees)
        if ragged:
            splits = tree_ops.ints(vectors.row_splits)
        else:
            splits = tree_ops.arange(tree_ops.size(vectors) + 1) * tree_ops.size(vectors, 1)
        if ragged or mask is None:
            return Batch(flat, splits[:-1], splits[1:] - splits[:-1], rows)
        present = Rows.of(mask)
        places = present.packed_places(present.values)
        tree_places = rows.packed_places(tree_ops.ints(rows.values != PADDING))
        values = tree_ops.take(rows.values, tree_ops.invert(tree_places))
        return Batch(
            tree_ops.take(flat, tree_ops.invert(places)),
            splits[:-1],
            present.row_sums(present.values),
            kind(values, rows.splits, rows.width),
            places,
            tree_places,
        )

    def _outputs(self, states: Any, trees: Any, batch: Batch[Any]) -> Any:
        """Gives the states of all positions, or of all roots, the layout of `trees`."""
        rows = batch.trees
        if self.state_size > self.units:
            states = states[:, : self.units]
        states = ops.cast(states, self.compute_dtype)
        if self.return_nodes and not rows.padded:
            return trees.with_values(rows.ops.reshape(states, [rows.size, self.units]))
        if not self.return_nodes:
            size = rows.batch if trees.shape[0] is None else trees.shape[0]
            return rows.ops.reshape(states, [size, self.units])
        present = rows.values != PADDING
        if (places := self._places_of_nodes(batch)) is not None:
            states, present = rows.ops.take(states, places), rows.ops.take(present, places)
        sizes = zip([rows.batch, rows.width], trees.shape, strict=True)
        shape = [size if known is None else known for size, known in sizes]
        states = rows.ops.reshape(states, [*shape, self.units])
        # Keras shows `compute_mask` the first argument alone, and keeps a mask set here.
        keras_internals.set_keras_mask(states, rows.ops.reshape(present, shape))
        return states

    def _places_of_nodes(self, batch: Batch[Any]) -> Any:
        """Where the state for each position of the output was computed; None for the same place."""
        return batch.tree_places

    def _output_spec(self, vectors: Any, trees: Any) -> keras.KerasTensor:
        ragged = self._note_layout(vectors, trees)
        if not self.return_nodes:
            return keras.KerasTensor((vectors.shape[0], self.units), self.compute_dtype)
        nodes = keras.KerasTensor((*trees.shape, self.units), self.compute_dtype, ragged=ragged)
        if not ragged:
            keras_internals.set_keras_mask(nodes, ops.not_equal(trees, PADDING))
        return nodes

    def compute_mask(self, inputs: Any, mask: Any = None) -> None:
        """Drops the mask of the vectors: `call` sets the nodes' own."""

    def get_config(self) -> dict[str, Any]:
        cell = keras.saving.serialize_keras_object(self.cell)
        return {**super().get_config(), "units": self.units, "cell": cell}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{**config, "cell": keras.saving.deserialize_keras_object(config["cell"])})


def nan_unless(valid: Any, states: Any) -> Any:
    """Marks the rows that XLA, which drops assertions, could not refuse."""
    nan = ops.convert_to_tensor(float("nan"), keras.backend.standardize_dtype(states.dtype))
    return ops.where(valid[:, None], states, nan)
