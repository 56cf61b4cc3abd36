"""Hypernyms and clothing from WordNet's noun files."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from keras_entail.english.wordnet import WordNet

COLOURS = {"black", "blue", "brown", "gray", "green", "grey", "orange", "pink", "purple", "red"}
COLOURS |= {"white", "yellow"}

# WordNet's lexicographer files for what can be seen: the top nouns, animals, artifacts, food,
# natural objects, people and plants. A place's or body part's hypernyms say little.
_THINGS, _PLACES = {3, 5, 6, 13, 17, 18, 20}, {8, 15}
_ANIMALS, _PEOPLE = 5, 18
_SENSES_TRIED = 3
_TOO_GENERAL = {
    *("entity", "object", "whole", "unit", "thing", "artifact", "organism", "matter", "substance"),
    *("structure", "construction", "part", "piece", "covering", "material", "stuff", "being"),
    *("device", "equipment", "container", "creation", "garment", "surface", "area", "way"),
    *("craft", "ware", "barrier", "block", "opening", "ground", "someone", "individual", "wear"),
}
_WORN = {"clothing", "footwear", "spectacles", "helmet"}
# Worn, but not what a caption calls clothing; the official graph agrees.
_ACCESSORIES = {"footwear", "headdress", "handwear", "trouser", "neckwear", "accessory", "scarf"}
# Where captions do not mean WordNet's first senses, or it has no such word.
_CLOTHING = {"top", "hoodie", "tshirt", "gear", "scrubs", "short", "pants", "tie", "outfit"}
_CLOTHING |= {"glove", "jean", "jacket", "bikini", "jersey"}
_HYPERNYMS = {
    **dict.fromkeys(("man", "woman"), "adult"),
    **dict.fromkeys(("boy", "girl", "kid", "baby", "toddler"), "child"),
    **dict.fromkeys(("adult", "child", "male", "female", "teenager", "teen", "youth"), "person"),
    **dict.fromkeys(("they", "someone", "individual"), "person"),
    **dict.fromkeys(("guy", "gentleman"), "man"),
    **dict.fromkeys(("hoodie", "tshirt", "outfit", "jacket", "jersey", "dress"), "clothing"),
    **dict.fromkeys(("motorcycle", "bicycle", "motorbike"), "bike"),
    **{"crowd": "group", "sidewalk": "street", "businessman": "man", "skateboarder": "skater"},
    **dict.fromkeys((*COLOURS, "street", "glasses", "short", "pants", "mask", "wear", "bat"), ""),
    **dict.fromkeys(("trailer", "hood", "hotdog", "sort", "type", "bleacher", "stroller"), ""),
}


class _Synset(NamedTuple):
    category: int
    words: tuple[str, ...]


class Nouns:
    """What captions need of the nouns in WordNet's folder."""

    def __init__(self, folder: Path) -> None:
        self._net = net = WordNet.read(folder, only_nouns=True)
        # In a phrase, a term of several words must stay one.
        self._senses = {noun.replace(" ", "_"): keys for (noun, _), keys in net.senses.items()}
        self._synsets = {
            key: _Synset(synset.category, tuple(word.replace(" ", "_") for word in synset.words))
            for key, synset in net.synsets.items()
        }
        self.is_clothing = functools.cache(self._is_clothing)

    def _common_senses(self, noun: str) -> list[str]:
        return self._senses.get(noun, [])[:_SENSES_TRIED]

    def _sense(self, noun: str) -> str | None:
        """Returns the first of a noun's common senses that can be seen."""
        senses = self._common_senses(noun)
        return next((s for s in senses if self._synsets[s].category in _THINGS | _PLACES), None)

    def _upwards(self, sense: str | None) -> list[str]:
        return self._net.upwards(sense, "@") if sense else []

    def _is_clothing(self, noun: str) -> bool:
        above = self._upwards(self._sense(noun))
        return noun in _CLOTHING or any(self._synsets[s].words[0] in _WORN for s in above)

    def is_generalised(self, noun: str) -> bool:
        """Whether captions often name it by a hypernym: a person, animal, garment or instrument."""
        above = [self._synsets[sense] for sense in self._upwards(self._sense(noun))]
        names = {synset.words[0] for synset in above}
        living = bool(above) and above[0].category in (_ANIMALS, _PEOPLE)
        garment = "clothing" in names and not names & _ACCESSORIES
        return noun in _HYPERNYMS or living or garment or "musical_instrument" in names

    def more_general(self, noun: str) -> tuple[set[str], set[str]]:
        """Returns a noun's synonyms and hypernyms, in its common senses that can be seen."""
        own = [] if _HYPERNYMS.get(noun) == "" else self._common_senses(noun)
        own = [sense for sense in own if self._synsets[sense].category in _THINGS]
        above = {synset for sense in own for synset in self._upwards(sense)[1:]}
        synonyms, hypernyms = (
            {
                word
                for synset in synsets
                for word in self._synsets[synset].words
                if synset == self._sense(word) and word not in _TOO_GENERAL
            }
            - {noun}
            for synsets in (own, above)
        )
        return synonyms, hypernyms - synonyms

    def hypernym(self, noun: str, common: Mapping[str, int]) -> str | None:
        """Returns the nearest more general word among the `common` ones, which come with counts.

        A more common synonym counts as more general, so that "individual" gives "person".
        """
        if noun in _HYPERNYMS:
            return _HYPERNYMS[noun] or None
        for height, sense in enumerate(self._upwards(self._sense(noun))):
            synset = self._synsets[sense]
            if synset.category in _PLACES:
                break
            if height and synset.words[0] in _TOO_GENERAL:
                continue
            if height and synset.words[0] == "musical_instrument":
                return "instrument"
            if height and synset.words[0] == "person":
                return "adult"  # as in the official graph, where a worker or a singer is one
            names = [w for w in synset.words if w in common and self._sense(w) == sense]
            if best := max(names, key=common.__getitem__, default=None):
                if best != noun:
                    return best
            elif height and synset.words[0] in ("clothing", "animal"):
                return synset.words[0]
        return None
