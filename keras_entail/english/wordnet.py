"""WordNet's database files, and the inflections of its words."""

import collections
import dataclasses
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from keras_entail.errors import InputError

PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}

SynsetKey = str  # the part of speech, then the offset in its file: "n02084071"


class Pointer(NamedTuple):
    """A link to another synset. `source` and `target` number two words from 1, or are 0."""

    symbol: str
    synset: SynsetKey
    source: int
    target: int


class Synset(NamedTuple):
    """`category` is the lexicographer's file, and `frames` are a verb's sentence frames."""

    category: int
    words: tuple[str, ...]
    pointers: tuple[Pointer, ...]
    frames: tuple[int, ...]

    def linked(self, *symbols: str) -> list[SynsetKey]:
        return [pointer.synset for pointer in self.pointers if pointer.symbol in symbols]


@dataclasses.dataclass(frozen=True)
class WordNet:
    """All four parts of speech.

    Attributes:
        synsets: Each synset, by its key.
        senses: For a lemma and a part of speech, its synsets, the most frequent first.
        irregular: For a lemma and a part of speech, its irregular forms.
        counts: For a lemma and a part of speech, how often WordNet's corpus has it.
    """

    synsets: dict[SynsetKey, Synset]
    senses: dict[tuple[str, str], list[SynsetKey]]
    irregular: dict[tuple[str, str], list[str]]
    counts: collections.Counter[tuple[str, str]]

    @classmethod
    def read(cls, folder: Path) -> "WordNet":
        synsets, senses = {}, {}
        irregular = collections.defaultdict(list)
        for part, name in PARTS.items():
            for fields in entries(folder / f"data.{name}"):
                synsets[part + fields[0]] = synset(fields)
            for fields in entries(folder / f"index.{name}"):
                senses[_spelled(fields[0]), part] = [part + f for f in fields[-int(fields[2]) :]]
            for form, *lemmas in entries(folder / f"{name}.exc"):
                for lemma in lemmas:
                    irregular[_spelled(lemma), part].append(_spelled(form))
        counts: collections.Counter[tuple[str, str]] = collections.Counter()
        for key, _, count in entries(folder / "cntlist.rev"):
            lemma, _, code = key.partition("%")
            counts[_spelled(lemma), "nvara"[int(code[0]) - 1]] += int(count)
        return cls(synsets, senses, dict(irregular), counts)

    def inflections(self, lemma: str, part: str) -> list[str]:
        """Returns a noun's plurals or a verb's forms. An adjective's degrees mean other things."""
        irregular = self.irregular.get((lemma, part), [])
        if part == "n":
            return [*irregular, plural(lemma)]
        if part != "v":
            return []
        verb, space, rest = lemma.partition(" ")
        own = self.irregular.get((verb, part), [])
        forms = [*own, with_s(verb)]
        if not any(form.endswith("ing") for form in own):
            forms.append(with_ing(verb))
        if all(form.endswith(("ing", "s")) for form in own):
            forms.append(with_ed(verb))
        return [form + space + rest for form in forms]


def entries(path: Path) -> Iterator[list[str]]:
    """Yields each line's fields up to its gloss. The licence's lines start with spaces."""
    if not path.is_file():
        raise InputError(f"{path}: no such file; expected a folder with WordNet's database")
    with path.open(encoding="utf-8") as lines:
        yield from (line.partition("|")[0].split() for line in lines if not line.startswith(" "))


def synset(fields: list[str]) -> Synset:
    """Reads the fields of one line of a data file."""
    words_end = 4 + 2 * int(fields[3], 16)
    pointers_end = words_end + 1 + 4 * int(fields[words_end])
    pointers = (fields[start : start + 4] for start in range(words_end + 1, pointers_end, 4))
    return Synset(
        int(fields[1]),
        tuple(map(_spelled, fields[4:words_end:2])),
        tuple(
            Pointer(symbol, part.replace("s", "a") + offset, int(ends[:2], 16), int(ends[2:], 16))
            for symbol, offset, part, ends in pointers
        ),
        tuple(map(int, fields[pointers_end + 2 :: 3])),
    )


def _spelled(word: str) -> str:
    return word.lower().partition("(")[0].replace("_", " ")


def plural(noun: str) -> str:
    return noun[:-3] + "men" if noun.endswith("man") and noun != "human" else with_s(noun, "")


def with_s(word: str, also: str = "o") -> str:
    if re.search("[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "z", "ch", "sh", *also)) else "s")


def with_ed(verb: str) -> str:
    return re.sub("(?<=[^aeiou])y$", "i", verb).removesuffix("e") + "ed"


def with_ing(verb: str) -> str:
    return re.sub("(?<=[^eoy])e$", "", verb) + "ing"
