"""Which column of a table holds which part of a pair."""

import dataclasses
import json
import logging
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from keras_entail.data.predicted import PROBABILITIES, predicted_columns
from keras_entail.errors import InputError

_LOG = logging.getLogger(__name__)

PROBABILITY_ROW = ("hypothesis", PROBABILITIES[0], "premise", *PROBABILITIES[1:])
# Where a table has several of a part's names, the earlier one is used.
USUAL_NAMES = {
    "premise": (
        *("premise", "sentence1", "sentence_A", "text_a", "text1", "context", "sent1"),
        "evidence",
    ),
    "hypothesis": ("hypothesis", "sentence2", "sentence_B", "text_b", "text2", "sent2", "claim"),
    "label": (
        *("gold_label", "label", "entailment_judgment", "entailment_label", "relation"),
        "labels",
    ),
    "premise_parse": ("premise_parse", "sentence1_binary_parse", "sentence1_parse"),
    "hypothesis_parse": ("hypothesis_parse", "sentence2_binary_parse", "sentence2_parse"),
    "split": ("SemEval_set",),
    **{part: (part,) for part in PROBABILITIES},
}
PARTS = tuple(USUAL_NAMES)

Row = tuple[int, dict[str, Any]]  # a line, and its text or None for each part
RECORD = "record"  # with `Columns.whole`, the key of all the row's cells by their columns' names
CLASSES = "classes"  # in a first row, the key of the names that the file gives its numbered labels


class NoLabelColumnError(InputError):
    """The rows have their sentences, and nothing that could be a gold label."""


class Remembered(tuple[str, ...]):
    """A run's `--columns`, as `PART=NAME`. They count only in a file that has them."""


