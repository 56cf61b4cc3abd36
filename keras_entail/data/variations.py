"""New pairs for a teacher to label, from training pairs and the captions of their images."""

import collections
import itertools
import random
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np

from keras_entail.data import word_edits
from keras_entail.data.pairs import Pair
from keras_entail.data.word_edits import Gap, content_words, gaps, replaced

T = TypeVar("T")
Sentences = tuple[str, str]
Maker = Callable[[random.Random], Iterator[Sentences | None]]  # None is a draw that failed

_NEAREST = 8
_QUERIES_AT_ONCE = 256
_PATIENCE = 2000  # draws in a row that bring nothing new, after which a kind is used up
_FEWEST_WORDS = 4  # of a premise that was cut


def spelling(sentence: str) -> str:
    """What a caption and its copy in a corpus share, although they are tokenized differently."""
    return re.sub(r"\W", "", sentence.casefold())


class Variations:
    """Makes each kind of pair.

    Args:
        pairs: The training pairs.
        captions: `(image, caption)`; there may be none.
        vectors: Word vectors, for the kinds that put a near word in another's place.
        max_words: The most words in both sentences together. Longer premises are cut.
    """

    def __init__(
        self,
        pairs: Sequence[Pair],
        captions: Iterable[tuple[str, str]],
        vectors: Mapping[str, np.ndarray] | None = None,
        max_words: int | None = None,
    ) -> None:
        self._pairs = [(pair.premise, pair.hypothesis) for pair in pairs]
        self._max_words = max_words
        by_image = collections.defaultdict(list)
        for image, caption in captions:
            by_image[image].append(re.sub(r" (?=[.,;:!?]|'s\b|n't\b)", "", caption))
        self._images = list(by_image.values())
        self._siblings = {spelling(caption): image for image in self._images for caption in image}
        self._sentences = sorted({*itertools.chain(*self._pairs, *self._images)})
        self._near = word_edits.near_words(vectors or {}, self._sentences)

    def makers(self) -> dict[str, tuple[Maker, int]]:
        """Returns each kind, with its share. Most keep a hypothesis that a person wrote."""
        kinds: dict[str, tuple[Maker, int]] = {
            "another caption": (self._another_caption, 6),
            "similar": (self._similar, 1),
            "edited": (self._edited, 4),
            "near word": (self._near_word, 5),
            "one word apart": (self._one_word_apart, 3),
            "trimmed": (self._trimmed, 4),
            "negated": (self._negated, 2),
            "swapped": (self._swapped, 4),
            "two hypotheses": (self._two_hypotheses, 1),
            "two captions": (self._two_captions, 1),
        }
        return {kind: (self._fitting(make), share) for kind, (make, share) in kinds.items()}

    def _fitting(self, make: Maker) -> Maker:
        return lambda rng: (pair and self._fitted(*pair) for pair in make(rng))

    def _fitted(self, premise: str, hypothesis: str) -> Sentences | None:
        if self._max_words is None:
            return premise, hypothesis
        room = self._max_words - len(hypothesis.split())
        if len(premise.split()) <= room:
            return premise, hypothesis
        cut = word_edits.shortened(premise, room, {*content_words(hypothesis)})
        return (cut, hypothesis) if cut and len(cut.split()) >= _FEWEST_WORDS else None

    def _changed(
        self, rng: random.Random, change: Callable[[str, str], str | None], hypotheses: float
    ) -> Iterator[Sentences | None]:
        """Changes one sentence of each pair, given the other; so often, that is the hypothesis."""
        for whole in _in_rounds(self._pairs, rng):
            side = int(rng.random() < hypotheses)
            if (pair := self._fitted(*whole)) and (text := change(pair[side], pair[1 - side])):
                yield (pair[0], text) if side else (text, pair[1])
            else:
                yield None

    def _another_caption(self, rng: random.Random) -> Iterator[Sentences | None]:
        """A hypothesis, with another caption of its premise's image."""
        for premise, hypothesis in _in_rounds(self._pairs, rng):
            siblings = self._siblings.get(spelling(premise), ())
            others = [caption for caption in siblings if spelling(caption) != spelling(premise)]
            yield (rng.choice(others), hypothesis) if others else None

    def _similar(self, rng: random.Random) -> Iterator[Sentences | None]:
        """A caption or premise, with one of the hypotheses whose words are most like its own."""
        from sklearn.feature_extraction.text import TfidfVectorizer

        hypotheses = sorted({hypothesis for _, hypothesis in self._pairs})
        premises = sorted({*itertools.chain(*self._images), *(p for p, _ in self._pairs)})
        weigher = TfidfVectorizer(analyzer=content_words, dtype=np.float32)
        if not any(map(content_words, hypotheses)):
            return
        index, stream = weigher.fit_transform(hypotheses).T.tocsr(), _in_rounds(premises, rng)
        while some := list(itertools.islice(stream, _QUERIES_AT_ONCE)):
            for premise, scores in zip(some, weigher.transform(some) @ index, strict=True):
                count = min(_NEAREST, scores.nnz)
                nearest = scores.indices[np.argpartition(-scores.data, count - 1)[:count]]
                yield (premise, hypotheses[rng.choice(sorted(nearest))]) if count else None

    def _edited(self, rng: random.Random) -> Iterator[Sentences | None]:
        """A pair in which one word gives way to one that stands between the same two elsewhere."""
        fillers = collections.defaultdict(list)
        for sentence in self._sentences:
            for context, word in gaps(sentence):
                fillers[context].append(word[0])

        def edit(sentence: str, other: str) -> str | None:
            gap = _deciding([gap for gap in gaps(sentence) if gap[0] in fillers], other, rng)
            return gap and replaced(gap[1], rng.choice(fillers[gap[0]]))

        yield from self._changed(rng, edit, hypotheses=0.7)

    def _with_a_near_word(self, sentence: str, other: str, rng: random.Random) -> str | None:
        gap = _deciding([g for g in gaps(sentence) if g[1][0].lower() in self._near], other, rng)
        return gap and replaced(gap[1], rng.choice(self._near[gap[1][0].lower()]))

    def _near_word(self, rng: random.Random) -> Iterator[Sentences | None]:
        """A pair in which one word gives way to one with a similar vector."""
        return self._changed(rng, lambda s, o: self._with_a_near_word(s, o, rng), hypotheses=0.6)

    def _one_word_apart(self, rng: random.Random) -> Iterator[Sentences | None]:
        """A sentence, and the same with one such word, or also without a phrase."""
        for sentence in _in_rounds(self._sentences, rng):
            part = (rng.random() < 0.5 and word_edits.without_a_phrase(sentence, rng)) or sentence
            new = self._with_a_near_word(part, sentence, rng)
            yield (sentence, new) if new else None

    def _trimmed(self, rng: random.Random) -> Iterator[Sentences | None]:
        """A pair of which one sentence lacks a phrase."""
        return self._changed(rng, lambda s, _: word_edits.without_a_phrase(s, rng), hypotheses=0.4)

    def _negated(self, rng: random.Random) -> Iterator[Sentences | None]:
        """A pair of which one sentence gains or loses a negation."""
        return self._changed(rng, lambda s, _: word_edits.negated(s), hypotheses=0.6)

    def _two_hypotheses(self, rng: random.Random) -> Iterator[Sentences]:
        """Two hypotheses that were written for one premise."""
        written = collections.defaultdict(list)
        for premise, hypothesis in self._pairs:
            written[premise].append(hypothesis)
        for hypotheses in _in_rounds([some for some in written.values() if len(some) > 1], rng):
            first, second = rng.sample(hypotheses, 2)
            yield first, second

    def _two_captions(self, rng: random.Random) -> Iterator[Sentences | None]:
        """Two captions of one image; the hypothesis is its shortest."""
        for captions in _in_rounds(self._images, rng):
            shortest, *others = sorted(captions, key=len)
            yield (rng.choice(others), shortest) if others else None

    def _swapped(self, rng: random.Random) -> Iterator[Sentences | None]:
        for whole in _in_rounds(self._pairs, rng):
            pair = self._fitted(*whole)
            yield pair and (pair[1], pair[0])


