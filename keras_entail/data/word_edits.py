"""Small changes to a sentence as text. They need no parse, and a teacher judges what they do."""

import collections
import random
import re
from collections.abc import Iterable, Iterator, Mapping, Set

import numpy as np

from keras_entail.text.passages import FUNCTION_WORDS

Gap = tuple[tuple[str, str], re.Match[str]]  # a word, after the words on its two sides

_WORD = re.compile(r"[^\W\d_]+")
_GLUE = {"a", "an", "the", "is", "are", "of", "and", "to"}
_PHRASE_START = re.compile(
    r"(?<=[,;:])\s+|\s+(?=(?:and|but|or|so|because|while|when|which|who|that|if|as|"
    r"in|on|at|with|for|from|by|after|before|during|near)\s)"
)
_VERBS = "is|are|was|were|has|have|had|do|does|did|can|could|would|should|will"
_NEGATED = re.compile(rf"\b({_VERBS})(?: not| ?n't| never)\b|\bnever ")
_AFFIRMED = re.compile(r"\b(is|are|was|were|can|could|would|should|will)\b(?! ?n?'t)")
_NEIGHBOURS = 10
_WORDS_AT_ONCE = 1024


def content_words(sentence: str) -> list[str]:
    return [word for word in _WORD.findall(sentence.lower()) if word not in _GLUE]


def gaps(sentence: str) -> Iterator[Gap]:
    """Yields each content word, after the words on its two sides."""
    words = list(_WORD.finditer(sentence))
    around = ["", *(word[0].lower() for word in words), ""]
    for before, word, after in zip(around, words, around[2:], strict=False):
        if word[0].lower() not in _GLUE:
            yield (before, after), word


def replaced(word: re.Match[str], new: str) -> str:
    """Returns the sentence in which `word` was found, with `new` in its place."""
    new = new[0].upper() + new[1:] if word[0][0].isupper() else new
    return word.string[: word.start()] + new + word.string[word.end() :]


def negated(sentence: str) -> str | None:
    """Takes a negation out, or else puts one in."""
    if found := _NEGATED.search(sentence):
        return sentence[: found.start()] + (found[1] or "") + sentence[found.end() :]
    new = _AFFIRMED.sub(r"\1 not", sentence, count=1)
    return new if new != sentence else None


def without_a_phrase(sentence: str, rng: random.Random) -> str | None:
    """Leaves out one phrase that follows a comma, a conjunction or a preposition."""
    phrases = _PHRASE_START.split(sentence)
    if len(phrases) < 2:
        return None
    del phrases[rng.randrange(1, len(phrases))]
    return " ".join(phrases).rstrip(",;:")


def shortened(sentence: str, words: int, keep: Set[str]) -> str | None:
    """Cuts a sentence to `words` words, each time at the end whose phrase has less of `keep`."""
    phrases = collections.deque(_PHRASE_START.split(sentence))
    while sum(len(phrase.split()) for phrase in phrases) > words and phrases:
        first, last = (len(keep & {*content_words(phrases[end])}) for end in (0, -1))
        phrases.popleft() if first < last else phrases.pop()
    return " ".join(phrases).rstrip(",;:") or None


def near_words(vectors: Mapping[str, np.ndarray], sentences: Iterable[str]) -> dict[str, list[str]]:
    """Returns the words whose vectors are nearest to each word's, among those of `sentences`.

    They are its synonyms, opposites and siblings, which a student on those vectors confuses.
    """
    used = {word for sentence in sentences for word in content_words(sentence)}
    words = sorted((used - FUNCTION_WORDS) & vectors.keys())
    count = min(_NEIGHBOURS, len(words) - 1)
    if count < 1:
        return {}
    table = np.stack([vectors[word] for word in words])
    table = table / np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-9)
    near: dict[str, list[str]] = {}
    for start in range(0, len(words), _WORDS_AT_ONCE):
        cosines = table[start : start + _WORDS_AT_ONCE] @ table.T
        np.fill_diagonal(cosines[:, start:], -np.inf)
        best = np.sort(np.argpartition(-cosines, count - 1)[:, :count])
        near |= {words[start + row]: [words[n] for n in found] for row, found in enumerate(best)}
    return near
