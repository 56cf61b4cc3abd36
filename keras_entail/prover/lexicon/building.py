"""A lexicon's tables, from WordNet."""

import collections
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from keras_entail.english import operators, words
from keras_entail.english.wordnet import SynsetKey, WordNet
from keras_entail.prover.lexicon.tables import (
    MAX_SENSES,
    MODIFIER,
    NOUN,
    VERB,
    Tables,
    pair_key,
    sense_code,
    stem_of,
    term_keys,
)

Key = TypeVar("Key", bound=Hashable)

_PARTS = {"n": NOUN, "v": VERB, "a": MODIFIER, "r": MODIFIER}
_MOST_NODES = 3  # of one sense
_ANIMALS, _PEOPLE, _PLANTS = 5, 18, 20  # WordNet's lexicographer files
_COLOURS = ("chromatic color", "achromatic color")
# What lies directly below the first sense of these, on one line, is mutually exclusive. That does
# not hold of siblings at large: a teacher may be a mother. Species and genera are a family too.
_FAMILIES = (
    _COLOURS,
    ("weekday",),
    ("gregorian calendar month",),
    ("metallic element",),
    ("stringed instrument", "wind instrument", "percussion instrument"),
    ("motor vehicle", "aircraft", "watercraft"),
    ("furniture",),
    ("edible fruit",),
    ("european country", "asian country", "african country", "south american country"),
    ("national capital", "city"),
    ("continent",),
)
# The pieces of "somebody" and "nothing", and words whose first sense in WordNet is a technical one.
_READ_AS = {"-body": "person", "-one": "person", "-thing": "entity", "people": "person"}
_READ_AS |= dict.fromkeys(("human", "humans", "human being", "human beings"), "person")


class Entry(NamedTuple):
    """One form of a term, as `Tables` describes it."""

    stem: int
    senses: list[int]


def unfolded(
    parents: Mapping[Key, Sequence[Key]], first: int
) -> tuple[dict[Key, list[int]], list[int]]:
    """Numbers a hierarchy depth first from `first`, with a node under each of a key's parents.

    Returns each key's nodes, of which the first is reached through first parents only, and
    each node's size. A link that closes a circle is passed over.
    """
    children = collections.defaultdict(list)
    for key, above in parents.items():
        for parent in above:
            children[parent].append(key)
    nodes: dict[Key, list[int]] = {key: [] for key in parents}
    sizes: list[int] = []

    def visit(key: Key, path: tuple[Key, ...], main: bool) -> None:
        own = len(sizes)
        sizes.append(0)
        nodes[key].insert(0 if main else len(nodes[key]), first + own)
        for child in children[key]:
            if child not in path:
                visit(child, (*path, child), main and parents[child][0] == key)
        sizes[own] = len(sizes) - own

    for key in sorted(parents, key=lambda key: bool(parents[key])):
        if not nodes[key]:
            visit(key, (key,), True)
    return nodes, sizes


def form_tables(entries: Mapping[int, Entry]) -> dict[str, np.ndarray]:
    """Returns the tables that have a row for each form, from the forms' keys and entries."""
    keys = sorted(entries)
    senses = [entries[key].senses[:MAX_SENSES] for key in keys]
    return {
        "keys": np.array(keys),
        "stems": np.array([entries[key].stem for key in keys]),
        "starts": np.cumsum([0, *map(len, senses)]),
        "senses": np.array([code for own in senses for code in own]),
    }


def keys_of(terms: Iterable[str]) -> dict[str, int]:
    terms = list(terms)
    return dict(zip(terms, term_keys(np.array(terms, object)).numpy().tolist(), strict=True))


def from_wordnet(net: WordNet) -> Tables:
    def parents(key: SynsetKey) -> list[SynsetKey]:
        synset = net.synsets[key]
        # Of similar adjectives, only the general one has an antonym: "huge" lies below "large".
        similar = synset.linked("&") if not synset.linked("!") else []
        return [*synset.linked("@", "@i", "*"), *(k for k in similar if net.synsets[k].linked("!"))]

    nodes, sizes = unfolded({key: parents(key) for key in net.synsets}, first=1)
    sizes = [1, *sizes]  # node 0 stands for none
    kinds, families = np.zeros((2, len(sizes)), int)
    for key, family in sorted(_families(net).items(), key=lambda item: -sizes[nodes[item[0]][0]]):
        families[nodes[key][0]] = family
        for node in nodes[key]:
            kinds[node : node + sizes[node]] = nodes[key][0]
    antonyms = {
        pair_key(nodes[key][0], nodes[other][0])
        for key, synset in net.synsets.items()
        for other in synset.linked("!")
    }
    return Tables(
        **form_tables(_entries(net, nodes, sizes)),
        sizes=np.array(sizes),
        kinds=kinds,
        families=families,
        antonyms=np.array(sorted(antonyms)),
        exclusions=np.zeros((1, 2), int),
        stated=np.zeros(1, int),
    )


