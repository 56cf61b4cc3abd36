"""How two words relate: the tables of a lexicon, and looking a pair up in them inside a graph.

The senses form a forest, in which one with several hypernyms has a node under each. Nodes are
numbered depth first, so that those below a node are a range, and hyponymy is two comparisons.
"""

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
_OTHER_PART_COST, _SURE_COST, _NEVER = 4, 2, 1000
_ANTONYM_COST = 3  # one of two opposites may have its second sense: "open" and "closed"
_BY_PREFERENCE = (FORWARD, REVERSE, SAME, EXCLUSION)


class Tables(NamedTuple):
    """A lexicon as arrays.

    Attributes:
        keys: `term_keys` of each form of each term, in rising order.
        stems: For each form, twice the `stem_of` its lemma's key or else 0, plus 1 for a
            compound that does not mean what its last word does.
        starts: Where each form's `senses` start, and at the end their number.
        senses: What `sense_code` gives.
        sizes: For each node, how many nodes lie at or below it.
        kinds: For each node, the one at or above it that belongs to a family, or 0.
        families: For each node, its family or 0. Two kinds of one family exclude each other.
        antonyms: `pair_key` of two nodes, in rising order.
        exclusions: `[pairs, 2]` nodes that exclude each other, with all that lies below them.
        stated: `pair_key` of two stems, times 16, plus the relation that a user gave them.
    """

    keys: Any
    stems: Any
    starts: Any
    senses: Any
    sizes: Any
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


def sense_code(node: int, rank: int, part: int, side: int = 0) -> int:
    """`rank` is 0 for a term's usual sense, and higher for rarer ones."""
    return node * 128 + min(rank, 7) * 16 + part * 4 + side


class Terms(NamedTuple):
    """Looked-up strings. All forms of a lemma have one `stem`; so has an unknown string."""

    row: tf.Tensor
    known: tf.Tensor
    stem: tf.Tensor
    opaque: tf.Tensor


@keras.saving.register_keras_serializable(package="keras_entail")
class Lexicon(keras.layers.Layer):
    """Holds `Tables` as weights, so that they are saved and exported with a model.

    Args:
        shapes: Each table's shape, by name.
    """

    def __init__(self, shapes: Mapping[str, Sequence[int]], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._shapes = {name: list(shapes[name]) for name in Tables._fields}
        self.arrays = [
            self.add_weight(tuple(shape), "zeros", "int64", trainable=False, name=name)
            for name, shape in self._shapes.items()
        ]
        self.built = True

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
        return Terms(row, known, tf.where(stored > 1, stored // 2, stem_of(keys)), stored % 2 == 1)

    def relate(self, first: Terms, second: Terms, parts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the relation of each of `[pairs]` terms, and whether it holds of usual senses.

        Of all pairs of senses that relate, the most usual one counts. `parts` is `[pairs, 2]`:
        the part of speech that the parser gave each word.
        """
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
        apart = (a.kind_end <= b.kind) | (b.kind_end <= a.kind)
        siblings = (a.family > 0) & (a.family == b.family) & apart & (cost == 0)
        excluded = siblings | (antonym & (cost <= _ANTONYM_COST))
        excluded &= (a.side != ONLY_ABOVE) & (b.side != ONLY_ABOVE)
        links = [below(a, b), below(b, a), (a.node == b.node) & (a.side + b.side == 0), excluded]
        costs = tf.stack([tf.reduce_min(tf.where(x, cost, _NEVER), [1, 2]) for x in links], 1)
        least = tf.reduce_min(costs, axis=1)
        relation = tf.gather(_BY_PREFERENCE, tf.argmin(costs, axis=1))
        relation = tf.where(stated_apart, EXCLUSION, tf.where(least < _NEVER, relation, UNKNOWN))

        pair = pair_key(first.stem, second.stem)
        entry = tf.gather(tables.stated, _search(tables.stated, pair * 16))
        stated = entry // 16 == pair
        relation = tf.where(stated, tf.cast(entry % 16, tf.int32), relation)
        return relation, stated | (relation == EXCLUSION) | (least <= _SURE_COST)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "shapes": self._shapes}


def _search(rising: tf.Tensor, keys: tf.Tensor) -> tf.Tensor:
    """Returns the place of the first entry that is at least each key, or else of the last."""
    places = tf.searchsorted(rising, tf.reshape(keys, [-1]))
    return tf.reshape(tf.minimum(places, tf.size(rising) - 1), tf.shape(keys))


class _Senses(NamedTuple):
    """Each is `[terms, MAX_SENSES]`. A slot that a term does not fill costs `_NEVER`."""

    node: tf.Tensor
    end: tf.Tensor
    side: tf.Tensor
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
        node, small = code // 128, tf.cast(code % 128, tf.int32)
        fits = (small // 4 % 4 == parts[:, None]) | (small // 4 % 4 == ANY_PART)
        cost = small // 16 + tf.where(fits, 0, _OTHER_PART_COST)
        kind = tf.gather(tables.kinds, node)
        return cls(
            node,
            node + tf.gather(tables.sizes, node),
            small % 4,
            tf.where(filled, cost, _NEVER),
            kind,
            kind + tf.gather(tables.sizes, kind),
            tf.gather(tables.families, kind),
        )

    def within(self, tables: Tables, column: int) -> tf.Tensor:
        """Returns `[terms, exclusions]`: whether a usual sense lies at or below that column."""
        tops, nodes = tables.exclusions[:, column], self.node[:, :, None]
        usual = (self.cost <= _SURE_COST) & (self.side != ONLY_ABOVE)
        inside = (tops <= nodes) & (nodes < tops + tf.gather(tables.sizes, tops))
        return tf.reduce_any(inside & usual[:, :, None], axis=1)
