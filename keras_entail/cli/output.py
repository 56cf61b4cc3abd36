"""Where answers go: to standard output, or with `--output` to a file beside their rows."""

import csv
import dataclasses
import itertools
import json
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from keras_entail.atomic import replacing
from keras_entail.data.predicted import kept_name
from keras_entail.errors import InputError
from keras_entail.files import PathLike, TextFile
from keras_entail.files.cells import inert
from keras_entail.files.sheets import cell_text

Answered = tuple[Mapping[str, Any], Any]  # a row's cells by name, and its answer
Item = TypeVar("Item")

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_WORKBOOK, _MOST_ROWS, _MOST_CHARACTERS = ".xlsx", 2**20, 2**15 - 1  # Excel's limits
_JSON_LINES = (".jsonl", ".ndjson")


def check_output(path: Path | None, *sources: str | None) -> None:
    if path and path.suffix.lower() not in (*_SEPARATORS, *_JSON_LINES, _WORKBOOK):
        raise InputError(f"{path}: --output must end in .jsonl, .csv, .tsv or .xlsx")
    check_destination("--output", path, *sources)


def check_destination(flag: str, path: Path | None, *others: PathLike | None) -> None:
    """Refuses a file that could not be written, or would replace one of the `others`."""
    if path is None:
        return
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path}: {flag} takes a file in a folder that exists")
    for other in (TextFile.at(place).path for place in others if place):  # BOOK.xlsx#SHEET too
        both_exist = path.exists() and other.exists()
        if path.samefile(other) if both_exist else path.resolve() == other.resolve():
            raise InputError(f"{path}: is the input, or is written already; choose another {flag}")


def begun(items: Iterator[Item]) -> Iterator[Item]:
    """Takes the first item now, so that a bad file fails before a model is loaded."""
    return itertools.chain(list(itertools.islice(items, 1)), items)


def deliver(rows: Iterable[Answered], path: Path | None) -> None:
    """Prints each answer as it comes, or writes them to `path` beside their rows."""
    if path:
        write_output(path, rows)
        return
    for _, answer in rows:
        with tqdm.external_write_mode(sys.stdout) if sys.stdout.isatty() else nullcontext():
            print(json.dumps(dataclasses.asdict(answer)), flush=True)


def write_output(path: Path, rows: Iterable[Answered]) -> None:
    """The file appears only once it is whole."""
    with replacing(path) as temporary:
        if separator := _SEPARATORS.get(path.suffix.lower()):
            # Without the mark, Excel would not take it for UTF-8.
            with temporary.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
                table = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL)
                table.writerows(map(_inert, row) for row in _table(rows, path.parent))
        elif path.suffix.lower() == _WORKBOOK:
            _write_workbook(temporary, _table(rows, path.parent), path)
        else:
            with temporary.open("w", encoding="utf-8") as file:
                for record, answer in rows:
                    fields = dataclasses.asdict(answer)
                    print(json.dumps(_beside(record, fields) | fields), file=file)


def _beside(record: Mapping[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    """Renames the input's columns that the answer has too: a gold `label` is `input_label`."""
    return {kept_name(n, record) if n in fields else n: value for n, value in record.items()}


def _write_workbook(file: Path, table: Iterable[list[Any]], name: Path) -> None:
    """Text is stored as text, so that none of it is a formula."""
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("answers")

    def cell(value: Any, number: int) -> Any:
        if (
            value is None
            or isinstance(value, float)
            or (isinstance(value, int) and abs(value) < 10**15)
        ):
            return value
        text = ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", cell_text(value))
        if len(text) > _MOST_CHARACTERS or number > _MOST_ROWS:
            raise InputError(
                f"{name}: row {number} is past what a workbook holds; use .csv or .jsonl"
            )
        own = WriteOnlyCell(sheet, text.encode(errors="replace").decode())
        own.data_type = "s"
        return own

    for number, row in enumerate(table, 1):
        sheet.append([cell(value, number) for value in row])
    book.save(file)


def _table(rows: Iterable[Answered], scratch: Path) -> Iterator[list[Any]]:
    """Yields the header, and the rows. It goes over them twice:  any may bring a new column."""
    names: dict[str, None] = {}
    fields: dict[str, Any] = {}
    with tempfile.TemporaryFile("w+", dir=scratch) as spool:
        for record, answer in rows:
            fields |= (own := dict(_flattened(answer)))
            cells = _beside(record, fields)
            names |= dict.fromkeys(cells)
            print(json.dumps(cells | own), file=spool)
        spool.seek(0)
        yield (header := [*names, *fields])
        yield from ([row.get(name) for name in header] for row in map(json.loads, spool))


def _flattened(answer: Any) -> Iterator[tuple[str, Any]]:
    for name, value in dataclasses.asdict(answer).items():
        if name == "probabilities":
            yield from ((f"p_{label}", p) for label, p in value.items())
        else:
            yield name, value


def _inert(value: object) -> str:
    return inert(cell_text(value))
