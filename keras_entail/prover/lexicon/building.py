"""A lexicon's tables, from WordNet."""

import collections
import functools
import itertools
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from keras_entail.english import numbers, words
from keras_entail.english.inflection import inflections
from keras_entail.english.wordnet import SynsetKey, WordNet
from keras_entail.prover.lexicon.tables import (
    MAX_SENSES,
    MAX_TERM_WORDS,
    MODIFIER,
    MOST_PLAUSIBLE,
    NOUN,
    ONLY_ABOVE,
    VERB,
    Tables,
    Trait,
    pair_key,
    sense_code,
    stem_of,
    term_keys,
)

Key = TypeVar("Key", bound=Hashable)

_PARTS = {"n": NOUN, "v": VERB, "a": MODIFIER, "r": MODIFIER}
_MOST_NODES = 3  # of one sense
# WordNet's lexicographer files.
_ANIMALS, _ARTEFACTS, _FOOD, _PEOPLE, _PLANTS = 5, 6, 13, 18, 20
_PHYSICAL = {_ANIMALS, _ARTEFACTS, _FOOD, _PEOPLE, _PLANTS, 8, 15, 17, 27}
_EVENTS = {29, 34, 35, 36, 38}
_PLAUSIBLE_SHARE = 0.08  # of a word's uses in WordNet's corpus, with half a use added to each sense
_DEGREES = {"R": Trait.COMPARATIVE, "S": Trait.SUPERLATIVE}
_QUANTIFIERS = "a an the some any no all every each both most few many several not never"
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
    traits: int = 0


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
        "traits": np.array([int(entries[key].traits) for key in keys]),
        "starts": np.cumsum([0, *map(len, senses)]),
        "senses": np.array([code for own in senses for code in own]),
    }


def entries_of(tables: Tables) -> dict[int, Entry]:
    """Undoes `form_tables`."""
    senses, starts = tables.senses.tolist(), tables.starts.tolist()
    own = (senses[start:end] for start, end in itertools.pairwise(starts))
    entries = map(Entry, tables.stems.tolist(), own, tables.traits.tolist())
    return dict(zip(tables.keys.tolist(), entries, strict=True))


def with_nodes(tables: Tables, sizes: Sequence[int]) -> Tables:
    """Adds a user's nodes, which have no loose links and no families."""
    return tables._replace(
        sizes=np.append(tables.sizes, sizes).astype(int),
        tops=np.append(tables.tops, [len(tables.sizes)] * len(sizes)).astype(int),
        kinds=np.pad(tables.kinds, (0, len(sizes))),
        families=np.pad(tables.families, (0, len(sizes))),
    )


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
    tops, owners = np.arange(len(sizes)), {node: key for key in nodes for node in nodes[key]}
    path: list[int] = []
    for node in range(1, len(sizes)):
        path = [above for above in path if node < above + sizes[above]]
        # A verb that entails another need not keep its arguments: to buy a car is not to pay it.
        if path and owners[path[-1]] in net.synsets[owners[node]].linked("@", "@i"):
            tops[node] = tops[path[-1]]
        path.append(node)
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
        tops=tops,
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


def _ranked(net: WordNet, lemma: str, part: str) -> list[tuple[SynsetKey, int, bool]]:
    """Returns each sense with its rank, and whether a sentence could plausibly mean it.

    Where WordNet has no counts, its order means nothing: a turtle is first of all a sweater.
    """
    senses = net.senses[lemma, part]
    counts: Mapping[int, int] = net.counts.get((lemma, part), {})
    files = [net.synsets[key].category for key in senses]
    beast = _ANIMALS in files and (files[0] == _ANIMALS or not counts)
    own = [
        (key, counts.get(number, 0), file)
        for number, (key, file) in enumerate(zip(senses, files, strict=True))
        # A shrimp or a rat is seldom a man, and a crane no writer.
        if not (file == _PEOPLE and (beast or (_FOOD in files and not counts)))
    ]
    own = [each for each in own if not net.synsets[each[0]].linked("@i") or each[1]] or own
    total, found = sum(count + 0.5 for _, count, _ in own), []
    for number, (key, count, file) in enumerate(own):
        rank = number * (1 if part == "n" else 3)  # the others have more senses, and looser links
        if beast and not counts:
            rank = 0 if file in (_ANIMALS, _FOOD) else 4
        plausible = not counts or (count + 0.5) / total >= _PLAUSIBLE_SHARE or not number
        found.append((key, min(rank, 7), plausible))
    return sorted(found, key=lambda each: each[1])