def plain_name(name: str) -> str:
    """Returns a column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold() or name.strip()


class Field(NamedTuple):
    """Where a part stands: in a column, or in the field `path` that is nested in one."""

    name: str
    path: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ".".join([self.name, *self.path])

    def within(self, value: Any) -> Any:
        """Returns the nested field of the column's `value`, which may be JSON text.

        Raises:
            KeyError: If it is not there.
        """
        try:
            for key in self.path:
                value = json.loads(value) if isinstance(value, str) else value
                if isinstance(value, Mapping):
                    plain = (k for k in value if plain_name(str(k)) == plain_name(key))
                    value = value[key if key in value else next(plain, key)]
                else:
                    value = value[int(key)]
        except (LookupError, TypeError, ValueError, RecursionError) as error:
            raise KeyError(str(self)) from error
        return value


@dataclasses.dataclass(frozen=True)
class Columns:
    """The columns that the user named; the other parts are found under their usual names.

    Attributes:
        named: Pairs of a part and its column's name, or in a table without a
            header, its number from 1.
        labelled: Whether a label column is required.
        usual: The parts that are looked for, and their usual names. Those that come before
            the label are required.
        whole: Whether each row also carries all of its cells.
        scored: Whether labels or probabilities, if there are any, are taken as gold ones.
        flagged: Whether the command has `--columns`, so that a message may advise it.
        remembered: As `named`, for columns that need not be there.
    """

    named: tuple[tuple[str, str], ...] = ()
    labelled: bool = True
    usual: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=USUAL_NAMES.copy)
    whole: bool = False
    scored: bool = False
    flagged: bool = True
    remembered: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(
        cls,
        given: Sequence[str] | None,
        *,
        labelled: bool = True,
        usual: Mapping[str, Sequence[str]] = USUAL_NAMES,
    ) -> "Columns":
        """Reads `--columns`: names in the order of the parts in `usual`, or `PART=NAME`."""
        if isinstance(given, Remembered):
            remembered = tuple(
                (part, name) for part, _, name in (item.partition("=") for item in given)
            )
            return cls((), labelled, usual, remembered=remembered)
        named, parts = {}, list(usual)
        items = given.split(",") if isinstance(given, str) else () if given is None else given
        for position, item in enumerate(map(str, items)):
            part, equals, name = item.partition("=")
            if not equals and position < len(parts):
                part, name = parts[position], item
            if part not in parts or part in named or not name.strip():
                raise InputError(
                    f"--columns: cannot use {item!r}; give names in the order "
                    f"{', '.join(parts[:5])}, or each once as PART=NAME"
                )
            named[part] = name
        if len({plain_name(name) for name in named.values()}) < len(named):
            raise InputError("--columns: one column is named for two parts")
        return cls(tuple(named.items()), labelled, usual)

    def numbering(self, given: Sequence[str], *, labelled: bool = True) -> "Columns":
        return dataclasses.replace(self.parse(given, labelled=labelled), whole=self.whole)

    @property
    def numbered(self) -> bool:
        """Whether columns are given by number, for a table without a header."""
        return bool(self.named) and all(name.isdecimal() for _, name in self.named)

    @property
    def texts(self) -> list[str]:
        """The parts that every row must have."""
        parts = list(self.usual)
        return parts[: parts.index("label")] if "label" in parts else parts

    def find(self, header: Collection[str]) -> dict[str, Field]:
        """Returns where each part that `header` has stands. A prediction is never a gold label."""
        predicted = predicted_columns(header)
        spellings = {plain_name(name): name for name in header if name not in predicted}
        spellings |= {plain_name(name): own for name, own in predicted.items() if own}
        named = dict(self.named)
        taken = {plain_name(name) for name in named.values()}
        known = {part: _named_field(name, spellings.values()) for part, name in self.remembered}
        if not all(known.get(part, True) for part in self.texts):
            known = {}
        taken |= {
            plain_name(field.name) for part, field in known.items() if field and part in self.usual
        }
        found = {}
        for part, usual in self.usual.items():
            if part in named:
                field = _named_field(named[part], header)
            elif not (field := known.get(part)):
                free = (name for name in map(plain_name, usual) if name not in taken)
                field = next((Field(spellings[name]) for name in free if name in spellings), None)
            if field:
                found[part] = field
        return found

    def is_row(self, record: Mapping[str, Any]) -> bool:
        """Whether a JSON object is one row, and no table or wrapper around rows."""
        found = self.find(record)
        try:
            values = [found[part].within(record[found[part].name]) for part in self.texts]
        except KeyError:
            return False
        return not all(isinstance(value, dict | list) for value in values)

    def require(
        self, header: Sequence[str], where: str, *, optional: str | None = None
    ) -> dict[str, Field]:
        """As `find`, but raises if a part that is needed is missing or has two columns."""
        found, named = self.find(header), dict(self.named)
        for part in (*self.texts, *["label"] * self.labelled, *named):
            if part not in found and part != optional:
                kind = NoLabelColumnError if part == "label" else InputError
                raise kind(f"{where}: {self._lacking(part, header)}")
        predicted = predicted_columns(header)
        names = [plain_name(name) for name in header if name not in predicted]
        for field in found.values():
            if names.count(plain_name(field.name)) > 1:
                raise InputError(f"{where}: two columns are called {field.name!r}; rename one")
        return found

    def _lacking(self, part: str, header: Sequence[str]) -> str:
        named = dict(self.named)
        if part == "label" and part not in named and part in predicted_columns(header):
            return (
                "its column 'label' holds a model's predictions, and it has no gold labels; "
                "to take the predictions as gold, say --columns label=label"
            )
        sought = repr(named[part]) if part in named else " or ".join(self.usual[part])
        among = ", ".join(repr(name[:40]) for name in header[:20])
        if not self.flagged:
            return f"no column {sought} among {among}"
        example = ",".join([*self.texts, "label"]).upper()
        return (
            f"no column for the {part} ({sought}) among {among}; "
            f"name the columns with --columns {example}, and a nested field as in a.b"
        )

    def tell_of_predictions(self, header: Collection[str], source: str) -> bool:
        """Says which columns are taken as gold, if `--output` wrote the file; else is false."""
        if not (self.labelled or self.scored) or not (predicted := predicted_columns(header)):
            return False
        used = {field.name for field in self.find(header).values()}
        if taken := [name for name in predicted if name in used]:
            _LOG.warning(
                "%s: as --columns says, a model's predictions in %s are taken as gold",
                *(source, ", ".join(taken)),
            )
        elif own := [name for name in predicted.values() if name in used]:
            _LOG.warning(
                "%s: has a model's predictions in %s, so the gold ones are read from %s",
                *(source, ", ".join(predicted), ", ".join(map(str, own))),
            )
        return bool(taken or own)


def _named_field(name: str, header: Collection[str]) -> Field | None:
    """A name with dots in it is a column's if there is one, and else a nested field's."""
    keys = name.split(".")
    for end in range(len(keys), 0, -1):
        start = ".".join(keys[:end])
        alike = (each for each in header if plain_name(each) == plain_name(start))
        if (column := start if start in header else next(alike, None)) is not None:
            return Field(column, tuple(keys[end:]))
    return None
