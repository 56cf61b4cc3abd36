"""Rows of tokens laid end to end, so that products do no work on padding."""

from collections.abc import Callable

import tensorflow as tf

# Attention pads a row to the next of these widths, whatever else is in its batch. Its sums then
# round alike in any batch, which matters where int8 would magnify a last bit.
_WIDTHS = (*range(8, 48, 8), *range(48, 256, 16), *range(256, 2**14, 32))


class Packed:
    """The places of some rows' tokens in `[tokens, units]`, and in `[rows, heads, width, units]`.

    Attributes:
        lengths: Of the rows.
        rows: The row of each token.
        positions: Its place in that row.
        first: The first token of each row.
        last: The last.
        width: Of the padded layout.
        mask: `[rows, 1, 1, width]`; added to attention's scores, it hides the padding.
    """

    def __init__(self, lengths: tf.Tensor, width: tf.Tensor) -> None:
        self.lengths, self.width = lengths, width
        self.first = tf.cumsum(lengths, exclusive=True)
        self.last = self.first + lengths - 1
        present = tf.range(width) < lengths[:, None]
        self.rows, self.positions = tf.unstack(tf.cast(tf.where(present), tf.int32), 2, axis=1)
        self.mask = tf.where(present, 0.0, -1e9)[:, None, None, :]
        self._padded = tf.minimum(self.first[:, None] + tf.range(width), self.last[:, None])

    def by_head(
        self, values: tf.Tensor, heads: int, parts: int, sources: tf.Tensor | None = None
    ) -> list[tf.Tensor]:
        """Splits `[tokens, parts * units]` into parts of `[rows, heads, width, units / heads]`.

        With `sources`, tokens share rows of `values`, and that has the row of each.
        """
        padded = self._padded if sources is None else self.padded(sources)
        pieces = tf.reshape(values, [-1, values.shape[1] // (parts * heads)])
        places = padded[:, None, :] * (parts * heads) + tf.range(heads)[:, None]
        return [tf.gather(pieces, places + part * heads) for part in range(parts)]

    def by_token(self, values: tf.Tensor) -> tf.Tensor:
        """Undoes `by_head`, for one part."""
        _, heads, _, units = values.shape
        places = (self.rows[:, None] * heads + tf.range(heads)) * self.width
        pieces = tf.gather(tf.reshape(values, [-1, units]), places + self.positions[:, None])
        return tf.reshape(pieces, [-1, heads * units])

    def padded(self, values: tf.Tensor) -> tf.Tensor:
        """Turns `[tokens, ...]` into `[rows, width, ...]`, by repeating each row's last token."""
        return tf.gather(values, self._padded)

    def unpadded(self, values: tf.Tensor) -> tf.Tensor:
        """Turns `[rows, width, units]` into `[tokens, units]`."""
        flat = tf.reshape(values, [-1, values.shape[2]])
        return tf.gather(flat, self.rows * self.width + self.positions)

    def windows(self, values: tf.Tensor, size: int) -> tf.Tensor:
        """Returns `[tokens, size * units]`: the tokens around each, and zeros beyond its row."""
        steps, count = tf.range(size) - size // 2, tf.size(self.rows)
        places = self.positions[:, None] + steps
        inside = (places >= 0) & (places < tf.gather(self.lengths, self.rows)[:, None])
        tokens = tf.where(inside, tf.range(count)[:, None] + steps, count)
        around = tf.gather(tf.concat([values, tf.zeros([1, values.shape[1]])], 0), tokens)
        return tf.reshape(around, [-1, size * values.shape[1]])


def padded_widths(lengths: tf.Tensor) -> tf.Tensor:
    widths = tf.constant(_WIDTHS)
    return tf.gather(widths, tf.searchsorted(widths, lengths))


def map_packed(
    function: Callable[[tf.Tensor, tf.Tensor], tf.Tensor],
    lengths: tf.Tensor,
    units: int,
    tokens: int,
) -> tf.Tensor:
    """Returns `[batch, units]`, from `function(rows, width)` on groups of up to `tokens`."""
    count = tf.size(lengths)
    widths, order = tf.math.top_k(padded_widths(lengths), count)  # the slowest first

    def next_group(start: tf.Tensor, outputs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        width = widths[start]
        left = tf.reduce_sum(tf.cast(widths[start:] == width, tf.int32))
        groups = -(-left // tf.maximum(tokens // width, 1))
        end = start - (-left // groups)  # groups of one size, and no small remainder
        rows = order[start:end]
        found = function(rows, width)
        return end, tf.tensor_scatter_nd_update(outputs, rows[:, None], found)

    # A few groups at a time keep the cores busy between ops, and still bound the memory.
    return tf.while_loop(
        lambda start, _: start < count,
        next_group,
        (0, tf.zeros([count, units])),
        parallel_iterations=4,
    )[1]
