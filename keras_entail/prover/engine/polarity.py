"""Polarity: for each word, the summed `Effect` of all operators in whose scope it stands.

Scope follows the order of the words. An operator reaches its head and that head's later
dependents, but for those that stand apart, such as a clause with "because". A pass up the tree
brings each determiner to its noun phrase, and a pass down adds up the effects along each path.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from keras_entail.english.operators import (
    DETERMINERS,
    DOWN,
    FLAT,
    NONE,
    SOFT_DOWN,
    SOFT_UP,
    UP,
    Effect,
)
from keras_entail.english.syntax import Role, Tag
from keras_entail.english.words import Trait
from keras_entail.numeric.child_sum_composition import ChildSumComposition
from keras_entail.numeric.top_down_composition import TopDownComposition
from keras_entail.prover.engine.trees import Trees

ARGUMENTS = (Role.NSUBJ, Role.OBJ, Role.OBL)
NOUNS = (Tag.NN, Tag.NNS, Tag.NNP)
# The kinds of operator, which differ in the dependents that they reach.
_IN_NOUN, _ADVERB, _SUBJECT, _OBJECT, _LINK = range(5)


class Polarity(NamedTuple):
    """Effects are `[sentences, words, 5]`, and the rest is boolean `[sentences, words]`.

    Attributes:
        phrase: The effect on each word's whole phrase.
        word: That on the word itself, which its own dependents add to.
        own: The effect that the word's phrase has on its head.
        determiner: Whether it is the determiner of a noun phrase.
        adverb: Whether it is a negation, an adverb of frequency, or a frame around its clause.
        generic: Whether it is a bare plural subject, which may speak of the whole kind.
    """

    phrase: tf.Tensor
    word: tf.Tensor
    own: tf.Tensor
    determiner: tf.Tensor
    adverb: tf.Tensor
    generic: tf.Tensor


def is_down(effect: tf.Tensor) -> tf.Tensor:
    return effect[..., 0] % 2 == 1


def is_flat(effect: tf.Tensor) -> tf.Tensor:
    return effect[..., 1] > 0


def is_soft(effect: tf.Tensor) -> tf.Tensor:
    return effect[..., 2] > 0


def direction(effect: tf.Tensor) -> tf.Tensor:
    """Returns 0 for upward, 1 for downward and 2 for neither."""
    return tf.where(is_flat(effect), 2, tf.cast(is_down(effect), tf.int32))


def _if(mask: tf.Tensor, effect: Any, otherwise: Any = NONE) -> tf.Tensor:
    effect, otherwise = (
        tf.constant(each, tf.float32) if isinstance(each, Effect) else each
        for each in (effect, otherwise)
    )
    return tf.where(mask[..., None], effect, otherwise)


class Marker:
    """Marks polarity. Its two tree layers have no weights."""

    def __init__(self) -> None:
        self._up = ChildSumComposition(len(NONE), "sum", return_nodes=True, dtype="float32")
        self._down = TopDownComposition(len(NONE), "sum", dtype="float32")
        for layer in (self._up, self._down):
            layer.build((None, None, len(NONE)), (None, None))

    def __call__(self, trees: Trees) -> Polarity:
        has, role, closed = trees.has, trees.role, trees.units.closed
        adverb = (has(Trait.ADVERB) & ~role(Role.ROOT, Role.DET, Role.AMOD)) | has(Trait.FRAME)
        adverb &= ~role(Role.ROOT)
        determiner = has(Trait.DETERMINER) & role(Role.DET, Role.NUMMOD, Role.AMOD, Role.COMPOUND)
        determiner &= trees.before_head
        leading = determiner | role(Role.POSS)
        determiner &= trees.of_head(trees.first_child(leading)) == trees.places
        determined = trees.has_child(leading)
        # "Few came" has no noun.
        alone = has(Trait.DETERMINER) & ~has(Trait.DEFINITE) & role(*ARGUMENTS) & ~determined

        # With nothing to license it, "any" in a subject is the "any" of "any child can do it".
        negative = tf.reduce_any((closed.second[..., :2] + closed.first[..., :2]) > 0, axis=2)
        negative |= has(Trait.NEGATIVE_LINK | Trait.NEGATIVE_HEAD | Trait.QUESTION)
        free_choice = has(Trait.ANY) & trees.of_head(role(Role.NSUBJ)) & ~trees.anywhere(negative)
        first = _if(free_choice, SOFT_DOWN, closed.first)
        in_subject = trees.of_head(role(Role.NSUBJ) & trees.before_head)
        first = _if(has(Trait.PROPORTIONAL) & in_subject, FLAT, first)
        # In "Fido is a cat", the article says nothing.
        predicate = trees.has_child(role(Role.COP))
        first = _if(
            (closed.spelling == "a") | (trees.units.text == "a"),
            _if(trees.of_head(predicate), NONE, first),
            first,
        )
        second = _if(free_choice, DETERMINERS["every"].second, closed.second)

        argument = role(*ARGUMENTS) & ~predicate
        focus = has(Trait.FOCUS) & role(Role.ADVMOD) & trees.before_head
        neither = has(Trait.NEGATIVE_LINK) & role(Role.CC)
        on_argument = (adverb | focus | neither) & trees.of_head(argument)
        found = _if(determiner | alone | adverb, second) + _if(focus, FLAT) + _if(neither, DOWN)
        outward = self._gathered(trees, found, determiner | role(Role.POSS) | on_argument)
        bare = argument & ~determined & ~alone & trees.tag(Tag.NN, Tag.NNS)
        outward += _if(bare, UP) + _if(_mixed(trees, outward, determined), FLAT)
        present = trees.tag(Tag.VBP) | trees.has_child(trees.tag(Tag.VBP, Tag.MD))
        generic = bare & role(Role.NSUBJ) & trees.before_head & trees.of_head(present)

        link = role(Role.MARK, Role.CASE, Role.CC, Role.ADVMOD, Role.OTHER) & trees.before_head
        negative_link = link & has(Trait.NEGATIVE_LINK) & ~determiner
        flat_link = link & has(Trait.FLAT_LINK)
        ranking = role(Role.AMOD, Role.ADVMOD) & (trees.tag(Tag.JJS) | has(Trait.FOCUS))
        privative = role(Role.AMOD) & has(Trait.UNDROPPABLE)
        kept_in = trees.has_child(has(Trait.MANNER) & role(Role.CASE))
        own = _if(argument, _if(kept_in, UP, outward))
        for mask, effect in (
            (privative, SOFT_UP),
            (ranking & trees.before_head, FLAT),
            (role(Role.POSS), outward + tf.constant(SOFT_UP, tf.float32)),
            (flat_link, FLAT),
            (negative_link, DOWN),
            (determiner, first),
            (adverb, second),
        ):
            own = _if(mask, effect, own)
        kind = tf.where(argument, tf.where(role(Role.NSUBJ), _SUBJECT, _OBJECT), _IN_NOUN)
        kind = tf.where(adverb | focus, _ADVERB, kind)
        kind = tf.where(negative_link | flat_link | has(Trait.FRAME), _LINK, kind)

        later = (trees.heads[:, :, None] == trees.heads[:, None, :]) & (
            trees.places[:, :, None] < trees.places[:, None, :]
        )
        later &= (trees.parse.heads > 0)[:, :, None] & (trees.parse.heads > 0)[:, None, :]
        reaches = tf.gather(_reached(trees, adverb, determined), kind, batch_dims=1)

        def handed(arcs: tf.Tensor, effects: tf.Tensor) -> tf.Tensor:
            return tf.matmul(tf.cast(arcs, tf.float32), effects, transpose_a=True)

        # Below a downward operator, what keeps exclusion gives the whole sentence cover.
        own = _if(
            is_down(handed(later & reaches, own)), tf.gather(own, [0, 1, 2, 4, 3], axis=2), own
        )
        in_noun = _if(generic, SOFT_UP) + _if(alone, first)
        steps = handed(later & reaches, own) + _edges(trees, determiner | adverb)
        steps += _if(role(Role.ROOT), NONE, trees.of_head(in_noun))
        passed = (handed(later & ~reaches, own)[..., 0] > 0) & role(Role.ADVCL)
        steps += _if(passed & ~trees.has_child(has(Trait.CONDITIONAL)), SOFT_UP)
        phrase = self._down(steps, trees.parse.heads)
        word = phrase + trees.sum_of_children(own) + in_noun + _if(role(*ARGUMENTS), UP)
        return Polarity(phrase, word, own, determiner, adverb, generic)

    def _gathered(self, trees: Trees, effects: tf.Tensor, passes: tf.Tensor) -> tf.Tensor:
        """Adds to each word the effects that pass up to it. Other words hang on a new root."""
        heads = tf.where(passes & (trees.parse.heads > 0), trees.parse.heads + 1, 1)
        heads = tf.pad(tf.where(trees.parse.heads < 0, -1, heads), [[0, 0], [1, 0]])
        return self._up(tf.pad(effects, [[0, 0], [1, 0], [0, 0]]), heads)[:, 1:]


def _mixed(trees: Trees, outward: tf.Tensor, determined: tf.Tensor) -> tf.Tensor:
    """Whether a noun phrase joins quantifiers of two directions: "no dog and every cat"."""
    differs = direction(outward) != trees.of_head(direction(outward))
    return trees.has_child(trees.role(Role.CONJ) & determined & differs)


def _reached(trees: Trees, adverb: tf.Tensor, determined: tf.Tensor) -> tf.Tensor:
    """Returns `[sentences, kinds, words]`: whether an earlier operator of that kind reaches it."""
    has, role, has_child = trees.has, trees.role, trees.has_child
    after_comma = has_child(has(Trait.COMMA) & trees.before_head)
    apart = role(Role.PARATAXIS, Role.APPOS) | (
        role(Role.ADVCL, Role.ACL, Role.RELCL) & after_comma
    )
    apart |= role(Role.ADVCL) & has_child(has(Trait.APART) & role(Role.MARK, Role.ADVMOD))
    stated = role(Role.CCOMP, Role.CSUBJ, Role.ACL) & ~has_child(trees.tag(Tag.TO))  # not "how to"
    apart |= stated & trees.of_head(has(Trait.FACTIVE))
    conjunct, subject = role(Role.CONJ), has_child(role(Role.NSUBJ, Role.EXPL))
    alike = ~subject & ~has_child(has(Trait.BUT) & role(Role.CC))
    finite = trees.tag(Tag.VBP, Tag.VBD) | has_child(role(Role.AUX, Role.COP) | adverb)
    own_link = has_child(role(Role.MARK, Role.CASE) & ~has(Trait.RELATIVE))
    to_conjunct = {
        _IN_NOUN: alike & (~determined | has_child(has(Trait.ANY))) & ~finite,
        _ADVERB: alike & ~finite,
        _SUBJECT: ~subject,
        _OBJECT: tf.zeros_like(subject),
        _LINK: ~has_child(has(Trait.BUT)) & ~(own_link & has_child(has(Trait.NEGATIVE_LINK))),
    }
    return tf.stack(
        [
            tf.where(conjunct, reached, ~role(Role.PARATAXIS) if kind == _LINK else ~apart)
            for kind, reached in to_conjunct.items()
        ],
        axis=1,
    )


def _edges(trees: Trees, operator: tf.Tensor) -> tf.Tensor:
    """Returns the effect on each phrase of its head, and of its role."""
    has, role = trees.has, trees.role
    complement = role(Role.CCOMP, Role.XCOMP, Role.CSUBJ)
    negative = complement & trees.of_head(has(Trait.NEGATIVE_HEAD | Trait.NEGATIVE_OBJECT))
    negative |= (
        role(Role.ACL, Role.ADVCL)
        & trees.of_head(
            has(Trait.NEGATIVE_HEAD) & ~trees.tag(Tag.VB, Tag.VBP, Tag.VBD, Tag.VBG, Tag.VBN)
        )
        & trees.has_child(trees.tag(Tag.TO) | has(Trait.RELATIVE))
    )
    governed = role(Role.OBJ) | (role(Role.NMOD) & trees.of_head(trees.tag(*NOUNS)))
    negative |= governed & trees.of_head(has(Trait.NEGATIVE_OBJECT))

    falsity = has(Trait.FALSITY) & trees.has_child(role(Role.COP))
    stated = role(Role.CSUBJ, Role.CCOMP) | (role(Role.NSUBJ) & has(Trait.STATEMENT))
    stated |= role(Role.ACL, Role.RELCL) & trees.has_child(role(Role.NSUBJ) & ~has(Trait.RELATIVE))
    negative |= stated & trees.of_head(falsity)

    clear = role(Role.ROOT, *ARGUMENTS) | operator
    loose = has(Trait.CONDITIONAL | Trait.POSSIBLY) | role(Role.CC)
    edges = _if(negative, DOWN, _if(role(Role.CCOMP, Role.CSUBJ), SOFT_UP, _if(clear, NONE, UP)))
    return edges + _if(role(Role.ROOT) & trees.anywhere(loose), UP)
