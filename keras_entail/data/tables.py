"""Rows from lines: of JSON, of comma-, semicolon- or tab-separated text, or of known cells."""

import functools
import itertools
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from keras_entail.data.columns import PROBABILITY_ROW, Columns, plain_name
from keras_entail.errors import InputError
from keras_entail.files import Cells, Line, TextFile
from keras_entail.files.cells import Records, likeliest_separator, split_cells, steadiest_separator
from keras_entail.logic.relations import RELATIONS

Row = tuple[int, dict[str, Any]]  # a line, and its text or None for each part
RECORD = "record"  # with `Columns.whole`, the key of all the row's cells by their columns' names

_SEPARATORS = "\t,;"
_LINES_ABOVE_HEADER = 30
_WRAPPED = re.compile(r'(^|[\t,;])"[^"]*$')  # a name with a line break in it
_NUMBER = re.compile(r"(\d++([.,]\d*+)?|\.\d++)(e[-+]?\d+)?", re.IGNORECASE)


def read_rows(file: TextFile, columns: Columns) -> Iterator[Row]:
    """Streams each row's first line and its cells by part. The content decides the format."""
    return rows_in(file, file.lines(), columns)


def starts_json(line: str) -> bool:
    return line.lstrip().startswith("{")


def rows_in(file: TextFile, lines: Iterator[Line], columns: Columns) -> Iterator[Row]:
    """As `read_rows`, for a caller that has begun to read the file."""
    lines = itertools.dropwhile(lambda line: not line[1].strip(), lines)
    first = next(lines, None)
    if first is None:
        raise InputError(f"{file}: is empty")
    rest = itertools.chain([first], lines)
    if starts_json(first[1]) and not isinstance(first[1], Cells):
        yield from _json_rows(file, rest, columns)
    else:
        yield from _separated_rows(file, rest, columns)


