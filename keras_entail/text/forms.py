"""The forms that words take in phrases. Nothing here imports TensorFlow."""

import collections
import dataclasses
from collections.abc import Collection, Iterable, Iterator, Mapping

_DROPPED = (
    *("a", "an", "the", "one", "1", "his", "her", "its", "their", "there", "who", "which"),
    *("be", "am", "is", "are", "was", "were", "been", "being", "'m", "'re"),
)
_MANY = ("four", "five", "six", "seven", "eight", "nine", "ten", "several", "many", "few")
# What these become whatever their part of speech.
FIXED_FORMS = {
    **dict.fromkeys(_DROPPED, ""),
    **dict.fromkeys((*_MANY, "multiple", "numerous", *map(str, range(4, 21))), "some"),
    **{"2": "two", "3": "three", "n't": "not", "people": "person"},
    **{"glasses": "glasses", "pants": "pants", "pant": "pants"},
}
_IRREGULAR = {
    **{"men": "man", "women": "woman", "children": "child", "feet": "foot", "teeth": "tooth"},
    **{"has": "have", "had": "have", "lying": "lie", "sat": "sit", "ran": "run", "held": "hold"},
    **{"stood": "stand", "wore": "wear", "rode": "ride", "made": "make", "taken": "take"},
}
_ENDINGS = (
    *(("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("men", "man")),
    *(("ing", "e"), ("ing", ""), ("ed", "e"), ("ed", ""), ("ied", "y")),
)
_MOST_WEAR_WORDS = 200


@dataclasses.dataclass(frozen=True)
class Spelling:
    """How raw words become those of a set of phrases.

    Attributes:
        forms: The normal form of each word that differs from it; empty for one that is dropped.
        garments: What one can be "in" by wearing it.
        modifiers: What can stand between "in" and a garment.
    """

    forms: dict[str, str]
    garments: list[str]
    modifiers: list[str]


def learn_spelling(
    phrases: Iterable[str], lemmas: Mapping[str, str], words: Collection[str]
) -> Spelling:
    """Maps `words` to those of `phrases`: by `lemmas`, or else by cutting off an ending.

    It names only `words` and their forms, since any other word may be too rare to store.
    """
    known: set[str] = set()
    garments: collections.Counter[str] = collections.Counter()
    modifiers: collections.Counter[str] = collections.Counter()
    places: collections.Counter[str] = collections.Counter()
    for phrase in phrases:
        first, *rest = parts = phrase.split() or [""]
        known.update(parts)
        if first == "wear" and 0 < len(rest) <= 2:
            garments[rest[-1]] += 1
            modifiers.update(rest[:-1])
        elif first == "in" and 0 < len(rest) <= 2:
            places[rest[-1]] += 1
    forms = {
        word: lemma
        for word, lemma in lemmas.items()
        if lemma in words or (word in words and lemma in known)
    }
    for word in words:
        if word not in lemmas and word not in known:
            forms[word] = next((stem for stem in _stems(word) if stem in known), word)
    # A phrase goes through the table too, so "paintings" must end where "painting" does.
    forms = {word: forms.get(form, form) for word, form in forms.items()} | FIXED_FORMS
    worn = [word for word, count in garments.most_common(_MOST_WEAR_WORDS) if count > places[word]]
    between = [
        "and",
        *(word for word, _ in modifiers.most_common(_MOST_WEAR_WORDS) if word in words),
    ]
    return Spelling(
        {word: form for word, form in sorted(forms.items()) if word != form},
        sorted({forms.get(word, word) for word in worn if word in words} - {""}),
        sorted({forms.get(word, word) for word in between} - {"", "in", "on", "with", "of"}),
    )


def _stems(word: str) -> Iterator[str]:
    if word in _IRREGULAR:
        yield _IRREGULAR[word]
    for ending, replacement in _ENDINGS:
        stem = word.removesuffix(ending)
        if stem != word and len(stem + replacement) > 2 and not word.endswith("ss"):
            yield stem + replacement
            if ending in ("ing", "ed") and not replacement and stem[-1] == stem[-2]:
                yield stem[:-1]
