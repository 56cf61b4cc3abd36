"""Which words a model knows, and the vector that each starts with."""

import collections
import dataclasses
import hashlib
import itertools
import logging
from collections.abc import Sequence, Set
from typing import Any

import numpy as np

from keras_entail.files import TextFile
from keras_entail.text.vectors import WordVectors, read_vectors

_LOG = logging.getLogger(__name__)

# Id 0 is padding. Unknown words are hashed over the next ids, so that a model can still see that
# both sentences have the same name in them. The known words follow.
UNKNOWN_BUCKETS = 512
FIRST_WORD_ID = 1 + UNKNOWN_BUCKETS
# A word without a pretrained vector is stored only if this many different sentences have it.
LEAST_SENTENCES = 3


class WordCounts(collections.Counter[str]):
    """How often each token occurs.

    Attributes:
        sentences: For each token, how many different sentences have it.
        public: Tokens that may be stored however few do.
    """

    def __init__(self, *counts: Any) -> None:
        super().__init__(*counts)
        self.sentences: collections.Counter[str] = collections.Counter()
        self.public: set[str] = set()

    def add(self, tokens: Sequence[str], copies: int = 1) -> None:
        """Counts a sentence that has not been counted before."""
        self.update(list(tokens) * copies)
        self.sentences.update(set(tokens))

    def rare(self) -> set[str]:
        """Returns the tokens that could be someone's name, number or key."""
        return {word for word in self if self.sentences[word] < LEAST_SENTENCES} - self.public


@dataclasses.dataclass(frozen=True)
class Vocabulary:
    """The known words, and a vector for every id.

    Attributes:
        words: The words from `FIRST_WORD_ID` on.
        vectors: `[FIRST_WORD_ID + len(words), width]`.
        pretrained: Whether the vectors came from a file.
        coverage: The share of training tokens that the file had, if one was read for all of them.
        sha256: That of the vectors before the rare words were left out, as runs record it.
    """

    words: tuple[str, ...]
    vectors: np.ndarray
    pretrained: bool = False
    coverage: float | None = None
    sha256: str | None = None

    def without_rare(self, words: Set[str]) -> "Vocabulary":
        """Leaves those words to be hashed, like any that the model has not seen."""
        digest = hashlib.sha256(self.vectors.data).hexdigest()
        return dataclasses.replace(self.without(words), sha256=digest)

    def without(self, words: Set[str]) -> "Vocabulary":
        kept = [word not in words for word in self.words]
        return dataclasses.replace(
            self,
            words=tuple(itertools.compress(self.words, kept)),
            vectors=self.vectors[[True] * FIRST_WORD_ID + kept],
            sha256=None,
        )

    def record(self) -> dict[str, Any]:
        """What a run's `config.json` says of it."""
        digest = self.sha256 or hashlib.sha256(self.vectors.data).hexdigest()
        return {"vectors": {"sha256": digest} if self.pretrained else None}


def learn_vocabulary(
    counts: WordCounts, file: TextFile | None, *, size: int, width: int, seed: int
) -> Vocabulary:
    """Keeps the most frequent training words, then fills up to `size` with the file's first.

    Args:
        counts: How often each token occurs in the training rows.
        file: Pretrained vectors. Words that it lacks get random vectors of like size, or are
            left out if they are rare.
        size: The most words to keep.
        width: The vectors' width if there is no `file`.
        seed: Decides the random vectors.
    """
    words = sorted(counts, key=lambda word: (-counts[word], word))[:size]
    if file is None:
        vectors = _random_vectors(len(words), width, 0.3, seed)
        return Vocabulary(tuple(words), vectors).without_rare(counts.rare())

    trained = set(words)
    found = read_vectors(file, trained, others=size - len(words))
    covered = trained & found.by_word.keys()
    coverage = sum(counts[word] for word in covered) / counts.total()
    _LOG.info(
        "Vectors of width %d cover %.2f%% of training tokens (%s of %s words), and %s other words",
        found.width,
        100 * coverage,
        f"{len(covered):,}",
        f"{len(counts):,}",
        f"{len(found.by_word) - len(covered):,}",
    )
    words += [word for word in found.by_word if word not in trained]
    vectors = vectors_for(words, found, seed)
    return Vocabulary(tuple(words), vectors, True, coverage).without_rare(counts.rare() - covered)


def vectors_for(words: Sequence[str], found: WordVectors, seed: int) -> np.ndarray:
    """Returns a vector for every id: the one that was `found`, or a random one of like size."""
    scale = float(np.mean([vector.std() for vector in found.by_word.values()])) / 2
    vectors = _random_vectors(len(words), found.width, scale, seed)
    for word_id, word in enumerate(words, FIRST_WORD_ID):
        if word in found.by_word:
            vectors[word_id] = found.by_word[word]
    return vectors


def _random_vectors(words: int, width: int, scale: float, seed: int) -> np.ndarray:
    shape = (FIRST_WORD_ID + words, width)
    vectors = np.random.default_rng(seed).standard_normal(shape, dtype=np.float32) * scale
    vectors[0] = 0
    return vectors