def _families(net: WordNet) -> dict[SynsetKey, int]:
    living = (_ANIMALS, _PLANTS)
    found = {
        key: 1
        for key, synset in net.synsets.items()
        if synset.category in living
        and not synset.words[0].startswith("young ")  # which WordNet counts as a kind of its own
        and any(net.synsets[group].category in living for group in synset.linked("#m"))
    }
    for family, names in enumerate(_FAMILIES, 2):
        for name in names:
            top = net.synsets[net.senses[name, "n"][-1 if name == "watercraft" else 0]]
            below = top.linked("~i") or top.linked("~")
            found |= dict.fromkeys(below, family)
    return found


def _entries(
    net: WordNet, nodes: Mapping[SynsetKey, Sequence[int]], sizes: Sequence[int]
) -> dict[int, Entry]:
    closed = {*words.TRAITS, *operators.DETERMINERS, *operators.ADVERBS, *operators.NUMBERS}
    lemmas = collections.defaultdict(list)
    for lemma, part in net.senses:
        parts = lemma.split()
        if len(parts) > 1 and (part != "n" or len(parts) > 3 or {parts[0], parts[-1]} & closed):
            continue
        if re.fullmatch(r"[a-z][a-z -]+", lemma) and (len(lemma) > 2 or net.counts[lemma, part]):
            named = net.synsets[net.senses[lemma, part][0]].linked("@i")
            for form in {lemma, *([] if named and " " in lemma else net.inflections(lemma, part))}:
                lemmas[form].append((lemma, part))
    for form, lemma in _READ_AS.items():
        lemmas[form] = [(lemma, "n")]

    def inside(key: SynsetKey, tops: Iterable[int]) -> bool:
        return any(top <= node < top + sizes[top] for top in tops for node in nodes[key])

    colours = [nodes[net.senses[name, "n"][0]][0] for name in _COLOURS]

    def codes(lemma: str, part: str) -> Iterable[tuple[int, int]]:
        senses = net.senses[lemma, part]
        if net.synsets[senses[0]].category == _ANIMALS:  # a "dog" or a "rat" is seldom a man
            senses = [key for key in senses if net.synsets[key].category != _PEOPLE]
        if part == "a":  # WordNet orders the colours only as nouns
            senses = [k for k in net.senses.get((lemma, "n"), ()) if inside(k, colours)][
                :1
            ] + senses
        for rank, key in enumerate(senses):
            rank *= 1 if part == "n" else 3  # other parts have more senses, and looser links
            for node in nodes[key][:_MOST_NODES]:
                yield rank, sense_code(node, rank, _PARTS[part])

    keys, entries = keys_of({*lemmas, *(lemma for lemma, _ in net.senses)}), {}
    for form, own in lemmas.items():
        own.sort(key=lambda entry: (-net.counts[entry], entry))
        ranked = sorted((pair for entry in own for pair in codes(*entry)), key=lambda pair: pair[0])
        # "saw" is aligned with "see", and "glasses" with "glass".
        lemma = next((lemma for lemma, _ in own if lemma != form and len(lemma) > 1), form)
        if form == "people" or form not in _READ_AS:
            stem = 0 if lemma == form else 2 * stem_of(keys[lemma])
        else:
            stem = 0
        if " " in form:
            head = own[0][0].split()[-1]
            tops = [node for key in net.senses.get((head, "n"), [])[:3] for node in nodes[key]]
            clause = net.counts[head, "v"] > net.counts[head, "n"] / 2  # such as "cat sleeps"
            stem += not (clause or inside(net.senses[own[0]][0], tops))
        entries[keys[form]] = Entry(stem, list(dict.fromkeys(code for _, code in ranked)))
    return entries
