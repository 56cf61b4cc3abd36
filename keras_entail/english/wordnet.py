"""The one reader of WordNet's database files."""

import collections
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from keras_entail.errors import InputError

PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
NOUN_FILES = ("index.noun", "data.noun")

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
        counts: For a lemma and a part of speech, how often WordNet's corpus has each sense. Only
            where there are counts is the first sense known to be the usual one.
    """

    synsets: dict[SynsetKey, Synset]
    senses: dict[tuple[str, str], list[SynsetKey]]
    irregular: dict[tuple[str, str], list[str]]
    counts: dict[tuple[str, str], collections.Counter[int]]

    @classmethod
    def read(cls, folder: Path, *, only_nouns: bool = False) -> "WordNet":
        """With `only_nouns`, it needs just the `NOUN_FILES`, and has no forms or counts."""
        net = cls({}, {}, {}, {})
        for part in "n" if only_nouns else PARTS:
            for fields in _entries(folder / f"data.{PARTS[part]}"):
                net.synsets[part + fields[0]] = _synset(fields)
            for fields in _entries(folder / f"index.{PARTS[part]}"):
                keys = [part + offset for offset in fields[-int(fields[2]) :]]
                net.senses[_spelled(fields[0]), part] = keys
            for form, *lemmas in () if only_nouns else _entries(folder / f"{PARTS[part]}.exc"):
                for lemma in lemmas:
                    net.irregular.setdefault((_spelled(lemma), part), []).append(_spelled(form))
        for key, sense, count in () if only_nouns else _entries(folder / "cntlist.rev"):
            lemma, _, code = key.partition("%")
            entry = _spelled(lemma), "nvara"[int(code[0]) - 1]
            net.counts.setdefault(entry, collections.Counter())[int(sense) - 1] += int(count)
        return net

    def frequency(self, lemma: str, part: str) -> int:
        return sum(self.counts.get((lemma, part), {}).values())

    def upwards(self, key: SynsetKey, *symbols: str) -> list[SynsetKey]:
        """Returns a synset and all that these pointers lead to from it, the nearest first."""
        found = [key]
        for each in found:
            found += [above for above in self.synsets[each].linked(*symbols) if above not in found]
        return found


def _entries(path: Path) -> Iterator[list[str]]:
    """Yields each line's fields up to its gloss. The licence's lines start with spaces."""
    if not path.is_file():
        raise InputError(f"{path}: no such file; expected a folder with WordNet's database")
    with path.open(encoding="utf-8") as lines:
        yield from (line.partition("|")[0].split() for line in lines if not line.startswith(" "))


def _synset(fields: list[str]) -> Synset:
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
