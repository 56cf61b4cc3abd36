"""Questions about the words of a batch of parsed sentences, as `[sentences, words]` tensors."""

import functools

import tensorflow as tf

from keras_entail.english.syntax import Role, Tag
from keras_entail.parsers.parses import Parse
from keras_entail.prover.engine.units import Units


def at(values: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """Returns each sentence's values at its own `places`. A place of -1 gives the first value."""
    return tf.gather(values, tf.maximum(places, 0), batch_dims=1)


def among(numbers: tf.Tensor, members: tuple[int, ...]) -> tf.Tensor:
    """Whether each of `numbers`, which are below 63, is one of the `members`."""
    bits = tf.constant(sum(1 << member for member in members), tf.int64)
    return tf.bitwise.right_shift(bits, tf.cast(numbers, tf.int64)) % 2 == 1


class Trees:
    """Units with their parse.

    Attributes:
        places: Each word's own place, from 0.
        heads: Its head's place; the root's is its own, and so is that of padding.
    """

    def __init__(self, units: Units, parse: Parse) -> None:
        self.units, self.parse, self.has = units, parse, units.has
        self.places = tf.zeros_like(parse.heads) + tf.range(tf.shape(parse.heads)[1])
        self.heads = tf.where(parse.heads > 0, parse.heads - 1, self.places)
        self.before_head = self.places < self.heads

    @functools.cached_property
    def children(self) -> tf.Tensor:
        """`[sentences, head, child]`, 1.0 for each arc."""
        return tf.cast(self.places[:, :, None] + 1 == self.parse.heads[:, None, :], tf.float32)

    def role(self, *roles: Role) -> tf.Tensor:
        return among(self.parse.roles, roles) & self.units.present

    def tag(self, *tags: Tag) -> tf.Tensor:
        return among(self.parse.tags, tags) & self.units.present

    def of_head(self, values: tf.Tensor) -> tf.Tensor:
        return at(values, self.heads)

    def sum_of_children(self, values: tf.Tensor) -> tf.Tensor:
        return tf.matmul(self.children, values)

    def has_child(self, mask: tf.Tensor) -> tf.Tensor:
        return self.sum_of_children(tf.cast(mask, tf.float32)[:, :, None])[:, :, 0] > 0

    def first_child(self, mask: tf.Tensor) -> tf.Tensor:
        """Returns the place of each word's first child among `mask`, or -1."""
        marked = self.children * tf.cast(mask, tf.float32)[:, None, :]
        return tf.where(tf.reduce_max(marked, 2) > 0, tf.argmax(marked, 2, tf.int32), -1)

    def anywhere(self, mask: tf.Tensor) -> tf.Tensor:
        """Returns `[sentences, 1]`."""
        return tf.reduce_any(mask, axis=1, keepdims=True)


def attached_low(trees: Trees) -> Trees:
    """Gives a noun with "every" the prepositional phrase that follows it directly.

    That is how "every morning in summer" is meant, and a parser often gives it to the verb. After
    other determiners the choice does not change the phrase's polarity.
    """
    closed, parse = trees.units.closed, trees.parse
    universal = (closed.first[..., 0] > 0) & (closed.second[..., 0] == 0) & trees.role(Role.DET)
    start = trees.first_child(trees.role(Role.CASE) & trees.before_head)
    noun = tf.maximum(start - 1, 0)
    moves = trees.role(Role.OBL) & (start > 0) & ~trees.before_head
    moves &= at(trees.has_child(universal), noun) & (at(trees.heads, noun) == trees.heads)
    moves &= (trees.heads < noun) & (noun < trees.places)
    heads = tf.where(moves, noun + 1, parse.heads)
    return Trees(
        trees.units, Parse(heads, tf.where(moves, Role.NMOD.value, parse.roles), parse.tags)
    )
