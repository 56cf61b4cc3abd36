"""New pairs for a teacher to label, from training pairs and the captions of their images."""

import collections
import itertools
import random
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np

from keras_entail.data.pairs import Pair

T = TypeVar("T")
Sentences = tuple[str, str]
Maker = Callable[[random.Random], Iterator[Sentences | None]]  # None is a draw that failed

_WORD = re.compile(r"[^\W\d_]+")
_NEAREST = 8
_QUERIES_AT_ONCE = 256
_PATIENCE = 2000  # draws in a row that bring nothing new, after which a kind is used up
_FUNCTION_WORDS = {"a", "an", "the", "is", "are", "of", "and", "to"}


def spelling(sentence: str) -> str:
    """What a caption and its copy in a corpus share, although they are tokenized differently."""
    return re.sub(r"\W", "", sentence.casefold())


class Variations:
    """Makes each kind of pair. `captions` are `(image, caption)`; there may be none."""

    def __init__(self, pairs: Sequence[Pair], captions: Iterable[tuple[str, str]]) -> None:
        self._pairs = [(pair.premise, pair.hypothesis) for pair in pairs]
        by_image = collections.defaultdict(list)
        for image, caption in captions:
            by_image[image].append(re.sub(r" (?=[.,;:!?]|'s\b|n't\b)", "", caption))
        self._images = list(by_image.values())
        self._siblings = {spelling(caption): image for image in self._images for caption in image}

    def makers(self) -> dict[str, tuple[Maker, int]]:
        """Returns each kind, with its share. Most keep a hypothesis that a person wrote."""
        return {
            "another caption": (self._another_caption, 8),
            "similar": (self._similar, 5),
            "edited": (self._edited, 5),
            "two captions": (self._two_captions, 1),
            "swapped": (self._swapped, 1),
        }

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
        weigher = TfidfVectorizer(analyzer=_content_words, dtype=np.float32)
        if not any(map(_content_words, hypotheses)):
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
        for sentence in sorted({*itertools.chain(*self._pairs)}):
            for context, word in _gaps(sentence):
                fillers[context].append(word[0])
        for pair in _in_rounds(self._pairs, rng):
            side = int(rng.random() < 0.7)
            gaps, other = list(_gaps(pair[side])), set(_content_words(pair[1 - side]))
            # A word that both sentences have is likelier to decide the label.
            gaps += [gap for gap in gaps if gap[1][0].lower() in other] * 2
            if not gaps:
                yield None
                continue
            context, word = rng.choice(gaps)
            text = (
                pair[side][: word.start()] + rng.choice(fillers[context]) + pair[side][word.end() :]
            )
            yield (pair[0], text) if side else (text, pair[1])

    def _two_captions(self, rng: random.Random) -> Iterator[Sentences | None]:
        """Two captions of one image; the hypothesis is its shortest."""
        for captions in _in_rounds(self._images, rng):
            shortest, *others = sorted(captions, key=len)
            yield (rng.choice(others), shortest) if others else None

    def _swapped(self, rng: random.Random) -> Iterator[Sentences]:
        return ((hypothesis, premise) for premise, hypothesis in _in_rounds(self._pairs, rng))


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


def _content_words(sentence: str) -> list[str]:
    return [word for word in _WORD.findall(sentence.lower()) if word not in _FUNCTION_WORDS]


def _gaps(sentence: str) -> Iterator[tuple[tuple[str, str], re.Match[str]]]:
    """Yields each content word, after the words on its two sides."""
    words = list(_WORD.finditer(sentence))
    around = ["", *(word[0].lower() for word in words), ""]
    for before, word, after in zip(around, words, around[2:], strict=False):
        if word[0].lower() not in _FUNCTION_WORDS:
            yield (before, after), word
