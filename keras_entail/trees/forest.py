"""A batch of binary trees as transitions, and what follows from them without a loop."""

import functools
from typing import Any

from keras_entail.trees.rows import PADDING, Rows

__all__ = ["MALFORMED", "PADDING", "REDUCE", "SHIFT", "Forest"]

SHIFT, REDUCE = 0, 1
MALFORMED = (
    "of `transitions` is not one binary tree over its words: expected 2 * words - 1 values in "
    "post-order, 0 for a word and 1 to join the last two subtrees"
)


class Forest(Rows):
    """Rows of `SHIFT` and `REDUCE`."""

    @functools.cached_property
    def shifts(self) -> Any:
        return self.ops.ints(self.values == SHIFT)

    @functools.cached_property
    def reduces(self) -> Any:
        return self.ops.ints(self.values == REDUCE)

    @functools.cached_property
    def words(self) -> Any:
        """Each row's number of shifts."""
        return self.row_sums(self.shifts)

    @functools.cached_property
    def heights(self) -> Any:
        """The height of its row's stack after each position."""
        return self.running_sums(self.shifts - self.reduces)

    @functools.cached_property
    def by_height(self) -> Any:
        """The positions, stably sorted by height. A reduce comes right after its left child."""
        return self.ops.ascending(self.heights)

    def well_formed(self) -> Any:
        """Whether each row is exactly one binary tree."""
        ops, nodes = self.ops, self.shifts + self.reduces
        stray = nodes == 0
        if self.padded:
            inside = self.positions < self.spread(self.splits[:-1] + 2 * self.words - 1)
            stray = ops.where(inside, stray, self.values != PADDING)
        faults = self.row_sums(ops.ints(stray | (self.heights < 1)))
        return (faults == 0) & (self.row_sums(nodes) == 2 * self.words - 1)

    def faults(self, given: Any) -> Any:
        """1 for each row that is not a tree over its `given` number of leaves, and else 0."""
        return self.ops.ints(~(self.well_formed() & self.fits(self.words, given)))

    def openings(self) -> Any:
        """For each shift, how many brackets open before its word; 0 for a reduce.

        Sorted by height, a word is followed by the nodes whose first word it is.
        """
        ops = self.ops
        runs = ops.cumsum(ops.take(self.shifts, self.by_height))
        joins = ops.segment_sum(ops.take(self.reduces, self.by_height), runs, self.size + 1)
        return ops.take(joins, ops.take(runs, ops.invert(self.by_height))) * self.shifts

    def children(self, names: Any) -> Any:
        """For each reduce, the `names` of its left and its right child: `[positions, 2]`."""
        ops, order = self.ops, self.by_height
        lefts = ops.take(ops.pad(ops.take(names, order), 1, 0), ops.invert(order))
        return ops.concat([lefts[:, None], ops.pad(names, 1, 0)[:-1, None]], 1)

    def depths(self) -> Any:
        """Each node's distance from its root, if all rows are trees."""
        return self.ops.cumsum(self.openings() - self.reduces)
