"""What the user says about how to read their rows."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any

from keras_entail.data.columns import Columns, Remembered
from keras_entail.data.labels import is_no_label, is_numbered, same_labels
from keras_entail.errors import InputError
from keras_entail.files import PathLike, TextFile
from keras_entail.files.text_file import check_encoding

LabelMap = Mapping[str, str] | Mapping[int, str] | str

_RENAMING = re.compile(r"(.+?)=(.*)", re.DOTALL)  # either name may be the relation "="
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0")


@dataclasses.dataclass(frozen=True)
class Reading:
    """The values of `--columns`, `--encoding`, `--label-map` and `--labels`.

    Attributes:
        columns: The names of the columns, where they are not the usual ones.
        encoding: That of text files; by default it is detected.
        label_map: The new name of each label that is to change, or the text `old=new,...`.
        labels: What the labels 0, 1, 2 ... mean.
    """

    columns: Sequence[str] | None = None
    encoding: str | None = None
    label_map: LabelMap | None = None
    labels: Sequence[str] | None = None
    _renamed: dict[str, str] = dataclasses.field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        object.__setattr__(self, "_renamed", _renamings(self.label_map or {}))

    def record(self) -> dict[str, Any]:
        """Returns what a run remembers. A column's number says nothing of another file."""
        columns = Columns.parse(self.columns)
        named = [] if columns.numbered else [*columns.named, *columns.remembered]
        found = {"columns": [f"{part}={name}" for part, name in named], "label_map": self._renamed}
        return {k: v for k, v in {**found, "labels": list(self.labels or ())}.items() if v}

    def with_defaults(self, config: Mapping[str, Any] | None) -> "Reading":
        """Adds the columns and the renamings that a run remembers, unless it has its own."""
        known = (config or {}).get("reading", {})
        columns = self.columns or (Remembered(known["columns"]) if "columns" in known else None)
        renamed = known.get("label_map", {})
        if self.labels:  # they say anew what each number means
            renamed = {old: new for old, new in renamed.items() if not is_numbered(old)}
        return Reading(columns, self.encoding, self.label_map or renamed or None, self.labels)

    def file(self, place: PathLike | TextFile) -> TextFile:
        return TextFile.at(place, self.encoding)

    def label(self, given: object) -> str | None:
        """Returns a row's gold label after `label_map`; None if it has none."""
        text = "" if given is None else str(given).strip()
        if self._renamed:
            text = self._renamed.get(_key(text), text)
        return None if is_no_label(text) else text

    def check_classes(self, stored: Sequence[str], source: str) -> None:
        """Refuses `labels` that disagree with the names that a file gives its own numbers."""
        if not self.labels or all(name.isdecimal() for name in stored):
            return
        own, given = [self.label(name) or name for name in stored], list(map(str, self.labels))
        same = same_labels(own, given)
        if [same.get(name) for name in own] != given[: len(own)]:
            raise InputError(
                f"{source}: the file says that its labels 0, 1, 2 ... are {', '.join(stored)}, and "
                f"--labels says {', '.join(given)}; leave out --labels, or rename with --label-map"
            )


def _key(label: str) -> str:
    number = _WHOLE_NUMBER.fullmatch(label)
    return number[1] if number else label.casefold()


def _renamings(given: LabelMap) -> dict[str, str]:
    items: list[tuple[object, object]] = []
    if isinstance(given, Mapping):
        items += given.items()
    else:
        for item in str(given).split(","):
            if not (match := _RENAMING.fullmatch(item.strip())):
                raise InputError(f"--label-map takes OLD=NEW,OLD=NEW..., not {item!r:.60}")
            items.append((match[1], match[2]))
    renamed: dict[str, str] = {}
    for old, new in items:
        name = "" if new is None else str(new).strip()
        if renamed.setdefault(_key(str(old).strip()), name) != name:
            raise InputError(f"--label-map gives {old!r} two new names")
    return renamed


AS_USUAL = Reading()
