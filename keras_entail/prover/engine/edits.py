"""The edits between two aligned sentences, as the tables `edit` and `doubt` judge them."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_entail.english.syntax import Role, Tag
from keras_entail.prover.calculus import (
    CODES,
    CONVERSES,
    COVER,
    EXCLUSION,
    FORWARD,
    REVERSE,
    SAME,
    UNKNOWN,
    Grade,
    Kind,
)
from keras_entail.prover.engine.matcher import Bits, Marks, Table, match
from keras_entail.prover.engine.polarity import Polarity, direction
from keras_entail.prover.engine.tensors import at, followed, other_side
from keras_entail.prover.engine.trees import Trees
from keras_entail.prover.engine.units import Units
from keras_entail.prover.lexicon import tables as parts
from keras_entail.prover.lexicon.tables import Lexicon, Link
from keras_entail.prover.rules.book import SCALES, Rulebook, effect

_VERBS, _MODIFIERS = (
    {Tag.VB, Tag.VBP, Tag.VBD, Tag.VBG, Tag.VBN},
    {Tag.JJ, Tag.JJR, Tag.JJS, Tag.RB},
)
_PARTS = [
    parts.VERB if t in _VERBS else parts.MODIFIER if t in _MODIFIERS else parts.NOUN for t in Tag
]
_COMPUTED = ("lexicon", "range", "exact", "guess")  # in a rule, relations that are no symbol
_PLACES = ("word", "head", "clause", "phrase", "heir", "operator", "sentence")
_OF_ENGINE = ("heir", "own_edit", "goes_up", "operator", "indifferent", "leads_clause")
_FLAT = np.array(effect("flat"), np.float32)
# Without an operator, a clause is read as with "some" or "sometimes".
_ABSENT = np.array(
    [[1, top] if s not in ("value", "force") else [np.nan] * 2 for s, (_, top) in SCALES.items()],
    np.float64,
)


def grade_of(name: str) -> int:
    return Grade[name.upper()].value


def kind_of(name: str) -> int:
    return Kind[name.upper()].value


class Edits(NamedTuple):
    """`[sentences, words]` tensors. An edit is kept at one word: in the premise, if it has one.

    Attributes:
        owner: For a word that is changed, the place of the word that stands for its edit; else -1.
        rule: Its rule, counted from 1.
        relation: From the premise to the hypothesis, before it is projected.
        grade: Its `Grade`.
        kind: Its `Kind`.
        here: The effect on it in its own sentence, `[sentences, words, 5]`.
        there: The effect that it has, or would have, in the other sentence.
        operator: Whether it changes the places of other words.
        numeral: Whether it replaces a plain numeral by another.
        doubts: `[sentences, rules]`: which rules of the table `doubt` hold.
        floor: `[sentences]`: the best grade of a chain, by those and the words that stay.
        floor_kind: `[sentences]`: the last of their kinds.
    """

    owner: tf.Tensor
    rule: tf.Tensor
    relation: tf.Tensor
    grade: tf.Tensor
    kind: tf.Tensor
    here: tf.Tensor
    there: tf.Tensor
    operator: tf.Tensor
    numeral: tf.Tensor
    doubts: tf.Tensor
    floor: tf.Tensor
    floor_kind: tf.Tensor


class Editor:
    """Reads each edit from its own sentence to the other one, for both sentences at once."""

    def __init__(self, book: Rulebook, lexicon: Lexicon, marks: Marks) -> None:
        self.edits, self.doubts = Table(book["edit"]), Table(book["doubt"])
        self._lexicon, self._marks = lexicon, marks

    def __call__(
        self, units: Units, trees: Trees, bits: Bits, polarity: Polarity, rarity: tf.Tensor
    ) -> tuple[Edits, Bits]:
        paired, full = trees.partners >= 0, (trees.stems != 0) & ~bits["empty"]
        same, dropped = paired & (trees.stems == _across(trees, trees.stems)), full & ~paired
        link = self._links(
            units, trees, full & paired & (units.forms != _across(trees, units.forms))
        )
        bits = bits.with_masks(
            {
                "kept": same,
                "equal": paired & (units.forms == _across(trees, units.forms)) & same,
                "changed": full & paired & ~same,
                "staying": full & paired,
                "dropped": dropped,
                "sure": link.sure,
                "usual": link.usual,
                "opposite": link.opposite & (link.relation == EXCLUSION),
                "stated": link.stated,
                "excluded": link.relation >= EXCLUSION,
                "related": link.relation != UNKNOWN,
                "upward": direction(polarity.phrase) == 0,
                "turning": direction(polarity.own) != 0,
                "astray": direction(polarity.phrase) != direction(at(polarity.word, trees.heads)),
            }
        )
        theirs = tf.where(paired[..., None, None], _across(trees, units.ranges), _ABSENT)
        facts = _facts(units.ranges, theirs, units.steps)
        exact = np.array([scale == "value" for scale in SCALES])
        by_range, by_value = _of_ranges(facts, ~exact), _of_ranges(facts, exact)
        settled = tf.bitwise.bitwise_and(by_range, FORWARD | EXCLUSION)
        agreed = tf.bitwise.bitwise_and(settled, by_value)  # whether or not it means "at least"
        bits = bits.with_masks({"settles": settled > 0, "agreed": agreed > 0})
        bits = self._marks(bits, trees.slots, _OF_ENGINE)
        heirs = tf.where(dropped, trees.first_child(bits["heir"]), -1)
        proxies = followed(tf.where(heirs >= 0, heirs, trees.places))
        bits = bits.with_masks(_structure(trees, heirs, proxies))
        bits = self._marks(bits, trees.slots, {*self.edits.program.bits, *self.doubts.program.bits})

        table, rule = self.edits, self.edits.first(bits, trees.slots)
        computed = [link.relation, by_range, by_value]
        computed += [
            _guess(units, trees, rarity),
            table.column(rule, "relation", "#", lambda r: CODES.get(r, 0)),
        ]
        source = table.column(rule, "relation", "#", lambda r: (*_COMPUTED, r).index(r))
        relation = tf.gather(tf.stack(computed, axis=2), source, batch_dims=2)
        premise, hypothesis = tf.split(relation, 2)
        relation = tf.concat([premise, tf.gather(CONVERSES, hypothesis)], axis=0)
        place = table.column(rule, "place", "word", _PLACES.index)
        here, there = (
            tf.gather(tf.stack(options, axis=2), place, batch_dims=2)
            for options in zip(*_places(trees, bits, polarity, proxies), strict=True)
        )
        grade = table.column(rule, "grade", "guessed", grade_of)
        kind = table.column(rule, "kind", "plain", kind_of)

        # A word that stays is a step only if that says more than "the same".
        turned = paired & tf.where(
            bits["premise"], relation != SAME, _across(trees, relation) != SAME
        )
        step = full & paired & (~same | turned | (bits["numeral"] & ~bits["equal"]))
        operator = bits["operator"] & ~(
            bits["indifferent"] & (~paired | _across(trees, bits["indifferent"]))
        )
        numeral = paired & bits["bare_numeral"] & _across(trees, bits["bare_numeral"])
        doubts = tf.transpose(match(self.doubts.program, bits, trees.slots))
        doubts = tf.reduce_max(bits.words.padded(doubts), axis=1)
        held = tf.cast(doubts, tf.int32) * tf.range(1, len(self.doubts.rules) + 1)
        quiet = full & paired & ~step & bits["premise"]
        floor, floor_kind = (
            tf.maximum(
                tf.reduce_max(tf.where(quiet, own, 0), axis=1),
                tf.reduce_max(self.doubts.column(held, key, default, read), axis=1),
            )
            for own, key, default, read in (
                (grade, "grade", "proved", grade_of),
                (kind, "kind", "plain", kind_of),
            )
        )
        owner = tf.where(dropped | step, _owners(trees, bits, dropped), -1)
        found = owner, rule, relation, grade, kind, here, there, operator, numeral
        return Edits(*found, doubts, floor, floor_kind), bits

    def _links(self, units: Units, trees: Trees, wanted: tf.Tensor) -> Link:
        rows, own = tf.where(wanted), (units.terms, tf.gather(_PARTS, trees.tags))
        (first, part), (second, their_part) = (
            tf.nest.map_structure(lambda t: tf.gather_nd(t, places), own)  # noqa: B023
            for places in (rows, _rows_across(trees, rows))
        )
        link = self._lexicon.relate(first, second, tf.stack([part, their_part], axis=1))
        found = tf.stack([tf.cast(each, tf.int32) for each in link], axis=1)
        found = tf.scatter_nd(rows, found, tf.concat([tf.shape(wanted, tf.int64), [len(link)]], 0))
        relation, *flags = tf.unstack(found, len(link), axis=2)
        return Link(relation, *(flag > 0 for flag in flags))


def _across(trees: Trees, values: tf.Tensor) -> tf.Tensor:
    return at(other_side(values), trees.partners)


def _rows_across(trees: Trees, rows: tf.Tensor) -> tf.Tensor:
    count = tf.shape(trees.heads, tf.int64)[0]
    partners = tf.cast(tf.gather_nd(trees.partners, rows), tf.int64)
    return tf.stack([(rows[:, 0] + count // 2) % count, partners], axis=1)


def _structure(trees: Trees, heirs: tf.Tensor, proxies: tf.Tensor) -> dict[str, tf.Tensor]:
    """Compares the two trees, once each heir has taken the place of its dropped head."""
    tops = followed(tf.where(at(heirs, trees.heads) == trees.places, trees.heads, trees.places))
    heads, roles = at(proxies, at(trees.heads, tops)), at(trees.roles, tops)
    root = roles == Role.ROOT.value
    core = tf.where(root | (roles == Role.NSUBJ.value), roles, 0)
    return {
        "bequeaths": heirs >= 0,
        "moved": ~root & (at(trees.partners, heads) != _across(trees, heads)),
        "recast": core != _across(trees, core),
    }


def _owners(trees: Trees, bits: Bits, dropped: tf.Tensor) -> tf.Tensor:
    """A dropped phrase is one edit, but for what the marks set apart or hand further up."""
    above = tf.where(bits["goes_up"], at(trees.heads, trees.heads), trees.heads)
    return followed(tf.where(dropped & at(dropped, above) & ~bits["own_edit"], above, trees.places))


def _places(
    trees: Trees, bits: Bits, polarity: Polarity, proxies: tf.Tensor
) -> list[tuple[tf.Tensor, tf.Tensor]]:
    """Returns for each of `_PLACES` the effect on an edit in its own sentence, and in the other."""

    def there(effects: tf.Tensor, anchor: tf.Tensor) -> tf.Tensor:
        partner = at(trees.partners, anchor)
        return tf.where((partner >= 0)[..., None], at(other_side(effects), partner), _FLAT)

    word, phrase, heads = polarity.word, polarity.phrase, trees.heads
    anchors = at(proxies, heads)
    # An operator that the other sentence lacks would stand after those that it does here.
    theirs = tf.gather(
        other_side(trees.child), tf.maximum(at(trees.partners, anchors), 0), batch_dims=1
    )
    back = other_side(trees.partners)[:, None, :]
    early = other_side(bits["leads_clause"])[:, None, :] & ~bits["frame"][:, :, None]
    earlier = tf.where(back >= 0, back < trees.places[:, :, None], early)
    handed = tf.matmul(theirs * tf.cast(earlier, tf.float32), other_side(polarity.own))
    inserted = there(phrase, anchors) + tf.where(bits["determining"][..., None], 0.0, handed)
    as_operator = tf.where((trees.partners >= 0)[..., None], there(phrase, trees.places), inserted)
    alike = (direction(phrase) == direction(at(word, heads)))[..., None]
    return [
        (word, there(word, trees.places)),
        (at(word, heads), there(word, anchors)),
        (at(phrase, heads), there(phrase, anchors)),
        (phrase, tf.where(alike, there(word, anchors), there(phrase, anchors))),
        (
            at(phrase, proxies),
            tf.where(
                (direction(at(phrase, proxies)) == direction(word))[..., None],
                there(word, proxies),
                there(phrase, proxies),
            ),
        ),
        (phrase, as_operator),
        (tf.zeros_like(word), tf.zeros_like(word)),
    ]


def _guess(units: Units, trees: Trees, rarity: tf.Tensor) -> tf.Tensor:
    """A compound, a word with a modifier of its own, or a rare word is likelier to be narrower."""
    lost = tf.cast((trees.partners < 0) & (trees.roles != Role.DET.value), tf.float32)
    rarity += tf.where(tf.matmul(trees.child, lost[..., None])[..., 0] > 0, 2**21, 0)
    ends = units.shown == _across(trees, units.shown)
    size = tf.where(ends, tf.strings.length(units.text), rarity)
    more = tf.sign(size - _across(trees, size))
    return tf.gather([REVERSE, UNKNOWN, FORWARD], more + 1)


def _facts(first: tf.Tensor, second: tf.Tensor, steps: tf.Tensor) -> tf.Tensor:
    """Returns `[..., scales, 4]`: each bit of a relation, by two ranges on each scale."""
    (low, high), (other_low, other_high) = tf.unstack(first, 2, -1), tf.unstack(second, 2, -1)
    bottoms, tops = np.array([*SCALES.values()], np.float64).T
    meet = (low <= other_high + steps) & (other_low <= high + steps)
    whole = ((low <= bottoms) | (other_low <= bottoms)) & ((high >= tops) | (other_high >= tops))
    facts = [
        (low >= other_low) & (high <= other_high),
        (low <= other_low) & (high >= other_high),
        (high < other_low) | (other_high < low),
        meet & whole,
    ]
    return tf.stack(facts, axis=-1)


def _of_ranges(facts: tf.Tensor, scales: np.ndarray) -> tf.Tensor:
    held = tf.reduce_any(facts & scales[:, None], axis=-2)
    found = tf.reduce_sum(tf.where(held, [FORWARD, REVERSE, EXCLUSION, COVER], 0), axis=-1)
    return tf.where(found % 4 > 0, found % (SAME + 1), found)  # "at least 0" covers all by itself
