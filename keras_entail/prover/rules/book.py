"""All of the prover's tables as one value, which a model saves."""

import dataclasses
import functools
import json
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from keras_entail.english import words
from keras_entail.prover.rules.patterns import Rule, bits_of

# An operator says that something lies in a range, on one or more of these scales: how many, which
# value exactly, what percentage, a vague amount, whether they are known ones, and how binding.
SCALES = {
    "count": (0, 1e30),
    "value": (-1e30, 1e30),
    "share": (0, 100),
    "amount": (0, 4),
    "known": (0, 2),
    "force": (0, 4),
}
NUMERAL = r"#\S+"  # a number, once its tokens are joined
_TABLES_OF_RULES = ("mark", "reword", "scope", "reach", "edge", "edit", "doubt")


def read_tables() -> dict[str, Any]:
    """Returns the built-in tables, with their examples."""
    files = [words.FILE, *sorted(Path(__file__).parent.glob("*.toml"))]
    return {k: v for file in files for k, v in tomllib.loads(file.read_text("utf-8")).items()}


@functools.cache
def built_in() -> str:
    """Returns them as a model saves them: in JSON, and without the examples."""

    def bare(table: Any) -> Any:
        if isinstance(table, list):
            return [{k: v for k, v in rule.items() if k != "examples"} for rule in table]
        return table

    return json.dumps({name: bare(table) for name, table in read_tables().items()})


def effect(text: str) -> list[float]:
    """Reads an effect on the places below a word. Effects add up along a path from the root.

    Its five numbers say that it swaps `<` and `>`; is neither upward nor downward; holds only in
    the usual reading; lets no exclusion through; and lets no cover through.
    """
    said = set(text.split())
    if unknown := said - {"none", "up", "down", "flat", "soft", "excluding", "covering"}:
        raise ValueError(f"Expected the words of an effect. Received: {unknown}")
    lost = [not said & {kept, "none"} for kept in ("excluding", "covering")]
    return [float(each) for each in ("down" in said, "flat" in said, "soft" in said, *lost)]


class Entry(NamedTuple):
    """What the tables say of one word or phrase.

    Attributes:
        classes: A 1 for each of the book's `classes` that it has.
        effects: `[2, 5]`: an operator's on its noun, and on the rest of the clause.
        bounds: `[scales, 2, 4]`: each end of its range, as a constant and as the factors of its two
            numerals and of the smallest step. NaN on a scale that it is not on.
        spelling: What is aligned in its place, or else empty.
        shown: What the parser is shown, or else empty.
        measure: For a unit of measure, its kind.
        factor: Its size.
    """

    classes: Any
    effects: Any
    bounds: Any
    spelling: Any
    shown: Any
    measure: Any
    factor: Any


@dataclasses.dataclass(frozen=True)
class Rulebook:
    """`text` is what `built_in` returned, in this release or in an earlier one."""

    text: str

    @functools.cached_property
    def tables(self) -> Mapping[str, Any]:
        tables: Mapping[str, Any] = json.loads(self.text)
        return tables

    def __getitem__(self, table: str) -> Sequence[Rule]:
        rules: Sequence[Rule] = self.tables[table]
        return rules

    @functools.cached_property
    def operators(self) -> dict[str, Rule]:
        """Each operator's row, by its phrase. `N` stands for a numeral."""
        found = {phrase: row for row in self["operator"] for phrase in row["phrases"].split("|")}
        partitive = (p for p, row in found.items() if row.get("partitive") and p[-3:] != " of")
        return found | {f"{phrase} of": found[phrase] for phrase in partitive}

    @functools.cached_property
    def _forms(self) -> dict[str, set[str]]:
        """The words of each class. A word that a rule quotes is a class of its own."""
        classes = {name: {*words.entries(text)} for name, text in self.tables["forms"].items()}
        for phrase, row in self.operators.items():
            for name in row["is"].split():
                classes.setdefault(name, set()).add(phrase)
        rules = (rule for table in _TABLES_OF_RULES for rule in self[table])
        quoted = (bit for rule in rules for bit in sorted(bits_of(rule)) if bit[0] == "'")
        return classes | {bit: {*words.entries(bit[1:-1])} for bit in quoted}

    @property
    def classes(self) -> list[str]:
        return list(self._forms)

    @functools.cached_property
    def by_lemma(self) -> dict[str, list[bool]]:
        """For each lemma that is listed, whether it is in each class of the table `lemmas`."""
        lists = [set(words.entries(text)) for text in self.tables["lemmas"].values()]
        return {
            lemma: [lemma in own for own in lists] for lemma in ["", *sorted(set().union(*lists))]
        }

    @functools.cached_property
    def entries(self) -> dict[str, Entry]:
        """The first is that of any word that the tables lack."""
        spellings, shown = (_inverted(self.tables[name]) for name in ("spellings", "shown"))
        measures = {
            word: (kind, float(factor))
            for kind, units in self.tables["measures"].items()
            for word, factor in _inverted(units).items()
        }
        found = {}
        for key in sorted({"", *spellings, *shown, *measures}.union(*self._forms.values())):
            row = self.operators.get(key, {})
            stand_in = row.get("shown", "") if " " in key else ""
            found[key] = Entry(
                [key in members for members in self._forms.values()],
                [effect(row.get(place, "none")) for place in ("first", "second")],
                [[_bound(end, scale) for end in row.get(scale, [None] * 2)] for scale in SCALES],
                spellings.get(key, ""),
                shown.get(
                    key, "all" if key.endswith(" of") and "N" not in key and row else stand_in
                ),
                *measures.get(key, ("", 1.0)),
            )
        return found

    @functools.cached_property
    def unit_pattern(self) -> str:
        """Matches the phrase or else the word at the start of tokens that are joined by spaces."""
        initial = [p for p, row in self.operators.items() if row.get("initial")]
        phrases = [key for key in self.entries if " " in key and key not in initial]
        partitives = [
            phrase for phrase in phrases if phrase.endswith(" of") and phrase in self.operators
        ]
        patterns = [
            f"^{_one_of(initial)}",
            f"{_one_of(partitives)} (?:the|these|those)",
            "(?:not )?(?:all|both|half) (?:the|these|those)",
            _one_of(phrases),
        ]
        return f"({'|'.join(patterns)}|[^ ]+) "


def _inverted(table: Mapping[str, str]) -> dict[str, str]:
    return {word: key for key, text in table.items() for word in words.entries(text)}


def _bound(end: str | float | None, scale: str) -> list[float]:
    """Reads a number, `bottom`, `top`, the numeral `N`, one step from it, or a second one, `M`."""
    if not isinstance(end, str):
        return [np.nan if end is None else end, 0, 0, 0]
    if end in ("bottom", "top"):
        return [SCALES[scale][end == "top"], 0, 0, 0]
    return [0, end[0] == "N", end[0] == "M", {"": 0, "+": 1, "-": -1}[end[1:]]]


def _one_of(phrases: Iterable[str]) -> str:
    spelled = (re.escape(p).replace(r"\ ", " ") for p in sorted(phrases, key=len, reverse=True))
    return "(?:" + "|".join(spelled).replace("N", NUMERAL) + ")"
