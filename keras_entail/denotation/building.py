"""From captions to a graph."""

import collections
import contextlib
import functools
import gc
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence

from keras_entail.denotation import english, resources
from keras_entail.denotation.graph import DenotationGraph
from keras_entail.denotation.lattice import Automaton, Lattice
from keras_entail.denotation.mining import mine
from keras_entail.errors import InputError

_LOG = logging.getLogger(__name__)

FEW_CAPTIONS = 300
_MOST_WORDS = 100
_CAPTIONS_FOR_A_HYPERNYM = 2500  # it must be a head noun once in so many


def build_graph(
    captions: Iterable[tuple[str, str]], *, min_images: int | None = None, workers: int = 1
) -> DenotationGraph:
    """Builds the denotation graph of English captions. It needs spaCy and WordNet.

    Args:
        captions: `(image, caption)` pairs, such as `keras_entail.data.read_captions` yields.
        min_images: Phrases of fewer images are left out. By default 2, or 1 for up to
            300 captions: there are hundreds of phrases to each caption that no other has.
        workers: How many processes parse. With several, a script needs a `__main__` guard.
    """
    _, nouns = resources.locate()
    rows = list(captions)
    usable = [row for row in rows if 0 < len(english.split_words(row[1])) <= _MOST_WORDS]
    if len(usable) < len(rows):
        skipped = len(rows) - len(usable)
        _LOG.warning("Skipped %d captions that are empty or over %d words", skipped, _MOST_WORDS)
    _LOG.info("Parsing %s captions", f"{len(usable):,}")
    with _without_collection():
        lattices, lemmas = english.reduce_captions([text for _, text in usable], workers)
    heads = collections.Counter(each.words[i] for each in lattices for i in each.nouns)
    common = {noun: n for noun, n in heads.items() if n * _CAPTIONS_FOR_A_HYPERNYM >= len(usable)}
    hypernym = functools.partial(english.open_wordnet(nouns).hypernym, common=common)
    graph = from_lattices([image for image, _ in usable], lattices, hypernym, min_images)
    graph.lemmas = lemmas
    return graph


def from_lattices(
    images: Sequence[str],
    lattices: Sequence[Lattice],
    hypernym: Callable[[str], str | None],
    min_images: int | None = None,
) -> DenotationGraph:
    """Builds the graph from each caption's image and lattice."""
    if min_images is None:
        min_images = 1 if len(lattices) <= FEW_CAPTIONS else 2
    if min_images < 1:
        raise InputError(f"--min-images must be at least 1, not {min_images}")

    @functools.cache
    def ladder(noun: str) -> tuple[str, ...]:
        words = [noun]
        while (above := hypernym(words[-1])) and above not in words:
            words.append(above)
        return tuple(words)

    numbers = {image: number for number, image in enumerate(dict.fromkeys(images))}
    by_image = sorted(
        zip(map(numbers.__getitem__, images), lattices, strict=True), key=lambda r: r[0]
    )
    _LOG.info("Deriving the phrases of %s images", f"{len(numbers):,}")
    with _without_collection():
        graph = mine(
            [Automaton(each, n, ladder) for n, each in by_image], list(numbers), min_images
        )
    if not len(graph):
        raise InputError(f"no phrase describes {min_images} or more of the {len(numbers)} images")
    return graph


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """Python's collector would walk through millions of live objects again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
