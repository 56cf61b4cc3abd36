"""From captions to a graph."""

import contextlib
import functools
import gc
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence

from keras_entail.denotation import english, resources
from keras_entail.denotation.graph import DenotationGraph
from keras_entail.denotation.hypernyms import choose_hypernyms
from keras_entail.denotation.lattice import Automaton, Lattice
from keras_entail.denotation.mining import mine
from keras_entail.errors import InputError

_LOG = logging.getLogger(__name__)

FEW_CAPTIONS = 300
_MOST_WORDS = 100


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
    images = [image for image, _ in usable]
    hypernyms = choose_hypernyms(images, lattices, english.open_wordnet(nouns))
    graph = from_lattices(images, lattices, hypernyms, min_images)
    graph.lemmas = lemmas
    return graph


def from_lattices(
    images: Sequence[str],
    lattices: Sequence[Lattice],
    hypernyms: Mapping[str, Sequence[str]],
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
        for word in words:
            words += [above for above in hypernyms.get(word, ()) if above not in words]
        return tuple(words)

    numbers = {image: number for number, image in enumerate(dict.fromkeys(images))}
    by_image = sorted(
        zip(map(numbers.__getitem__, images), lattices, strict=True), key=lambda r: r[0]
    )
    _LOG.info("Deriving the phrases of %s images", f"{len(numbers):,}")
    with _without_collection():
        automata = [Automaton(lattice, number, ladder) for number, lattice in by_image]
        graph = mine(automata, list(numbers), min_images, hypernyms)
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
