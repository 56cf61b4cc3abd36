"""How two words relate: the tables of a lexicon, and looking a pair up in them inside a graph.

The senses form a forest, in which one with several hypernyms has a node under each. Nodes are
numbered depth first, so that those below a node are a range, and hyponymy is two comparisons.
"""

import enum
import pkgutil
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from keras_entail.prover.calculus import EXCLUSION, FORWARD, REVERSE, SAME, UNKNOWN

MAX_SENSES = 24  # of a term, with each node of a sense counted
MAX_TERM_WORDS = 5
NOUN, VERB, MODIFIER, ANY_PART = range(4)  # the last is for a user's own terms
ONLY_BELOW, ONLY_ABOVE = 1, 2  # a user's term lies strictly below or above such a node
_KEYS = 2**44  # so that a million look-ups are unlikely to meet a wrong term
_OTHER_PART_COST, _USUAL_COST, _NEVER = 4, 2, 1000
_ANTONYM_COST = 3  # one of two opposites may have any sense, or both an early one
MOST_PLAUSIBLE = 7  # senses of one part of speech
_BY_PREFERENCE = (FORWARD, REVERSE, SAME, EXCLUSION)


class Trait(enum.IntFlag):
    """What the lexicon knows of a form. The rules name these in lower case."""

    PHYSICAL = enum.auto()  # as a noun, in its usual sense
    ANIMATE = enum.auto()
    ARTEFACT = enum.auto()
    EVENT = enum.auto()  # as a verb, it is one of motion, contact, making or eating
    COMPARATIVE = enum.auto()
    SUPERLATIVE = enum.auto()
    IDIOM = enum.auto()  # a phrase with a verb, such as "kick the bucket"
    OWN_TERM = enum.auto()  # the user's


class Tables(NamedTuple):
    """A lexicon as arrays.

    Attributes:
        keys: `term_keys` of each form of each term, in rising order.
        stems: For each form, twice the `stem_of` its lemma's key or else 0, plus 1 for a
            compound that does not mean what its last word does.
        traits: For each form, its `Trait` bits.
        starts: Where each form's `senses` start, and at the end their number.
        senses: What `sense_code` gives.
        sizes: For each node, how many nodes lie at or below it.
        tops: For each node, the highest that it is a kind of. Above that, links are loose.
        kinds: For each node, the one at or above it that belongs to a family, or 0.
        families: For each node, its family or 0. Two kinds of one family exclude each other.
        antonyms: `pair_key` of two nodes, in rising order.
        exclusions: `[pairs, 2]` nodes that exclude each other, with all that lies below them.
        stated: `pair_key` of two stems, times 16, plus the relation that a user gave them.
    """

    keys: Any
    stems: Any
    traits: Any
    starts: Any
    senses: Any
    sizes: Any
    tops: Any
    kinds: Any
    families: Any
    antonyms: Any
    exclusions: Any
    stated: Any


def term_keys(terms: Any) -> tf.Tensor:
    return tf.strings.to_hash_bucket_fast(terms, _KEYS)


def stem_of(keys: Any) -> Any:
    return keys % (2**29 - 1) + 1


def pair_key(first: Any, second: Any) -> Any:
    return first * 2**29 + second


def sense_code(node: Any, rank: Any, part: Any, side: Any = 0, plausible: Any = 0) -> Any:
    """`rank` is 0 for a term's usual sense, up to 7. `plausible` numbers such senses from 1."""
    return node * 1024 + plausible * 128 + rank * 16 + part * 4 + side


class Terms(NamedTuple):
    """Looked-up strings. All forms of a lemma have one `stem`; so has an unknown string."""

    row: tf.Tensor
    known: tf.Tensor
    stem: tf.Tensor
    opaque: tf.Tensor
    traits: tf.Tensor


class Link(NamedTuple):
    """How two terms relate, as `[pairs]` tensors.

    Attributes:
        relation: That of the most usual pair of senses that relate at all.
        sure: Whether it holds in every sense that the terms could plausibly have.
        usual: Whether it holds of their usual senses.
        opposite: Whether they are antonyms, and not just two kinds of one family.
        stated: Whether the user gave it.
    """

    relation: tf.Tensor
    sure: tf.Tensor
    usual: tf.Tensor
    opposite: tf.Tensor
    stated: tf.Tensor


