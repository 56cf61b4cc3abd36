"""A batch of trees as one flat sequence of transitions, and what follows from it without a loop.

Every shape here depends on the input's shape alone, so XLA can compile all but `require`.
"""

import dataclasses
import functools

import tensorflow as tf

SHIFT, REDUCE, PADDING = 0, 1, -1
_PILES = 24


@dataclasses.dataclass(frozen=True)
class Forest:
    """The rows of a batch, end to end. All tensors are int32.

    Attributes:
        transitions: `[positions]`.
        splits: `[batch + 1]`: where each row starts, and where the last ends.
        padded: Whether a row may end in `PADDING`.
    """

    transitions: tf.Tensor
    splits: tf.Tensor
    padded: bool = False

    @classmethod
    def of(cls, transitions: tf.Tensor | tf.RaggedTensor) -> "Forest":
        if isinstance(transitions, tf.RaggedTensor):
            splits = tf.cast(transitions.row_splits, tf.int32)
            return cls(tf.cast(transitions.values, tf.int32), splits)
        batch, width = tf.unstack(tf.shape(transitions), 2)
        flat = tf.reshape(tf.cast(transitions, tf.int32), [-1])
        return cls(flat, tf.range(batch + 1) * width, padded=True)

    @functools.cached_property
    def rows(self) -> tf.Tensor:
        """Each position's row."""
        return row_numbers(self.splits, tf.size(self.transitions))

    @functools.cached_property
    def shifts(self) -> tf.Tensor:
        return tf.cast(self.transitions == SHIFT, tf.int32)

    @functools.cached_property
    def reduces(self) -> tf.Tensor:
        return tf.cast(self.transitions == REDUCE, tf.int32)

    @functools.cached_property
    def words(self) -> tf.Tensor:
        """Each row's number of shifts."""
        return self.row_sums(self.shifts)

    @functools.cached_property
    def heights(self) -> tf.Tensor:
        """The height of its row's stack after each position."""
        return self.running_sums(self.shifts - self.reduces)

    @functools.cached_property
    def by_height(self) -> tf.Tensor:
        """The positions, stably sorted by height. A reduce comes right after its left child."""
        return ascending(self.heights)

    def row_sums(self, values: tf.Tensor) -> tf.Tensor:
        return tf.math.unsorted_segment_sum(values, self.rows, tf.size(self.splits) - 1)

    def running_sums(self, values: tf.Tensor) -> tf.Tensor:
        """The sum of `values` up to and including each position, within its row."""
        before = tf.cumsum(self.row_sums(values), exclusive=True)
        return tf.cumsum(values) - tf.gather(before, self.rows)

    def well_formed(self) -> tf.Tensor:
        """Whether each row is exactly one binary tree."""
        nodes = self.shifts + self.reduces
        if self.padded:
            padding = self.transitions == PADDING
            after_padding = self.running_sums(tf.cast(padding, tf.int32)) > 0
            stray = ~padding & ((nodes == 0) | after_padding)
        else:
            stray = nodes == 0
        faults = self.row_sums(tf.cast(stray | (self.heights < 1), tf.int32))
        return (faults == 0) & (self.row_sums(nodes) == 2 * self.words - 1)

    def openings(self) -> tf.Tensor:
        """For each shift, how many brackets open before its word; 0 for a reduce.

        Sorted by height, a word is followed by the nodes whose first word it is.
        """
        runs = tf.cumsum(tf.gather(self.shifts, self.by_height)) - 1
        run_of_position = tf.gather(runs, tf.math.invert_permutation(self.by_height))
        lengths = tf.math.unsorted_segment_sum(tf.ones_like(runs), runs, tf.size(runs))
        return (tf.gather(lengths, run_of_position) - 1) * self.shifts


def row_numbers(splits: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """Returns the row of each of `size` positions."""
    ends = splits[1:]
    return tf.cumsum(tf.math.unsorted_segment_sum(tf.ones_like(ends), ends, size + 1))[:-1]


def ascending(keys: tf.Tensor) -> tf.Tensor:
    """A stable argsort. Depths and heights are mostly small, and then one pass sorts them."""

    def by_comparing() -> tf.Tensor:
        return tf.math.top_k(-keys, tf.size(keys)).indices

    def by_dealing() -> tf.Tensor:
        return tf.concat(tf.dynamic_partition(tf.range(tf.size(keys)), keys, _PILES), axis=0)

    if is_compiling():
        return by_comparing()
    return tf.cond(tf.reduce_all((keys >= 0) & (keys < _PILES)), by_dealing, by_comparing)


def is_compiling() -> bool:
    """Whether the ops being made are for XLA, which needs shapes that do not depend on values."""
    return tf.__internal__.get_enclosing_xla_context() is not None


def require(valid: tf.Tensor, problem: str) -> list[tf.Operation]:
    """Returns control inputs that raise `problem` with the first row that is not `valid`."""
    row = tf.reduce_sum(tf.math.cumprod(tf.cast(valid, tf.int32)))
    message = tf.strings.format("row {} " + problem, row)
    check = tf.debugging.Assert(row == tf.size(valid), [message])
    return [] if check is None else [check]
