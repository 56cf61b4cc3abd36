"""Recursive composition over a batch of binary trees."""

from typing import Any

import keras
import tensorflow as tf

from keras_entail.layers.cells import CELLS, TreeRNNCell
from keras_entail.trees import levels
from keras_entail.trees.forest import PADDING, Forest, is_compiling, require
from keras_entail.trees.schedule import MALFORMED, Schedule, plan
from keras_entail.trees.steps import compose_in_steps


@keras.saving.register_keras_serializable(package="keras_entail")
class TreeComposition(keras.layers.Layer):
    """Composes word vectors bottom-up over binary trees (Bowman, Potts and Manning 2015).

        node = cell(left child, right child)

    All trees of a batch are composed together, with one call of the cell for
    each level. Under XLA there is one call for each word of the padded width.

    Args:
        units: The width of the leaves and of the output.
        cell: `"sum"`, `"rnn"`, `"rntn"`, `"lstm"`, `"gated"`, `"worlds"`, or a layer
            that is called as `cell(left, right)` on `[nodes, state]` and treats each
            row on its own. If its state is wider than `units` it declares `state_size`:
            leaves are padded with zeros, and the first `units` columns are the output.
        return_nodes: Whether to return every node rather than the root.

    Call arguments:
        leaves: Float `[batch, (words), units]`.
        transitions: Integer `[batch, (2 * words - 1)]`: each tree in post-order, 0 for
            a word and 1 for a join. Both arguments are ragged, or both are padded:
            `transitions` with -1, which alone decides the lengths.
        schedule: Optional, for ragged inputs: `trees.make_schedule(transitions)`.

    Returns:
        `[batch, units]`; with `return_nodes`, `[batch, (2 * words - 1), units]` in
        post-order, either ragged, or padded with zeros and masked.

    Raises:
        tf.errors.InvalidArgumentError: Naming the first row that is not a tree over its
            words. XLA drops assertions, so there such a row's output is NaN.

    Example:

    >>> leaves = tf.constant([[[1.0], [2.0], [4.0]], [[8.0], [0.0], [0.0]]])
    >>> transitions = tf.constant([[0, 0, 1, 0, 1], [0, -1, -1, -1, -1]])
    >>> TreeComposition(units=1, cell="sum")(leaves, transitions).numpy().tolist()
    [[7.0], [8.0]]
    """

    def __init__(
        self,
        units: int,
        cell: str | keras.layers.Layer = "rnn",
        return_nodes: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not isinstance(units, int) or units < 1:
            raise ValueError(f"`units` must be a positive integer. Received: units={units!r}")
        if isinstance(cell, str) and cell in CELLS:
            cell = CELLS[cell](units, dtype=self.dtype_policy, name="cell")
        if not isinstance(cell, keras.layers.Layer):
            raise ValueError(
                f"`cell` must be a Keras layer or one of {list(CELLS)}. Received: cell={cell!r}"
            )
        self.units = units
        self.cell = cell
        self.return_nodes = return_nodes
        self.state_size = getattr(cell, "state_size", None) or units
        if self.state_size < units or getattr(cell, "output_size", units) != units:
            raise ValueError(
                f"The cell must be made for units={units}. Received a cell whose state has "
                f"{self.state_size} columns, {getattr(cell, 'output_size', units)} of them output."
            )

    def build(self, leaves_shape: Any, transitions_shape: Any = None) -> None:
        if len(leaves_shape) != 3 or leaves_shape[-1] != self.units:
            raise ValueError(
                f"`leaves` must have the shape [batch, words, {self.units}]; project them with "
                f"a Dense layer if need be. Received: leaves.shape={leaves_shape}"
            )
        # A cell's weights cannot be made inside the loop.
        child = keras.KerasTensor((None, self.state_size), self.compute_dtype)
        parent = self.cell(child, child)
        if getattr(parent, "shape", None) != child.shape:
            raise ValueError(
                f"The cell must return [nodes, {self.state_size}], like each child; a wider "
                f"state needs `state_size`. Received: {getattr(parent, 'shape', parent)}"
            )
        if any(layer.activity_regularizer for layer in self.cell._flatten_layers()):
            raise ValueError(
                "A cell runs inside a loop, which an `activity_regularizer` cannot leave. "
                "Regularise its weights, or the output of `TreeComposition`, instead."
            )

    def call(
        self, leaves: Any, transitions: Any, schedule: Any = None, training: bool | None = None
    ) -> Any:
        ragged = self._note_layout(leaves, transitions)
        if ragged:
            flat, splits = leaves.values, tf.cast(leaves.row_splits, tf.int32)
        else:
            batch, width, _ = tf.unstack(tf.shape(leaves), 3)
            flat, splits = tf.reshape(leaves, [-1, self.units]), tf.range(batch + 1) * width
        flat = tf.cast(tf.ensure_shape(flat, [None, self.units]), self.compute_dtype)
        if self.state_size > self.units:
            flat = tf.pad(flat, [[0, 0], [0, self.state_size - self.units]])

        forest = Forest.of(transitions)
        if is_compiling():
            states = self._in_steps(flat, splits, forest)
        else:
            states = self._by_levels(flat, splits, forest, schedule, bool(training))
        if self.state_size > self.units:
            states = states[:, : self.units]
        if not self.return_nodes:
            return tf.ensure_shape(states, [transitions.shape[0], self.units])
        if ragged:
            return transitions.with_values(states)
        states = tf.reshape(states, [*tf.unstack(tf.shape(transitions), 2), self.units])
        states.set_shape([*transitions.shape, self.units])
        # Keras shows `compute_mask` the first argument alone, and keeps a mask that is set here.
        states._keras_mask = transitions != PADDING
        return states

    def _compose(self, children: tf.Tensor) -> tf.Tensor:
        left, right = tf.split(tf.reshape(children, [-1, 2 * self.state_size]), 2, axis=1)
        return tf.cast(self.cell(left, right), children.dtype)

    def _by_levels(
        self, leaves: tf.Tensor, splits: tf.Tensor, forest: Forest, schedule: Any, training: bool
    ) -> tf.Tensor:
        given = splits[1:] - splits[:-1]
        if schedule is not None and not forest.padded:
            schedule = Schedule(*schedule)
            with tf.control_dependencies(require(_agree(schedule.words, given), MALFORMED)):
                leaves = tf.identity(leaves)
        elif forest.padded:
            checks = require(_usable(forest, given), MALFORMED)
            nodes = tf.where(forest.transitions != PADDING)  # [nodes, 1]
            node_splits = tf.pad(tf.cumsum(2 * forest.words - 1), [[1, 0]])
            with tf.control_dependencies(checks):
                words = tf.ragged.range(splits[:-1], splits[:-1] + forest.words).values
                schedule = plan(Forest(tf.gather(forest.transitions, nodes[:, 0]), node_splits), [])
            leaves = tf.gather(leaves, words)
        else:
            schedule = plan(forest, require(_usable(forest, given), MALFORMED))

        if self.return_nodes:
            states = levels.compose_nodes(self._compose, leaves, schedule)
            if forest.padded:
                shape = [tf.size(forest.transitions, tf.int64), self.state_size]
                return tf.scatter_nd(nodes, states, shape)
            return states
        cell = self.cell
        if type(cell) is TreeRNNCell and not (training and cell.dropout):
            kernel, bias = (
                tf.cast(tf.convert_to_tensor(w), leaves.dtype) for w in (cell.kernel, cell.bias)
            )
            return levels.compose_rnn_roots(kernel, bias, leaves, schedule)
        return levels.compose_roots(self._compose, leaves, schedule)

    def _in_steps(self, leaves: tf.Tensor, splits: tf.Tensor, forest: Forest) -> tf.Tensor:
        valid = _usable(forest, splits[1:] - splits[:-1])
        states = compose_in_steps(self._compose, leaves, splits[:-1], forest, valid)
        if self.return_nodes:
            valid = tf.gather(valid, forest.rows)
        else:
            roots = tf.where(valid, forest.splits[:-1] + 2 * forest.words - 1, 0)
            states = tf.gather(tf.pad(states, [[1, 0], [0, 0]]), roots)
        return tf.where(valid[:, None], states, tf.constant(float("nan"), states.dtype))

    def _note_layout(self, leaves: Any, transitions: Any) -> bool:
        """Checks the two arguments against each other, and returns whether they are ragged."""
        ragged = [
            isinstance(x, tf.RaggedTensor) or getattr(x, "ragged", False)
            for x in (leaves, transitions)
        ]
        if ragged[0] != ragged[1]:
            raise ValueError(
                "`leaves` and `transitions` must both be ragged or both be padded. Received: "
                f"only `{'leaves' if ragged[0] else 'transitions'}` ragged"
            )
        dtype = keras.backend.standardize_dtype(transitions.dtype)
        if len(transitions.shape) != 2 or "int" not in dtype:
            raise ValueError(
                "`transitions` must be integers of shape [batch, 2 * words - 1]. "
                f"Received: dtype={dtype}, shape={transitions.shape}"
            )
        if ragged[0]:
            # XLA would compile anew for almost every ragged batch, so "auto" must not choose it.
            self.supports_jit = False
        return bool(ragged[0])

    def compute_mask(self, leaves: Any, mask: Any = None) -> None:
        """Drops the words' mask: `call` sets the nodes' own."""

    def compute_output_spec(
        self, leaves: Any, transitions: Any, schedule: Any = None, training: bool | None = None
    ) -> keras.KerasTensor:
        ragged = self._note_layout(leaves, transitions)
        if not self.return_nodes:
            return keras.KerasTensor((leaves.shape[0], self.units), self.compute_dtype)
        nodes = keras.KerasTensor(
            (*transitions.shape, self.units), self.compute_dtype, ragged=ragged
        )
        if not ragged:
            nodes._keras_mask = keras.ops.not_equal(transitions, PADDING)
        return nodes

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "units": self.units,
            "cell": keras.saving.serialize_keras_object(self.cell),
            "return_nodes": self.return_nodes,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "TreeComposition":
        return cls(**{**config, "cell": keras.saving.deserialize_keras_object(config["cell"])})


def _usable(forest: Forest, given: tf.Tensor) -> tf.Tensor:
    """Whether each row is a tree over the `given` number of leaves, or of leaves and padding."""
    return forest.well_formed() & _agree(forest.words, given, at_most=forest.padded)


def _agree(words: tf.Tensor, given: tf.Tensor, at_most: bool = False) -> tf.Tensor:
    # Stacking fails if the two have different numbers of rows, where comparing might broadcast.
    words, given = tf.unstack(tf.stack([words, given], name="leaves_and_transitions_row_by_row"), 2)
    return words <= given if at_most else words == given
