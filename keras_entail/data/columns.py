"""Which column of a table holds which part of a pair."""

import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence

from keras_entail.errors import InputError

PROBABILITIES = ("p_hypothesis", "p_premise", "p_joint", "p_hypothesis_given_premise")
PROBABILITY_ROW = ("hypothesis", PROBABILITIES[0], "premise", *PROBABILITIES[1:])
# Where a table has several of a part's names, the earlier one is used.
_USUAL_NAMES = {
    "premise": ("premise", "sentence1", "sentence_A", "text_a", "text1", "context", "sent1"),
    "hypothesis": ("hypothesis", "sentence2", "sentence_B", "text_b", "text2", "sent2"),
    "label": (
        "gold_label",
        "label",
        "entailment_judgment",
        "entailment_label",
        "relation",
        "labels",
    ),
    "premise_parse": ("premise_parse", "sentence1_binary_parse", "sentence1_parse"),
    "hypothesis_parse": ("hypothesis_parse", "sentence2_binary_parse", "sentence2_parse"),
    "split": ("SemEval_set",),
    **{part: (part,) for part in PROBABILITIES},
}
PARTS = tuple(_USUAL_NAMES)


def plain_name(name: str) -> str:
    """Returns a column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold() or name.strip()


@dataclasses.dataclass(frozen=True)
class Columns:
    """The columns that the user named; the other parts are found under their usual names.

    Attributes:
        named: Pairs of a part and its column's name, or in a table without a
            header, its number from 1.
        labelled: Whether a label column is required.
        usual: The parts that are looked for, and their usual names.
        whole: Whether each row also carries all of its cells.
    """

    named: tuple[tuple[str, str], ...] = ()
    labelled: bool = True
    usual: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=_USUAL_NAMES.copy)
    whole: bool = False

    @classmethod
    def parse(cls, given: Sequence[str] | None, *, labelled: bool = True) -> "Columns":
        """Reads `--columns`: names in the order of `PARTS`, or `PART=NAME`."""
        named = {}
        for position, item in enumerate(given or ()):
            part, equals, name = item.partition("=")
            if not equals and position < len(PARTS):
                part, name = PARTS[position], item
            if part not in PARTS or part in named or not name.strip():
                raise InputError(
                    f"--columns: cannot use {item!r}; give names in the order "
                    f"{', '.join(PARTS[:5])}, or each once as PART=NAME"
                )
            named[part] = name
        if len({plain_name(name) for name in named.values()}) < len(named):
            raise InputError("--columns: one column is named for two parts")
        return cls(tuple(named.items()), labelled)

    def numbering(self, given: Sequence[str], *, labelled: bool = True) -> "Columns":
        return dataclasses.replace(self.parse(given, labelled=labelled), whole=self.whole)

    @property
    def numbered(self) -> bool:
        """Whether columns are given by number, for a table without a header."""
        return bool(self.named) and all(name.isdecimal() for _, name in self.named)

    def find(self, header: Iterable[str]) -> dict[str, str]:
        """Returns, for each part that `header` has, the name that it has there."""
        spellings = {plain_name(name): name for name in header}
        named = dict(self.named)
        taken = {plain_name(name) for name in named.values()}
        found = {}
        for part, usual in self.usual.items():
            if part in named:
                candidates = [plain_name(named[part])]
            else:
                candidates = [name for name in map(plain_name, usual) if name not in taken]
            if name := next((name for name in candidates if name in spellings), None):
                found[part] = spellings[name]
        return found

    def require(self, header: Sequence[str], where: str) -> dict[str, str]:
        """As `find`, but raises if a part that is needed is missing or has two columns."""
        found, named = self.find(header), dict(self.named)
        for part in (*PARTS[: 3 if self.labelled else 2], *named):
            if part not in found:
                sought = repr(named[part]) if part in named else " or ".join(self.usual[part])
                among = ", ".join(repr(name[:40]) for name in header[:20])
                if self.usual != _USUAL_NAMES:
                    raise InputError(f"{where}: no column {sought} among {among}")
                raise InputError(
                    f"{where}: no column for the {part} ({sought}) among {among}; "
                    "name the columns with --columns PREMISE,HYPOTHESIS,LABEL"
                )
        names = [plain_name(name) for name in header]
        for name in found.values():
            if names.count(plain_name(name)) > 1:
                raise InputError(f"{where}: two columns are called {name!r}; rename one")
        return found