def _json_rows(file: TextFile, lines: Iterator[Line], columns: Columns) -> Iterator[Row]:
    # Rows may differ in their keys, as those with and without parses do.
    @functools.lru_cache(maxsize=64)
    def keys_by_part(keys: tuple[str, ...]) -> dict[str, str]:
        return columns.require(keys, f"{file}:{number}")

    for number, line in lines:
        if not line.strip():
            continue
        try:
            record = json.loads(line, parse_int=str, parse_float=str)
        except (json.JSONDecodeError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            raise InputError(f"{file}:{number}: is not a whole JSON object: {cause}") from error
        if not isinstance(record, dict):
            raise InputError(f"{file}:{number}: expected a JSON object with named fields")
        cells: dict[str, Any] = {}
        for part, key in keys_by_part(tuple(record)).items():
            value = record[key]
            if isinstance(value, bool) and part == "label":
                value = json.dumps(value)
            if not isinstance(value, str | None):
                raise InputError(f"{file}:{number}: {key!r} must be text, not {value!r:.60}")
            cells[part] = value
        if columns.whole:  # again, with numbers as numbers
            cells[RECORD] = json.loads(line, parse_int=_number, parse_constant=lambda name: None)
        yield number, cells


def _number(digits: str) -> int | str:
    return int(digits) if len(digits) < 100 else digits


def _separated_rows(file: TextFile, lines: Iterator[Line], columns: Columns) -> Iterator[Row]:
    top = list(itertools.islice(lines, _LINES_ABOVE_HEADER))
    if not columns.named:
        top, columns = _as_published(top, columns)
    number, text = top[0]
    if columns.numbered:
        separator = steadiest_separator([line for _, line in top])
        # A quotation mark that is never closed is text, and the first line is then the whole row.
        whole, _ = _unwrapped(top, 0)
        cells = split_cells(text if whole.count('"') % 2 else whole, separator)
        header = [str(n) for n in range(1, len(cells) + 1)]
    else:
        number, text, separator, top = _find_header(top, columns)
        header = split_cells(text, separator)
    found = columns.require(header, f"{file}:{number}")
    positions = {part: header.index(name) for part, name in found.items()}

    # SNLI's and MultiNLI's own files never quote: a quotation mark there is part of a sentence.
    released = separator == "\t" and {"sentence1_binary_parse", "gold_label"} <= {*text.split("\t")}
    widths = range(max(positions.values()) + 1, len(header) + 1)
    records = Records(file, itertools.chain(top, lines), separator, widths, quoting=not released)
    names = [plain_name(name) for name in header]
    for number, cells in records:
        if not any(cell.strip() for cell in cells):
            continue
        if isinstance(text, Cells):  # no stray separator can have shifted these
            cells = cells + [""] * (len(header) - len(cells))
        elif len(cells) > len(header) and not any(c.strip() for c in cells[len(header) :]):
            cells = cells[: len(header)]
        # Some writers leave off a row's empty last cells, which is harmless after a tab. Elsewhere
        # a cell too few or too many is as likely a stray separator, which shifts the others.
        short = separator == "\t" and len(cells) in widths
        if len(cells) != len(header) and not short and not isinstance(text, Cells):
            raise InputError(
                f"{file}:{number}: the row has {len(cells)} cells where {len(header)} were expected"
            )
        if (
            all(plain_name(cells[i]) == names[i] for i in positions.values())
            and not columns.numbered
        ):
            continue  # the header again, as in files that were joined
        row: dict[str, Any] = {part: cells[position] for part, position in positions.items()}
        if columns.whole:
            row[RECORD] = _record(header, cells)
        yield number, row


def _record(header: Sequence[str], cells: Sequence[str]) -> dict[str, str]:
    """A cell whose column has no name, or one that is taken, goes by its column's number."""
    record: dict[str, str] = {}
    for number, (name, cell) in enumerate(itertools.zip_longest(header, cells, fillvalue=""), 1):
        if name.strip() and name not in record:
            record[name] = cell
        elif cell:
            record[f"{name.strip() or 'column'} {number}"] = cell
    return record


def _as_published(top: list[Line], columns: Columns) -> tuple[list[Line], Columns]:
    """Knows two kinds of file without a header by their first rows, and drops their title."""
    rows = [(n, split_cells(text, likeliest_separator(text))) for n, (_, text) in enumerate(top)]
    rows = [(n, [c.strip() for c in cells]) for n, cells in rows if sum(map(bool, cells)) > 1][:2]
    telling = rows if rows and rows[0][1][0] == "#" else rows[:1]  # that also starts many a title
    if rows and all(_is_logic_row(cells, columns) for _, cells in telling):
        return top[rows[0][0] :], columns.numbering(["2", "3", "1"])
    if rows and _is_probability_row(rows[0][1]):
        given = [f"{part}={n}" for n, part in enumerate(PROBABILITY_ROW, 1)]
        start, (phrase, *_) = rows[0]
        if phrase.endswith('"'):  # a quoted cell of several lines began above, and is no title
            start = max((n for n in range(start) if top[n][1].startswith('"')), default=start)
        return top[start:], columns.numbering(given, labelled=False)
    return top, columns


def _is_logic_row(cells: Sequence[str], columns: Columns) -> bool:
    """The relation comes first."""
    return len(cells) > 2 and cells[0] in RELATIONS and all(cells[1:3]) and not columns.find(cells)


def _is_probability_row(cells: Sequence[str]) -> bool:
    """Lai and Hockenmaier's: `x, P(x), y, P(y), P(x, y), P(x given y)`."""
    return len(cells) >= 6 and sum(bool(_NUMBER.fullmatch(cells[i])) for i in (1, 3, 4, 5)) > 2


def _unwrapped(top: list[Line], start: int) -> tuple[str, int]:
    """Returns the row that starts there, with any further lines of a quoted cell, and its end."""
    text, end = top[start][1], start + 1
    while (
        end < len(top)
        and not isinstance(text, Cells)
        and _WRAPPED.search(text)
        and text.count('"') % 2
    ):
        text, end = f"{text}\n{top[end][1]}", end + 1
    return text, end


def _find_header(top: list[Line], columns: Columns) -> tuple[int, str, str, list[Line]]:
    """Finds the line that names both sentences; failing that, the likeliest.

    Returns:
        Its number, its text, its separator, and the lines below it.
    """
    candidates = []
    for start, (number, _) in enumerate(top):
        text, end = _unwrapped(top, start)
        for separator in _SEPARATORS:
            cells = split_cells(text, separator)
            found, header = columns.find(cells), (number, text, separator, top[end:])
            if {"premise", "hypothesis"} <= found.keys():
                return header
            candidates.append(((len(found), -number, len(cells)), header))
    return max(candidates, key=lambda candidate: candidate[0])[1]
