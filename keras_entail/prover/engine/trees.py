"""A batch of parsed sentences, and the words that fill a rule's slots."""

import dataclasses
import functools
from typing import Any

import tensorflow as tf

from keras_entail.english.syntax import Role, Tag
from keras_entail.parsers import DOUBLINGS
from keras_entail.prover.engine.matcher import Bits
from keras_entail.prover.engine.packing import Packing
from keras_entail.prover.engine.tensors import at, other_side
from keras_entail.prover.rules.patterns import OTHER_SLOTS

_TAGS = [tag for tag in Tag if tag.name not in Role.__members__]


def _arcs(mask: tf.Tensor) -> tf.Tensor:
    return tf.cast(mask, tf.float32)


@dataclasses.dataclass(frozen=True)
class Trees:
    """`[sentences, words]` tensors. Each slot is `[sentences, words, words]`, of 0.0 and 1.0.

    Attributes:
        heads: The place of each word's head. The root is its own, and so is padding.
        roles: Its `Role`.
        tags: Its `Tag`.
        stems: Equal for words that are aligned as one and the same; 0 for padding.
        order: Its rank in the sentence, which a rewording changes.
        partners: Once the sentences are aligned, the place of its counterpart, or -1.
    """

    heads: tf.Tensor
    roles: tf.Tensor
    tags: tf.Tensor
    stems: tf.Tensor
    order: tf.Tensor
    partners: Any = None

    def bits(self) -> Bits:
        """The role, the tag, and where the word stands."""
        real = self.stems != 0
        # Whether a later sibling stands before it in the other sentence.
        twins = tf.reduce_sum(self.twin, 2) == 1
        there = tf.where(twins, at(other_side(self.order), tf.argmax(self.twin, 2, tf.int32)), -1)
        swapped = (there[:, None, :] >= 0) & (there[:, None, :] < there[:, :, None])
        later = tf.transpose(self.earlier, [0, 2, 1])
        places = {
            "before_head": self.order < at(self.order, self.heads),
            "first": tf.reduce_sum(_arcs(self._precedes & real[:, None, :]), 2) == 0,
            "crossed": tf.reduce_max(later * _arcs(swapped), 2) > 0,
            "premise": (tf.range(tf.shape(real)[0]) < tf.shape(real)[0] // 2)[:, None] & real,
        }
        bits = Bits(self.words).with_masks(places)
        for kinds, values in ((Role, self.roles), (_TAGS, self.tags)):
            held = self.words.packed(values) == [[int(kind)] for kind in kinds]
            bits = bits.with_rows((kind.name for kind in kinds), _arcs(held))
        return bits

    @functools.cached_property
    def places(self) -> tf.Tensor:
        return tf.zeros_like(self.heads) + tf.range(tf.shape(self.heads)[1])

    @functools.cached_property
    def words(self) -> Packing:
        return Packing(self.stems != 0)

    @functools.cached_property
    def _sparse(self) -> dict[str, tf.SparseTensor]:
        return {}

    def slots(self, name: str) -> tf.SparseTensor:
        """Returns a slot as the matcher takes it."""
        if name not in self._sparse:
            self._sparse[name] = self.words.arcs(getattr(self, name), name in OTHER_SLOTS)
        return self._sparse[name]

    @functools.cached_property
    def _others(self) -> tf.Tensor:
        return _arcs(self.places[:, :, None] != self.places[:, None, :])

    @functools.cached_property
    def _precedes(self) -> tf.Tensor:
        return self.order[:, None, :] < self.order[:, :, None]

    @functools.cached_property
    def head(self) -> tf.Tensor:
        return _arcs(self.heads[:, :, None] == self.places[:, None, :]) * self._others

    @functools.cached_property
    def child(self) -> tf.Tensor:
        return tf.transpose(self.head, [0, 2, 1])

    @functools.cached_property
    def sibling(self) -> tf.Tensor:
        return tf.matmul(self.head, self.child) * self._others

    @functools.cached_property
    def earlier(self) -> tf.Tensor:
        """The siblings that stand before a word."""
        return self.sibling * _arcs(self._precedes)

    @functools.cached_property
    def above(self) -> tf.Tensor:
        reached = self.head
        for _ in range(DOUBLINGS):
            reached = tf.minimum(reached + tf.matmul(reached, reached), 1.0)
        return reached

    @functools.cached_property
    def below(self) -> tf.Tensor:
        return tf.transpose(self.above, [0, 2, 1])

    @functools.cached_property
    def previous(self) -> tf.Tensor:
        return _arcs(self.order[:, :, None] - 1 == self.order[:, None, :])

    @functools.cached_property
    def next(self) -> tf.Tensor:
        return tf.transpose(self.previous, [0, 2, 1])

    @functools.cached_property
    def same(self) -> tf.Tensor:
        """The other places of a word in its own sentence."""
        return _arcs(self.stems[:, :, None] == self.stems[:, None, :]) * self._others

    @functools.cached_property
    def twin(self) -> tf.Tensor:
        """Its places in the other sentence."""
        return _arcs(self.stems[:, :, None] == other_side(self.stems)[:, None, :])

    @functools.cached_property
    def anywhere(self) -> tf.Tensor:
        return tf.ones_like(self._others)

    @property
    def other(self) -> tf.Tensor:
        return self.anywhere

    @functools.cached_property
    def partner(self) -> tf.Tensor:
        assert self.partners is not None
        return _arcs(self.partners[:, :, None] == self.places[:, None, :])

    def aligned(self, partners: tf.Tensor) -> "Trees":
        trees = dataclasses.replace(self, partners=partners)
        vars(trees).update(vars(self), partners=partners)  # with the slots that are made already
        return trees

    def first_child(self, mask: tf.Tensor) -> tf.Tensor:
        """Returns the place of each word's first child among `mask`, or -1."""
        marked = self.child * _arcs(mask)[:, None, :]
        return tf.where(tf.reduce_max(marked, 2) > 0, tf.argmax(marked, 2, tf.int32), -1)
