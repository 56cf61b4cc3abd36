"""The edits between two aligned sentences: each one's relation, and its place in both of them."""

from typing import NamedTuple

import keras
import tensorflow as tf

from keras_entail.english.operators import FLAT, SOME, TOPS
from keras_entail.english.syntax import Role, Tag
from keras_entail.english.words import Trait
from keras_entail.prover.calculus import (
    CONVERSES,
    COVER,
    EXCLUSION,
    FORWARD,
    REVERSE,
    SAME,
    UNKNOWN,
    Grade,
)
from keras_entail.prover.engine.alignment import is_empty
from keras_entail.prover.engine.polarity import NOUNS, Polarity, direction, is_down
from keras_entail.prover.engine.trees import Trees, at
from keras_entail.prover.engine.units import UNINFLECTED, other_side
from keras_entail.prover.lexicon import tables as parts
from keras_entail.prover.lexicon.tables import Lexicon

PROVED, PRESUMED, GUESSED = map(int, Grade)
_VERBS = (Tag.VB, Tag.VBP, Tag.VBD, Tag.VBG, Tag.VBN)
_IN_WORD = (Role.AMOD, Role.COMPOUND, Role.ADVMOD)
_MODIFIERS = (*_IN_WORD, Role.OBL, Role.NMOD, Role.RELCL, Role.ACL, Role.ADVCL, Role.APPOS)
_SET_OFF = (Role.ADVMOD, Role.ADVCL, Role.ACL, Role.RELCL, Role.APPOS)  # if they have a comma
_DOUBLINGS = 6


class Edits(NamedTuple):
    """`[sentences, words]` tensors. An edit is kept at one word: in the premise, if it has one.

    Attributes:
        owner: For a word that is changed, the place of the word that stands for its edit; else -1.
        relation: From the premise to the hypothesis, before it is projected.
        grade: Its `Grade`.
        here: The effect on it in its own sentence, `[sentences, words, 5]`.
        there: The effect that it has, or would have, in the other sentence.
        operator: Whether it changes the places of other words.
        numeral: Whether it replaces a plain numeral by another.
        floor: `[sentences]`; the best grade that a chain of these edits can have.
        unguessable: `[sentences]`; whether it is a question, leaves its verb unsaid, or has an
            operator that the other lacks. A guess from such a sentence is worthless.
    """

    owner: tf.Tensor
    relation: tf.Tensor
    grade: tf.Tensor
    here: tf.Tensor
    there: tf.Tensor
    operator: tf.Tensor
    numeral: tf.Tensor
    floor: tf.Tensor
    unguessable: tf.Tensor


