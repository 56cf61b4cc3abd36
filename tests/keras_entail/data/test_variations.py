import itertools
import random

import numpy as np
import pytest

from keras_entail.data import Pair, word_edits
from keras_entail.data.variations import Variations, mixed

PAIRS = [
    Pair("After the storm, a dog is asleep on the porch of an old house.", "A dog is asleep.", "e"),
    Pair("A cat sleeps near the fire.", "The cat isn't awake.", "e"),
    Pair("A cat sleeps near the fire.", "A cat is outside.", "n"),
]


def made(**options):
    rows = itertools.islice(mixed(Variations(PAIRS, [], **options).makers(), PAIRS, 0), 300)
    return {(kind, *pair) for kind, pair in rows}


@pytest.mark.parametrize(
    ("sentence", "other"),
    [
        ("It is cold.", "It is not cold."),
        ("It isn't cold.", "It is cold."),
        ("They did n't go.", "They did go."),
        ("She never sings.", "She sings."),
        ("They can't go.", None),
        ("Dogs bark.", None),
    ],
)
def test_a_negation_comes_or_goes(sentence, other):
    assert word_edits.negated(sentence) == other


def test_a_phrase_goes_but_never_the_first():
    found = {
        word_edits.without_a_phrase("We ate, then slept in a barn", random.Random(n))
        for n in range(20)
    }
    assert found == {"We ate, in a barn", "We ate, then slept"}
    assert word_edits.without_a_phrase("Dogs bark.", random.Random(0)) is None


def test_a_long_premise_keeps_the_part_that_its_hypothesis_is_about():
    rows = made(max_words=9)
    assert ("negated", "a dog is asleep", "A dog is not asleep.") in rows
    assert max(len(f"{p} {h}".split()) for _, p, h in rows) == 9
    assert max(len(f"{p} {h}".split()) for _, p, h in made()) > 9


def test_near_words_are_those_with_the_nearest_vectors(monkeypatch):
    monkeypatch.setattr(word_edits, "_NEIGHBOURS", 1)
    vectors = {"dog": [1, 0], "cat": [1, 0.1], "wolf": [1, 0], "asleep": [0, 1], "awake": [0.1, 1]}
    rows = made(vectors={word: np.array(vector, "f4") for word, vector in vectors.items()})
    apart = {h for kind, p, h in rows if kind == "one word apart" and p == "A dog is asleep."}
    assert apart == {"A cat is asleep.", "A dog is awake."}  # no training sentence has a wolf
    assert "near word" in {kind for kind, *_ in rows} - {kind for kind, *_ in made()}
