"""Neutral training pairs, made of sentences from different rows.

SNLI's writers called a hypothesis about another scene a contradiction, and a model that has seen
only those does the same with any two sentences.
"""

import collections
import random
import re
from collections.abc import Iterator, Sequence

from keras_entail.corpora.rewrites import Row
from keras_entail.data.labels import ENTAILMENT, NEUTRAL
from keras_entail.data.pairs import Pair
from keras_entail.data.word_edits import negated
from keras_entail.text.passages import FUNCTION_WORDS

_TRIES = 100
_CANDIDATES = 12  # at most; of these, the sentence that shares most words is taken
_DENIED_SHARE = 0.2
_SOMEONE_DOING = re.compile(
    r"(?:an?|the) (.+?) (?:is |are |was |were )?(\w+ing\b.*)", re.IGNORECASE
)


def mismatched(pairs: Sequence[Pair], count: int, seed: int) -> list[Row]:
    """Gives sentences another row's hypothesis. Every other pair is of one topic."""
    rng, rows = random.Random(seed), []
    on_one_topic = _on_one_topic([pair for pair in pairs if pair.label == ENTAILMENT], rng)
    for number in range(count):
        own, other = rng.choice(pairs), rng.choice(pairs)
        first = own.premise if rng.random() < 0.7 else own.hypothesis
        if number % 2 and (row := next(on_one_topic, None)):
            rows.append(row)
        elif own.premise != other.premise and first != other.hypothesis:
            rows.append(("mismatched", first, other.hypothesis, NEUTRAL))
    return rows


def _content(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())) - FUNCTION_WORDS


def _differ(first: set[str], second: set[str]) -> bool:
    """Where only one word gives way to another, the two may well exclude each other."""
    return not (first <= second or second <= first) and len(first ^ second) > 2


def _on_one_topic(entailed: Sequence[Pair], rng: random.Random) -> Iterator[Row]:
    """Yields true statements of two rows, which share a word and differ in more than one."""
    words = [_content(pair.hypothesis) for pair in entailed]
    having = collections.defaultdict(list)
    for row, own in enumerate(words):
        for word in own:
            having[word].append(row)

    def apart(first: int, second: int) -> bool:
        own = entailed[first].premise == entailed[second].premise
        return not own and _differ(words[first], words[second])

    misses = 0
    while entailed and misses < _TRIES:
        first, misses = rng.randrange(len(entailed)), misses + 1
        draws = rng.randint(1, _CANDIDATES)
        shared = rng.choices(sorted(words[first]), k=draws) if words[first] else []
        if near := [row for word in shared if apart(first, row := rng.choice(having[word]))]:
            misses, second = 0, max(near, key=lambda row: len(words[first] & words[row]))
            pair = [entailed[first].hypothesis, entailed[second].hypothesis]
            doings = [_SOMEONE_DOING.fullmatch(text) for text in pair]
            if doings[0] and doings[1] and _differ(*(_content(d[2]) for d in doings if d)):
                pair[1] = pair[0][: doings[0].start(2)] + doings[1][2]  # the same subject
            if rng.random() < _DENIED_SHARE:
                pair[0] = _denied(pair[0], rng)
            rng.shuffle(pair)
            yield "same topic", pair[0], pair[1], NEUTRAL


def _denied(sentence: str, rng: random.Random) -> str:
    """Without these, a negation beside a shared word would always mean a contradiction."""
    if (found := _SOMEONE_DOING.fullmatch(sentence)) and rng.random() < 0.6:
        return f"There is no {found[1]} {found[2]}"
    return negated(sentence) or sentence
