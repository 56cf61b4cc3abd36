"""From every caption's lattice to the phrases that several images share, and their edges.

A caption of twenty words reduces to thousands of phrases, nearly all of them its own. So phrases
grow a word at a time over all captions at once, and stop when too few images are left.
"""

import array
import collections
import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy import sparse
from tqdm import tqdm

from keras_entail.denotation.graph import DenotationGraph, Edges, incidence
from keras_entail.denotation.lattice import Automaton, State

Hypernyms = Mapping[str, Sequence[str]]
_Found = tuple[tuple[str, ...], list[State]]

_FACTS_AT_ONCE = 2_000_000
_SEVERAL_CAPTIONS = 10


def mine(
    automata: Sequence[Automaton], images: Sequence[str], least: int, hypernyms: Hypernyms
) -> DenotationGraph:
    """Returns the phrases of at least `least` images. `automata` are in the order of `images`."""
    phrases: list[str] = []
    witnesses: list[tuple[Automaton, ...]] = []
    members, ends = array.array("i"), array.array("q", [0])
    starts = [state for automaton in automata for state in automaton.starts]
    found = _grow((), starts, least)
    for words, states in tqdm(found, "Deriving", unit=" phrases", leave=False, disable=None):
        own = dict.fromkeys([state.image for state in states])
        if len(own) >= least:
            phrases.append(" ".join(words))
            members.extend(own)
            ends.append(len(members))
            # One caption's parse may be wrong, which matters for a common phrase.
            asked = (0, len(states) // 2, -1) if len(own) >= _SEVERAL_CAPTIONS else (0,)
            witnesses.append(tuple(states[i].owner for i in asked))
    matrix = incidence(members, ends, len(images))
    edges = _edges(phrases, witnesses, hypernyms)
    # Parses differ, so some images of a phrase may not have reached what it reduces to. If most
    # have, the rest follow. If most have not, it was the witness's parse that was odd.
    edges = edges.select(2 * _shared(matrix, edges) >= np.diff(matrix.indptr)[edges.specific])
    return DenotationGraph(phrases, images, _inherit(matrix, edges), edges)


def _grow(prefix: tuple[str, ...], candidates: Sequence[State], least: int) -> Iterator[_Found]:
    by_word = collections.defaultdict(list)
    for state in candidates:
        for word in state.choices:
            by_word[word].append(state)
    length = len(prefix) + 1
    for word, states in by_word.items():
        if least > 1 and states[0].image == states[-1].image:
            continue
        words = (*prefix, word)
        if final := [state for state in states if state.final]:
            yield words, final
        onward = itertools.chain.from_iterable([s.following for s in states if length < s.longest])
        yield from _grow(words, list(dict.fromkeys(onward)), least)


def _edges(
    phrases: Sequence[str], witnesses: Sequence[tuple[Automaton, ...]], hypernyms: Hypernyms
) -> Edges:
    """Applies each rule once to each phrase, as some of its captions parse it."""
    numbers = {phrase: number for number, phrase in enumerate(phrases)}
    names: dict[str, int] = {}
    specific, general, rules = (array.array("i") for _ in range(3))
    for number, phrase in enumerate(tqdm(phrases, "Linking", leave=False, disable=None)):
        words = phrase.split()
        results: dict[str, str] = {}
        for automaton in witnesses[number]:
            path = automaton.path(words) or ()
            results.update(automaton.lattice.reductions(words, [s.position for s in path]))
            for i, state in enumerate(path):
                for above in hypernyms.get(words[i], ()) if len(state.choices) > 1 else ():
                    results[" ".join([*words[:i], above, *words[i + 1 :]])] = "NPHEAD"
        for result, rule in results.items():
            if result in numbers:
                specific.append(number)
                general.append(numbers[result])
                rules.append(names.setdefault(rule, len(names)))
    return Edges(np.array(specific), np.array(general), np.array(rules), list(names))


def _shared(matrix: sparse.csr_array, edges: Edges) -> np.ndarray:
    """Counts the images that the two ends of each edge share."""
    width, sizes = matrix.shape[1], np.diff(matrix.indptr)
    facts = np.repeat(np.arange(len(sizes), dtype=np.int64) * width, sizes) + matrix.indices
    load = np.cumsum(sizes[edges.specific], dtype=np.int64) // _FACTS_AT_ONCE
    counts = []
    for chunk in np.split(np.arange(len(load)), np.flatnonzero(np.diff(load)) + 1):
        rows = matrix[edges.specific[chunk]].tocoo()
        asked = edges.general[chunk][rows.row].astype(np.int64) * width + rows.col
        places = np.minimum(np.searchsorted(facts, asked), len(facts) - 1)
        counts.append(np.bincount(rows.row[facts[places] == asked], minlength=len(chunk)))
    return np.concatenate(counts)


def _inherit(matrix: sparse.csr_array, edges: Edges) -> sparse.csr_array:
    """Gives each phrase the images of every phrase that reduces to it."""
    downwards = edges.as_matrix(matrix.shape[0]).T.tocsr()
    new = matrix
    while new.nnz:
        new = (downwards @ new) > matrix
        matrix = matrix + new
    matrix.sort_indices()
    return matrix
