"""Experiment 3: sentences such as `( ( most ( not pets ) ) walk )`, related by model checking.

A world is a finite set of entities that obey the lexicon. Every noun is true of some entity and
false of some other, so "all" implies "some". A verb may be true of everything or of nothing.
"""

import functools
import itertools
import random
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from keras_entail.logic.relations import Problem, relation_of_regions
from keras_entail.trees.treebank import symbols

NOUNS = ("warthogs", "mammals", "turtles", "reptiles", "pets")
VERBS = ("walk", "move", "swim", "growl")
_IMPLIES = (("warthogs", "mammals"), ("turtles", "reptiles"), ("walk", "move"), ("swim", "move"))
_EXCLUDES = (("mammals", "reptiles"), ("walk", "swim"), ("swim", "growl"))

# Each is a test of how many of the noun's entities the verb is true of, and how many it is not.
_TESTS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "some": lambda yes, no: yes >= 1,
    "two": lambda yes, no: yes >= 2,
    "three": lambda yes, no: yes >= 3,
    "most": lambda yes, no: yes > no,
    "all": lambda yes, no: no == 0,
}
_NEGATED = {
    "no": "some",
    "lt_two": "two",
    "lt_three": "three",
    "not_most": "most",
    "not_all": "all",
}
QUANTIFIERS = (*_TESTS, *_NEGATED)

# More entities of one kind than this change no relation; a test tries a higher bound.
_MOST_OF_A_KIND = 4
_OUTSIDE, _YES, _NO = range(3)
_FORM = re.compile(r"\( \( (\S+) (\S+|\( not \S+ \)) \) (\S+|\( not \S+ \)) \)")

_Literal = tuple[str, bool]  # a word, and whether it is affirmed
_Kinds = frozenset[tuple[int, int]]


class _Sentence(NamedTuple):
    quantifier: str
    noun: _Literal
    verb: _Literal

    def __str__(self) -> str:
        noun, verb = (
            word if plain else f"( not {word} )" for word, plain in (self.noun, self.verb)
        )
        return f"( ( {self.quantifier} {noun} ) {verb} )"


def quantifier_relation(premise: str, hypothesis: str) -> str:
    """Returns the relation between the sets of worlds in which two sentences are true.

    >>> quantifier_relation("( ( all mammals ) walk )", "( ( some warthogs ) move )")
    '<'
    """
    return _relation(_parse(premise), _parse(hypothesis))


def generate_quantifiers(
    train: int = 27_000, test: int = 6_700, seed: int = 0
) -> tuple[list[Problem], list[Problem]]:
    """Splits the 800 sentences two to one, then draws up to this many pairs within each part.

    Most pairs are independent (`#`); as in the published files, about a third of those drawn are.
    """
    rng = random.Random(seed)
    nouns, verbs = (list(itertools.product(words, (True, False))) for words in (NOUNS, VERBS))
    sentences = list(itertools.starmap(_Sentence, itertools.product(QUANTIFIERS, nouns, verbs)))
    rng.shuffle(sentences)

    def pairs(part: list[_Sentence], count: int) -> list[Problem]:
        labelled = [(x, y, _relation(x, y)) for x, y in itertools.product(part, repeat=2)]
        rng.shuffle(labelled)
        related = [row for row in labelled if row[2] != "#"][: count - count // 3]
        independent = [row for row in labelled if row[2] == "#"]
        rows = related + independent[: min(len(related) // 2, count // 3)]
        return [Problem(str(x), str(y), label) for x, y, label in rng.sample(rows, len(rows))]

    cut = len(sentences) * 2 // 3
    return pairs(sentences[:cut], train), pairs(sentences[cut:], test)


def _parse(text: str) -> _Sentence:
    if found := _FORM.fullmatch(" ".join(symbols(text))):
        noun, verb = ((g.split()[2], False) if " " in g else (g, True) for g in found.groups()[1:])
        if found[1] in QUANTIFIERS and noun[0] in NOUNS and verb[0] in VERBS:
            return _Sentence(found[1], noun, verb)
    raise ValueError(f"not a sentence of the quantifier grammar: {text!r:.80}")


def _relation(x: _Sentence, y: _Sentence) -> str:
    return _relations(_kinds(x.noun, x.verb, y.noun, y.verb))[x.quantifier, y.quantifier]


@functools.cache
def _entities() -> list[frozenset[str]]:
    """Returns each set of words that the lexicon allows to be true of one entity."""
    words = (*NOUNS, *VERBS)
    masks = itertools.product((False, True), repeat=len(words))
    return [
        entity
        for entity in (frozenset(itertools.compress(words, mask)) for mask in masks)
        if all(general in entity for word, general in _IMPLIES if word in entity)
        and not any(first in entity and second in entity for first, second in _EXCLUDES)
    ]


@functools.cache
def _kinds(noun: _Literal, verb: _Literal, other_noun: _Literal, other_verb: _Literal) -> _Kinds:
    """Two sentences tell at most nine kinds of entity apart; returns those that can exist."""

    def role(entity: frozenset[str], noun: _Literal, verb: _Literal) -> int:
        if (noun[0] in entity) != noun[1]:
            return _OUTSIDE
        return _YES if (verb[0] in entity) == verb[1] else _NO

    return frozenset((role(e, noun, verb), role(e, other_noun, other_verb)) for e in _entities())


@functools.cache
def _relations(kinds: _Kinds, most: int = _MOST_OF_A_KIND) -> dict[tuple[str, str], str]:
    """Checks each pair of quantifiers in every world with up to `most` entities of each kind."""
    # Entities outside both nouns matter only by existing.
    limits = [2 if kind == (_OUTSIDE, _OUTSIDE) else most + 1 for kind in kinds]
    counts = np.indices(limits, np.int8).reshape(len(kinds), -1)  # [kinds, worlds]
    allowed = np.ones(counts.shape[1], bool)
    outcomes = np.zeros(counts.shape[1], np.int16)  # for each sentence, a bit for each test
    for side in range(2):
        outside, yes, no = (
            counts[[kind[side] == role for kind in kinds]].sum(axis=0, dtype=np.int8)
            for role in (_OUTSIDE, _YES, _NO)
        )
        allowed &= (outside > 0) & (yes + no > 0)
        for test in _TESTS.values():
            outcomes = outcomes << 1 | test(yes, no)
    possible = np.flatnonzero(np.bincount(outcomes[allowed]))

    def truths(quantifier: str, side: int) -> np.ndarray:
        bit = (
            (2 - side) * len(_TESTS) - 1 - list(_TESTS).index(_NEGATED.get(quantifier, quantifier))
        )
        return (possible >> bit & 1).astype(bool) ^ (quantifier in _NEGATED)

    relations = {}
    for first, second in itertools.product(QUANTIFIERS, repeat=2):
        x, y = truths(first, 0), truths(second, 1)
        regions = (bool(region.any()) for region in (x & y, x & ~y, ~x & y, ~x & ~y))
        relations[first, second] = relation_of_regions(*regions)
    return relations