def mixed(
    makers: Mapping[str, tuple[Maker, int]], known: Iterable[Pair], seed: int
) -> Iterator[tuple[str, Sentences]]:
    """Yields new pairs with their kinds. However many are taken, the first ones are the same."""
    seen = {(spelling(pair.premise), spelling(pair.hypothesis)) for pair in known}
    streams = {kind: make(random.Random(f"{seed} {kind}")) for kind, (make, _) in makers.items()}
    while streams:
        for kind in [name for name in streams for _ in range(makers[name][1])]:
            for found in filter(None, itertools.islice(streams.get(kind, ()), _PATIENCE)):
                key = spelling(found[0]), spelling(found[1])
                if key not in seen and key[0] != key[1]:
                    seen.add(key)
                    yield kind, found
                    break
            else:
                streams.pop(kind, None)


def _in_rounds(items: Sequence[T], rng: random.Random) -> Iterator[T]:
    while items:
        yield from rng.sample(items, len(items))


def _deciding(choices: list[Gap], other: str, rng: random.Random) -> Gap | None:
    """Draws a word. One that the `other` sentence has too is likelier to decide the label."""
    shared = {*content_words(other)}
    choices = choices + [gap for gap in choices if gap[1][0].lower() in shared] * 2
    return rng.choice(choices) if choices else None