def _lemmas(net: WordNet) -> tuple[dict[str, list[tuple[str, str]]], dict[str, Trait]]:
    """Returns the lemmas and parts of speech that each form can have, and its traits so far."""
    closed = {*words.members("function"), *_QUANTIFIERS.split(), *numbers.ADDED}
    lemmas: dict[str, list[tuple[str, str]]] = collections.defaultdict(list)
    traits: dict[str, Trait] = collections.defaultdict(lambda: Trait(0))
    for lemma, part in net.senses:
        parts = lemma.split()
        if not re.fullmatch(r"[a-z][a-z -]+", lemma) or len(parts) > MAX_TERM_WORDS:
            continue
        if len(parts) > 1 and part == "v" and parts[-1] not in closed:
            traits |= dict.fromkeys(inflections(lemma, part, net), Trait.IDIOM)
        if len(parts) > 1 and (part != "n" or len(parts) > 3 or {parts[0], parts[-1]} & closed):
            continue
        if len(lemma) > 2 or net.frequency(lemma, part):
            named = len(parts) > 1 and net.synsets[net.senses[lemma, part][0]].linked("@i")
            for form, tag in ({} if named else inflections(lemma, part, net) | {lemma: ""}).items():
                degree = _DEGREES.get(tag[2:]) if part in "ar" else None
                if not (degree and net.frequency(form, "n") > net.frequency(lemma, part)):
                    lemmas[form].append((lemma, part))
                    traits[form] |= degree or Trait(0)
            lemmas[lemma] += [(lemma, part)] * bool(named)
    for form, lemma in _READ_AS.items():
        lemmas[form] = [(lemma, "n")]
    lemmas["slowly"].append(("slow", "a"))  # WordNet opposes only the adjective to "fast"
    return lemmas, traits


def _entries(
    net: WordNet, nodes: Mapping[SynsetKey, Sequence[int]], sizes: Sequence[int]
) -> dict[int, Entry]:
    def inside(key: SynsetKey, tops: Iterable[int]) -> bool:
        return any(top <= node < top + sizes[top] for top in tops for node in nodes[key])

    colours = [nodes[net.senses[name, "n"][0]][0] for name in _COLOURS]

    @functools.cache
    def senses_of(lemma: str, part: str) -> list[tuple[SynsetKey, int, bool]]:
        senses = _ranked(net, lemma, part)
        hues = [key for key in net.senses.get((lemma, "n"), ()) if inside(key, colours)]
        # WordNet orders the colours only as nouns.
        return [(hues[0], 0, True), *senses] if part == "a" and hues else senses

    def codes(own: Sequence[tuple[str, str]]) -> list[int]:
        found: list[tuple[bool, int, int]] = []
        numbers: collections.Counter[int] = collections.Counter()
        for lemma, part in own:
            for key, rank, plausible in senses_of(lemma, part):
                numbers[kind := _PARTS[part]] += plausible
                # A sense with no node stands for all beyond the last number, and nothing is sure.
                too_many = plausible and numbers[kind] == MOST_PLAUSIBLE
                number = numbers[kind] * plausible * (numbers[kind] < MOST_PLAUSIBLE)
                found += [(False, 0, sense_code(0, 7, kind, ONLY_ABOVE, MOST_PLAUSIBLE))] * too_many
                for place, node in enumerate(nodes[key][:_MOST_NODES]):
                    later = not plausible or (place > 0 and numbers[kind] > 2)
                    found.append((later, rank, sense_code(node, rank, kind, 0, number)))
        return list(dict.fromkeys(code for *_, code in sorted(found, key=lambda f: f[:2])))

    lemmas, traits = _lemmas(net)
    keys = keys_of({*lemmas, *traits, *(lemma for lemma, _ in net.senses)})
    entries = {keys[form]: Entry(0, [], trait) for form, trait in traits.items()}
    for form, own in lemmas.items():
        own.sort(key=lambda entry: (-net.frequency(*entry), entry))
        # "saw" is aligned with "see", and "glasses" with "glass".
        lemma = next((lemma for lemma, _ in own if lemma != form and len(lemma) > 1), form)
        inflected = lemma != form and (form == "people" or form not in _READ_AS)
        stem = 2 * stem_of(keys[lemma]) * inflected
        if " " in form:
            head = own[0][0].split()[-1]
            tops = [node for key in net.senses.get((head, "n"), [])[:3] for node in nodes[key]]
            clause = net.frequency(head, "v") > net.frequency(head, "n") / 2  # "cat sleeps"
            stem += not (clause or inside(net.senses[own[0]][0], tops))
        firsts = {part: senses_of(lemma, part)[0][0] for lemma, part in reversed(own)}
        entries[keys[form]] = Entry(stem, codes(own), traits[form] | _traits(net, firsts))
    return entries


def _traits(net: WordNet, usual: Mapping[str, SynsetKey]) -> Trait:
    """`usual` has a form's first sense for each part of speech."""
    noun, verb = (net.synsets[usual[part]] if part in usual else None for part in "nv")
    file = noun and (_PEOPLE if noun.words[0] == "person" else noun.category)
    found = {
        Trait.PHYSICAL: file in _PHYSICAL,
        Trait.ANIMATE: file in (_ANIMALS, _PEOPLE) or (noun and noun.words[0] == "animal"),
        Trait.ARTEFACT: file in (_ARTEFACTS, _FOOD),
        Trait.EVENT: verb and verb.category in _EVENTS,
    }
    return Trait(sum(trait for trait, holds in found.items() if holds))