class _Finder:
    """Reads each edit from its own sentence to the other one, for both sentences at once."""

    def __init__(self, trees: Trees, polarity: Polarity, partners: tf.Tensor) -> None:
        self.trees, self.polarity, self.partners = trees, polarity, partners
        self.paired = partners >= 0
        self.same = self.paired & (trees.units.stem == self.across(trees.units.stem))
        self.operator = polarity.determiner | polarity.adverb
        self.full = trees.units.present & ~is_empty(trees)
        self.dropped = self.full & ~self.paired
        self.staying = self.full & self.paired
        # Where the first of two conjuncts is dropped, the second takes its place in the tree.
        heir = trees.first_child(self.staying & trees.role(Role.CONJ))
        self.heir = tf.where(self.dropped, heir, -1)
        self.torn = self.dropped & (self.heir < 0) & trees.has_child(self.staying)

    def across(self, values: tf.Tensor, places: tf.Tensor | None = None) -> tf.Tensor:
        """Returns the values of the counterparts: of each word, or of the words at `places`."""
        found = at(other_side(values), self.partners)
        return found if places is None else at(found, places)

    def owners(self) -> tf.Tensor:
        """A dropped phrase is one edit, and a conjunction goes with the dropped conjunct."""
        trees = self.trees
        inherits = trees.of_head(self.heir) == trees.places
        linking = trees.role(Role.CC) & trees.of_head(inherits)
        above = tf.where(linking, trees.of_head(trees.heads), trees.heads)
        owner = tf.where(self.dropped & at(self.dropped, above), above, trees.places)
        for _ in range(_DOUBLINGS):
            owner = at(owner, owner)
        return tf.where(self.dropped | (self.staying & ~self.same), owner, -1)

    def operators(self) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor, tf.Tensor]:
        """Returns the relation, grade and two places of each edit of an operator."""
        trees, polarity, closed = self.trees, self.polarity, self.trees.units.closed
        absent = tf.constant([SOME.ranges[scale] for scale in TOPS], tf.int64)
        others = tf.where(self.paired[..., None, None], self.across(closed.ranges), absent)
        relation = _of_ranges(closed.ranges, others)
        unsure = trees.has(Trait.DEFINITE) | trees.of_head(polarity.generic)
        unsure |= trees.has(Trait.ANY) & is_down(polarity.own)
        counting = tf.reduce_any(closed.counted > 0, [2, 3])
        unsure |= counting & ~trees.of_head(trees.role(Role.NSUBJ, Role.OBJ))
        anchored = trees.of_head(self.paired)
        generic = anchored & self.across(polarity.generic, trees.heads)
        unsure |= tf.where(self.paired, self.across(unsure), generic)

        # An adverb that the other sentence lacks would stand after the operators that it does here.
        ahead = self.across(polarity.phrase, trees.heads)
        their_heads = other_side(trees.parse.heads)[:, None, :] - 1
        siblings = their_heads == at(self.partners, trees.heads)[:, :, None]
        here = other_side(self.partners)[:, None, :]
        early = other_side(trees.role(Role.NSUBJ, Role.MARK) & trees.before_head)[:, None, :]
        earlier = tf.where(here >= 0, here < trees.places[:, :, None], early)
        earlier &= ~trees.has(Trait.FRAME)[:, :, None] | (here >= 0)
        handed = tf.matmul(tf.cast(siblings & earlier, tf.float32), other_side(polarity.own))
        there = tf.where(polarity.adverb[..., None], ahead + handed, ahead)
        there = tf.where(anchored[..., None], there, tf.constant(FLAT, tf.float32))
        there = tf.where(self.paired[..., None], self.across(polarity.phrase), there)
        return relation, tf.where(unsure, PRESUMED, PROVED), polarity.phrase, there

    def replacements(self, lexicon: Lexicon, rarity: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the relation and grade of each word to the other word that replaces it."""
        trees, units, has = self.trees, self.trees.units, self.trees.has
        wanted = tf.where(self.staying & ~self.same & ~self.operator)
        part = tf.where(trees.tag(*_VERBS), parts.VERB, parts.NOUN)
        part = tf.where(trees.tag(Tag.JJ, Tag.JJR, Tag.JJS, Tag.RB), parts.MODIFIER, part)
        own, theirs = (
            keras.tree.map_structure(lambda x, f=f: tf.gather_nd(f(x), wanted), (units.terms, part))
            for f in (tf.identity, self.across)
        )
        found, sure = lexicon.relate(own[0], theirs[0], tf.stack([own[1], theirs[1]], axis=1))
        shape = tf.shape(part, tf.int64)
        relation = tf.scatter_nd(wanted, found, shape)
        grade = tf.scatter_nd(wanted, tf.where(sure, PROVED, PRESUMED), shape)

        def either(mask: tf.Tensor) -> tf.Tensor:
            return mask | self.across(mask)

        # Under a modifier, two words that together cover everything no longer do.
        modified = either(trees.has_child(trees.role(*_MODIFIERS) & ~self.operator & self.full))
        relation = tf.where(modified & (relation >= COVER), relation - COVER, relation)
        small = trees.role(Role.CASE, Role.MARK, Role.AUX, Role.COP, Role.CC) | trees.tag(Tag.CD)
        closed = either(has(UNINFLECTED | _GOVERNING)) | (either(small) & (relation == UNKNOWN))

        # A compound, a word with a modifier of its own, or a rare word is likelier to be narrower.
        rarity += tf.where(trees.has_child(self.dropped & ~self.operator), 2**21, 0)
        their_text, their_rarity = self.across(units.text), self.across(rarity)
        ends = (units.shown == self.across(units.shown)) & (grade != PROVED)
        longer = tf.strings.length(units.text) > tf.strings.length(their_text)
        narrower = tf.where(ends, longer, rarity > their_rarity)
        guess = tf.where(
            ends | (rarity != their_rarity), tf.where(narrower, FORWARD, REVERSE), UNKNOWN
        )
        guessed = (relation == UNKNOWN) & (grade != PROVED) | ends
        relation, grade = tf.where(guessed, guess, relation), tf.where(guessed, GUESSED, grade)
        relation, grade = tf.where(closed, UNKNOWN, relation), tf.where(closed, GUESSED, grade)

        to_or = has(Trait.AND) & self.across(has(Trait.OR))
        to_and = has(Trait.OR) & self.across(has(Trait.AND))
        relation = tf.where(to_or, FORWARD, tf.where(to_and, REVERSE, relation))
        of_nouns = either(trees.of_head(trees.tag(*NOUNS)))
        return relation, tf.where(to_or | to_and, tf.where(of_nouns, PRESUMED, PROVED), grade)

    def droppings(self) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor, tf.Tensor]:
        """Returns the relation, grade and two places of dropping each phrase."""
        trees, polarity, has, role = self.trees, self.polarity, self.trees.has, self.trees.role
        inherited = self.heir >= 0
        conjunct = (role(Role.CONJ) | inherited) & ~self.torn
        first = tf.where(inherited, trees.places, trees.heads)
        disjunct = at(trees.has_child(role(Role.CONJ) & trees.has_child(has(Trait.OR))), first)
        second = tf.where(inherited, self.heir, trees.places)
        place = at(polarity.phrase, second)
        # "No dogs and cats" speaks of both.
        nouns = conjunct & at(trees.tag(*NOUNS), first) & ~disjunct
        shared = trees.has_child(polarity.determiner & is_down(polarity.own))
        union = nouns & at(shared, first) & ~at(trees.has_child(polarity.determiner), second)
        condition = role(Role.ADVCL) & trees.has_child(has(Trait.CONDITIONAL)) & ~self.torn
        relation = tf.where(conjunct & (disjunct | union) | condition, REVERSE, FORWARD)

        anchor = tf.where(inherited, self.heir, trees.heads)
        on_word, on_phrase = (at(effect, anchor) for effect in (polarity.word, polarity.phrase))
        # "He did not wait, because it rained" says both things, whatever negates the verb.
        aside = role(Role.ADVCL) & trees.has_child(has(Trait.ASIDE) & role(Role.MARK))
        aside |= role(*_SET_OFF) & trees.has_child(has(Trait.COMMA)) | role(Role.PARATAXIS)
        outer = condition | (aside & ~self.torn)
        here = tf.where(outer[..., None], on_phrase, on_word)
        here = tf.where(conjunct[..., None], place, here)
        here = tf.where(self.torn[..., None], polarity.word, here)
        as_word = direction(here) == direction(on_word)
        there = tf.where(
            (as_word & ~outer)[..., None],
            self.across(polarity.word, anchor),
            self.across(polarity.phrase, anchor),
        )
        # Objects of the verb that stays do not reach the other conjunct.
        lost = ~(as_word | (direction(here) == direction(on_phrase))) | ~at(self.paired, anchor)
        there = tf.where((lost | self.torn)[..., None], tf.constant(FLAT, tf.float32), there)

        in_scope = role(*_IN_WORD) | (direction(polarity.phrase) == direction(on_word)) | condition
        sure = tf.where(conjunct, ~(nouns & (here[..., 0] > 0)), role(*_MODIFIERS) & in_scope)
        grade = tf.where(self.torn, GUESSED, tf.where(sure, PROVED, PRESUMED))
        needed = role(Role.NSUBJ, Role.CSUBJ, Role.CASE, Role.MARK, Role.AUX, Role.COP, Role.PRT)
        grade = tf.where(needed & ~conjunct, GUESSED, grade)
        barred = has(Trait.UNDROPPABLE) & role(*_IN_WORD, Role.AUX, Role.OBL, Role.PARATAXIS)
        barred |= trees.has_child(has(Trait.UNDROPPABLE) & role(Role.CASE))  # "according to"
        barred |= has(_GOVERNING | Trait.ADVERB) & ~role(*_MODIFIERS[3:], Role.AMOD)
        barred |= direction(polarity.own) != 0
        return tf.where(barred & ~conjunct, UNKNOWN, relation), grade, here, there

    def unstated(self) -> tf.Tensor:
        """Marks the "?" of a question, and the last word of "I have not", which lacks its verb."""
        trees, units = self.trees, self.trees.units
        last = tf.cumsum(tf.cast(self.full, tf.int32), axis=1, reverse=True) == 1
        negation = (units.text == "not") | (units.text == "n't")
        return trees.has(Trait.QUESTION) | (last & negation)

    def floor(self) -> tf.Tensor:
        """Returns `[sentences]` grades, which say whether the words that stay keep their parts."""
        trees, role, units = self.trees, self.trees.role, self.trees.units
        heir = trees.of_head(self.heir)
        inherits = heir == trees.places
        heads = tf.where(
            inherits, trees.of_head(trees.heads), tf.where(heir >= 0, heir, trees.heads)
        )
        roles = tf.where(inherits, trees.of_head(trees.parse.roles), trees.parse.roles)
        root = roles == Role.ROOT.value
        content = self.staying & ~role(
            Role.CASE, Role.MARK, Role.AUX, Role.COP, Role.CC, Role.PUNCT
        )
        moved = content & ~root & (at(self.partners, heads) != self.across(heads))
        core = tf.where(root | (roles == Role.NSUBJ.value), roles, 0)
        recast = (content & (core != self.across(core))) | self.torn | self.unstated()

        # "chases" and "chase" are one word, but "chasing" and "chased" are not.
        form = tf.where(trees.tag(Tag.VBG), 1, tf.where(trees.tag(Tag.VBN), 2, 0))
        inflected = (
            self.staying & ~role(Role.AUX, Role.COP) & (units.text != self.across(units.text))
        )
        recast |= inflected & (form + self.across(form) == 3)
        moved |= inflected & self.same & (form != self.across(form))
        past = trees.tag(Tag.VBD) & (self.paired | role(Role.AUX) & ~trees.of_head(self.dropped))
        past = trees.anywhere(past & ~(self.paired & (units.text == self.across(units.text))))
        moved |= past != other_side(past)
        worst = tf.where(recast, GUESSED, tf.where(moved, PRESUMED, PROVED))
        return tf.reduce_max(worst, axis=1)


_GOVERNING = (
    Trait.NEGATIVE_HEAD
    | Trait.NEGATIVE_OBJECT
    | Trait.NEGATIVE_LINK
    | Trait.FLAT_LINK
    | Trait.CONDITIONAL
)


def find_edits(
    trees: Trees, polarity: Polarity, partners: tf.Tensor, lexicon: Lexicon, rarity: tf.Tensor
) -> Edits:
    finder = _Finder(trees, polarity, partners)
    paired, operator = finder.paired, finder.operator
    words = tf.where(trees.role(Role.CC)[..., None], polarity.phrase, polarity.word)
    replaced = (*finder.replacements(lexicon, rarity), words, finder.across(words))

    def pick(*cases: tf.Tensor) -> tf.Tensor:
        grow = (lambda mask: mask[..., None]) if cases[0].shape.rank == 3 else tf.identity
        return tf.where(grow(operator), cases[0], tf.where(grow(paired), cases[1], cases[2]))

    relation, grade, here, there = map(pick, finder.operators(), replaced, finder.droppings())
    # A phrase that is torn from the words around it may take a negation or a hedge with it.
    hedge = finder.dropped & ((direction(polarity.own) != 0) | trees.has(Trait.UNDROPPABLE))
    hedge = finder.torn & (trees.anywhere(hedge) | trees.has(Trait.FALSITY | _GOVERNING))
    relation = tf.where(hedge, UNKNOWN, relation)

    premise, hypothesis = tf.split(relation, 2)
    relation = tf.concat([premise, tf.gather(CONVERSES, hypothesis)], axis=0)
    closed = trees.units.closed
    numeral = (closed.counted[..., 0, 0] == 1) & (closed.ranges[..., 0, 1] == TOPS["count"])
    numeral &= closed.stand_in == ""
    changed = direction(polarity.own) != tf.where(paired, finder.across(direction(polarity.own)), 0)
    existential = tf.reduce_all(closed.ranges[..., 0] == 1, axis=2)
    plain = existential | trees.has(Trait.DEFINITE)
    operator &= changed | ~(plain & (~paired | finder.across(plain)))
    numeral &= operator & paired & finder.across(numeral)
    lacking = finder.dropped & finder.operator & (direction(polarity.own) != 0)
    unguessable = tf.reduce_any(finder.unstated() | lacking, axis=1)
    return Edits(
        finder.owners(),
        relation,
        grade,
        here,
        there,
        operator,
        numeral,
        finder.floor(),
        unguessable,
    )


def _of_ranges(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """Returns the relation of two operators, from their `[..., scales, 2]` ranges."""
    (low, high), (other_low, other_high) = tf.unstack(first, 2, -1), tf.unstack(second, 2, -1)
    tops = tf.constant(list(TOPS.values()), tf.int64)
    meet = tf.maximum(low, other_low) <= tf.minimum(high, other_high) + 1
    facts = {
        FORWARD: (low >= other_low) & (high <= other_high),
        REVERSE: (low <= other_low) & (high >= other_high),
        EXCLUSION: (high < other_low) | (other_high < low),
        COVER: meet & (tf.minimum(low, other_low) == 0) & (tf.maximum(high, other_high) == tops),
    }
    on_both = (high >= 0) & (other_high >= 0)
    found = tf.add_n([tf.where(tf.reduce_any(f & on_both, -1), bit, 0) for bit, f in facts.items()])
    return tf.where(found % 4 > 0, found % (SAME + 1), found)  # "at least 0" covers all by itself