@keras.saving.register_keras_serializable(package="keras_entail")
class Lexicon(keras.layers.Layer):
    """Holds `Tables` as weights, so that they are saved and exported with a model.

    Args:
        shapes: Each table's shape, by name.
    """

    def __init__(self, shapes: Mapping[str, Sequence[int]], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._shapes = dict(shapes)
        self.arrays = self._weights() if "traits" in shapes else []
        self.built = True

    def _weights(self) -> list[keras.Variable]:
        return [
            self.add_weight(tuple(self._shapes[name]), "zeros", "int64", trainable=False, name=name)
            for name in Tables._fields
        ]

    def load_own_variables(self, store: Any) -> None:
        if self.arrays:
            super().load_own_variables(store)
            return
        # Format 2 has fewer tables. Its migration needs the built-in prover, and so this module.
        migrate = pkgutil.resolve_name("keras_entail.prover.migration:lexicon_of_format_2")
        tables = migrate([np.array(store[str(n)]) for n in range(len(self._shapes))])
        self._shapes = {name: np.shape(array) for name, array in tables._asdict().items()}
        self.arrays = self._weights()
        self.set_weights(list(tables))

    @classmethod
    def of(cls, tables: Tables) -> "Lexicon":
        lexicon = cls({name: np.shape(array) for name, array in tables._asdict().items()})
        lexicon.set_weights([np.asarray(array, np.int64) for array in tables])
        return lexicon

    def tables(self) -> Tables:
        return Tables(*self.get_weights())

    def _tensors(self) -> Tables:
        return Tables(*(tf.convert_to_tensor(array) for array in self.arrays))

    def find(self, strings: tf.Tensor) -> Terms:
        tables, keys = self._tensors(), term_keys(strings)
        row = _search(tables.keys, keys)
        known = tf.gather(tables.keys, row) == keys
        stored = tf.where(known, tf.gather(tables.stems, row), tf.zeros_like(keys))
        stem = tf.where(stored > 1, stored // 2, stem_of(keys))
        traits = tf.gather(tables.traits, row) * tf.cast(known, tf.int64)
        return Terms(row, known, stem, stored % 2 == 1, traits)

    def relate(self, first: Terms, second: Terms, parts: tf.Tensor) -> Link:
        """Takes `[pairs]` terms, and `[pairs, 2]`: the part of speech that the parser gave each."""
        tables = self._tensors()
        a, b = _Senses.of(tables, first, parts[:, 0]), _Senses.of(tables, second, parts[:, 1])
        stated_apart = tf.reduce_any(a.within(tables, 0) & b.within(tables, 1), axis=1)
        a, b = _Senses(*(x[:, :, None] for x in a)), _Senses(*(x[:, None, :] for x in b))
        cost = a.cost + b.cost  # [pairs, senses, senses]

        def below(low: _Senses, high: _Senses) -> tf.Tensor:
            inside = (high.node <= low.node) & (low.node < high.end)
            strictly = (low.node != high.node) | (low.side + high.side > 0)
            return inside & strictly & (low.side != ONLY_ABOVE) & (high.side != ONLY_BELOW)

        antonym = pair_key(a.node, b.node)
        antonym = tf.gather(tables.antonyms, _search(tables.antonyms, antonym)) == antonym
        antonym &= (cost <= _ANTONYM_COST) | (a.cost * b.cost == 0) & (cost < _NEVER)
        apart = (a.kind_end <= b.kind) | (b.kind_end <= a.kind)
        siblings = (a.family > 0) & (a.family == b.family) & apart
        excluded = ((siblings & (cost == 0)) | antonym) & (a.side != ONLY_ABOVE)
        excluded &= b.side != ONLY_ABOVE
        same = (a.node == b.node) & (a.side + b.side == 0)
        links = tf.stack([below(a, b), below(b, a), same, excluded], axis=3)
        firm = links & tf.stack([a.top <= b.node, b.top <= a.node, same, excluded], axis=3)
        loose_cost = cost[..., None] + tf.where(firm, 0, _USUAL_COST + 1)
        costs = tf.reduce_min(tf.where(links, loose_cost, _NEVER), [1, 2])
        least, best = tf.reduce_min(costs, axis=1), tf.argmin(costs, axis=1)
        relation = tf.where(least < _NEVER, tf.gather(_BY_PREFERENCE, best), UNKNOWN)

        # Each plausible sense of the narrower term must lie within one of the wider's.
        both = (a.plausible > 0) & (b.plausible > 0)
        of_a = _each(a.plausible[:, :, 0], tf.reduce_any((firm[..., 0] | same) & both, 2))
        of_b = _each(b.plausible[:, 0], tf.reduce_any((firm[..., 1] | same) & both, 1))
        opposite = tf.reduce_any(antonym, [1, 2])
        disjoint = tf.reduce_any(both, [1, 2]) & tf.reduce_all(siblings | ~both, [1, 2])
        disjoint |= tf.reduce_any(antonym & both, [1, 2])
        sure = tf.gather(tf.stack([of_a, of_b, of_a & of_b, disjoint], 1), best, batch_dims=1)

        pair = pair_key(first.stem, second.stem)
        entry = tf.gather(tables.stated, _search(tables.stated, pair * 16))
        stated = entry // 16 == pair
        relation = tf.where(stated_apart, EXCLUSION, relation)
        relation = tf.where(stated, tf.cast(entry % 16, tf.int32), relation)
        stated |= stated_apart
        sure = stated | (sure & (least < _NEVER))
        # Or within any sense of it: "instrument" is musical beside a clarinet, whatever the counts.
        in_any = [
            _each(a.plausible[:, :, 0], tf.reduce_any(firm[..., 0] | same, 2)),
            _each(b.plausible[:, 0], tf.reduce_any(firm[..., 1] | same, 1)),
            tf.reduce_any(same & (a.cost * b.cost == 0) & (cost < _NEVER), [1, 2]),
            relation == EXCLUSION,
        ]
        usual = tf.gather(tf.stack(in_any, 1), best, batch_dims=1) & (least < _NEVER)
        usual |= sure | (least <= _USUAL_COST)
        return Link(relation, sure, usual, opposite, stated)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "shapes": {k: list(s) for k, s in self._shapes.items()}}


def _each(senses: tf.Tensor, holds: tf.Tensor) -> tf.Tensor:
    """Whether there are plausible `senses`, and something `holds` of a node of each."""
    nodes = senses[:, :, None] == tf.range(1, MOST_PLAUSIBLE + 1)
    there, met = tf.reduce_any(nodes, 1), tf.reduce_any(nodes & holds[:, :, None], 1)
    return tf.reduce_any(there, 1) & tf.reduce_all(met == there, 1)


def _search(rising: tf.Tensor, keys: tf.Tensor) -> tf.Tensor:
    """Returns the place of the first entry that is at least each key, or else of the last."""
    places = tf.searchsorted(rising, tf.reshape(keys, [-1]))
    return tf.reshape(tf.minimum(places, tf.size(rising) - 1), tf.shape(keys))


class _Senses(NamedTuple):
    """Each is `[terms, MAX_SENSES]`. A slot that a term does not fill costs `_NEVER`."""

    node: tf.Tensor
    end: tf.Tensor
    top: tf.Tensor
    side: tf.Tensor
    plausible: tf.Tensor
    cost: tf.Tensor
    kind: tf.Tensor
    kind_end: tf.Tensor
    family: tf.Tensor

    @classmethod
    def of(cls, tables: Tables, terms: Terms, parts: tf.Tensor) -> "_Senses":
        start, end = (tf.gather(tables.starts, terms.row + n)[:, None] for n in (0, 1))
        slots = start + tf.range(MAX_SENSES, dtype=tf.int64)
        filled = (slots < end) & terms.known[:, None]
        code = tf.gather(tables.senses, tf.where(filled, slots, tf.zeros_like(slots)))
        node, small = code // 1024, tf.cast(code % 1024, tf.int32)
        fits = (small // 4 % 4 == parts[:, None]) | (small // 4 % 4 == ANY_PART)
        cost = small // 16 % 8 + tf.where(fits, 0, _OTHER_PART_COST)
        kind = tf.gather(tables.kinds, node)
        return cls(
            node,
            node + tf.gather(tables.sizes, node),
            tf.gather(tables.tops, node),
            small % 4,
            tf.where(filled & fits, small // 128, 0),
            tf.where(filled, cost, _NEVER),
            kind,
            kind + tf.gather(tables.sizes, kind),
            tf.gather(tables.families, kind),
        )

    def within(self, tables: Tables, column: int) -> tf.Tensor:
        """Returns `[terms, exclusions]`: whether a usual sense lies at or below that column."""
        tops, nodes = tables.exclusions[:, column], self.node[:, :, None]
        usual = (self.cost <= _USUAL_COST) & (self.side != ONLY_ABOVE)
        inside = (tops <= nodes) & (nodes < tops + tf.gather(tables.sizes, tops))
        return tf.reduce_any(inside & usual[:, :, None], axis=1)
