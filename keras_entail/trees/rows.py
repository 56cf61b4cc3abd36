"""The rows of a batch, ragged or padded, as one flat sequence of integers."""

import dataclasses
import functools
from typing import Any, Self

from keras_entail.trees.backends import ops_for

PADDING = -1


def is_ragged(tensor: Any) -> bool:
    return hasattr(tensor, "row_splits") or bool(getattr(tensor, "ragged", False))


@dataclasses.dataclass(frozen=True)
class Rows:
    """Every shape here depends on the input's shape alone, so XLA can compile it.

    Attributes:
        values: `[positions]`: the rows, end to end.
        splits: `[batch + 1]`: where each row starts, and where the last ends.
        width: The length of all rows, if they may end in `PADDING`.
    """

    values: Any
    splits: Any
    width: Any = None

    @classmethod
    def of(cls, rows: Any) -> Self:
        ops = ops_for(rows)
        if is_ragged(rows):
            return cls(ops.ints(rows.values), ops.ints(rows.row_splits))
        batch, width = ops.size(rows), ops.size(rows, 1)
        return cls(ops.reshape(ops.ints(rows), [-1]), ops.arange(batch + 1) * width, width)

    @property
    def ops(self) -> Any:
        return ops_for(self.values)

    @property
    def padded(self) -> bool:
        return self.width is not None

    @functools.cached_property
    def size(self) -> Any:
        return self.ops.size(self.values)

    @functools.cached_property
    def batch(self) -> Any:
        return self.ops.size(self.splits) - 1

    @functools.cached_property
    def positions(self) -> Any:
        return self.ops.arange(self.size)

    @functools.cached_property
    def rows(self) -> Any:
        """Each position's row."""
        ops, ends = self.ops, self.splits[1:]
        if self.padded:
            return self.positions // ops.at_least(self.width, 1)
        return ops.cumsum(ops.segment_sum(ops.ints(ends >= 0), ends, self.size + 1))[:-1]

    def spread(self, of_rows: Any) -> Any:
        """Gives each position its row's value."""
        return self.ops.take(of_rows, self.rows)

    def row_sums(self, values: Any) -> Any:
        return self.ops.segment_sum(values, self.rows, self.batch)

    def running_sums(self, values: Any) -> Any:
        """The sum of `values` up to and including each position, within its row."""
        sums = self.row_sums(values)
        return self.ops.cumsum(values) - self.spread(self.ops.cumsum(sums) - sums)

    def packed_places(self, present: Any) -> Any:
        """Where each position goes, if those for which `present` is 1 come first in their row."""
        ahead, starts = self.running_sums(present), self.spread(self.splits[:-1])
        later = self.positions - ahead + self.spread(self.row_sums(present))
        return self.ops.where(present > 0, starts + ahead - 1, later)

    def fits(self, needed: Any, given: Any) -> Any:
        """Whether each row was `given` the vectors that it needs, and then only padding."""
        needed, given = self.ops.row_by_row(needed, given)
        return needed <= given if self.padded else needed == given
