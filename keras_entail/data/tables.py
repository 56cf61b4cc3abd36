"""Rows from JSON Lines and from comma-, semicolon- or tab-separated text."""

import csv
import functools
import itertools
import json
import re
from collections.abc import Iterator

from keras_entail.data.columns import PROBABILITY_ROW, Columns, plain_name
from keras_entail.errors import InputError
from keras_entail.files import TextFile
from keras_entail.logic.relations import RELATIONS

Line = tuple[int, str]
Row = tuple[int, dict[str, str | None]]

_SEPARATORS = "\t,;"
_LINES_ABOVE_HEADER = 30
_LINES_IN_A_CELL = 1000
_NUMBER = re.compile(r"\d*\.?\d+(e[-+]?\d+)?", re.IGNORECASE)
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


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
    if starts_json(first[1]):
        yield from _json_rows(file, rest, columns)
    elif re.match(r"\s*\[\s*($|\{)", first[1]):
        raise InputError(f"{file}:{first[0]}: is a JSON array; write one object a line instead")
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
        cells = {}
        for part, key in keys_by_part(tuple(record)).items():
            value = record[key]
            if isinstance(value, bool) and part == "label":
                value = json.dumps(value)
            if not isinstance(value, str | None):
                raise InputError(f"{file}:{number}: {key!r} must be text, not {value!r:.60}")
            cells[part] = value
        yield number, cells


def _separated_rows(file: TextFile, lines: Iterator[Line], columns: Columns) -> Iterator[Row]:
    number, text = next(lines)
    lines = itertools.chain([(number, text)], lines)
    if not columns.named and _is_logic_row(text, columns):
        columns = Columns.parse(["2", "3", "1"])
    elif not columns.named and _is_probability_row(text):
        columns = Columns.parse(
            [f"{part}={n}" for n, part in enumerate(PROBABILITY_ROW, 1)], labelled=False
        )
    if columns.numbered:
        separator = _likeliest_separator(text)
        header = [str(n) for n in range(1, len(_cells(text, separator)) + 1)]
    else:
        number, separator, header = _find_header(lines, columns)
    found = columns.require(header, f"{file}:{number}")
    positions = {part: header.index(name) for part, name in found.items()}

    # SNLI's and MultiNLI's own files never quote: a quotation mark there is part of a sentence.
    released = separator == "\t" and {"sentence1_binary_parse", "gold_label"} <= set(header)
    records = _Records(file, lines, separator, len(header), quoting=not released)
    names = [plain_name(name) for name in header]
    for number, cells in records:
        if not any(cell.strip() for cell in cells):
            continue
        if len(cells) > len(header) and not any(c.strip() for c in cells[len(header) :]):
            cells = cells[: len(header)]
        # Some writers leave off a row's empty last cells, which is harmless after a tab. Elsewhere
        # a cell too few or too many is as likely a stray separator, which shifts the others.
        short = separator == "\t" and max(positions.values()) < len(cells) < len(header)
        if len(cells) != len(header) and not short:
            raise InputError(
                f"{file}:{number}: the row has {len(cells)} cells where {len(header)} were expected"
            )
        if (
            all(plain_name(cells[i]) == names[i] for i in positions.values())
            and not columns.numbered
        ):
            continue  # the header again, as in files that were joined
        yield number, {part: cells[position] for part, position in positions.items()}


def _likeliest_separator(text: str) -> str:
    if "\t" in text:
        return "\t"
    # Of two that give as many cells, the later is more likely a sentence's punctuation.
    return max(",;", key=lambda separator: (len(_cells(text, separator)), -text.find(separator)))


def _is_logic_row(text: str, columns: Columns) -> bool:
    """The published logic files have no header, and start each row with its relation."""
    cells = [cell.strip() for cell in _cells(text, _likeliest_separator(text))]
    return len(cells) > 2 and cells[0] in RELATIONS and all(cells[1:3]) and not columns.find(cells)


def _is_probability_row(text: str) -> bool:
    """Nor have Lai and Hockenmaier's: `x, P(x), y, P(y), P(x, y), P(x given y)`."""
    cells = _cells(text, _likeliest_separator(text))
    return (
        len(cells) >= 6 and sum(bool(_NUMBER.fullmatch(cells[i].strip())) for i in (1, 3, 4, 5)) > 2
    )


def _find_header(lines: Iterator[Line], columns: Columns) -> tuple[int, str, list[str]]:
    """Reads up to the line that names both sentences; failing that, returns the likeliest line."""
    candidates = []
    for number, text in itertools.islice(lines, _LINES_ABOVE_HEADER):
        for separator in _SEPARATORS:
            cells = _cells(text, separator)
            found = columns.find(cells)
            if {"premise", "hypothesis"} <= found.keys():
                return number, separator, cells
            candidates.append(((len(found), -number, len(cells)), (number, separator, cells)))
    return max(candidates)[1]


def _cells(text: str, separator: str) -> list[str]:
    if separator == "\t":
        return [_unquoted(cell) for cell in text.split("\t")]
    try:
        return next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [text]


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


class _Records:
    """Splits lines into cells. A quoted cell may hold separators and line breaks.

    Tab-separated files are often written with no quoting at all, so there a line
    with the right number of tabs is taken as it stands, unbalanced quotes and all.
    """

    def __init__(
        self, file: TextFile, lines: Iterator[Line], separator: str, width: int, *, quoting: bool
    ) -> None:
        self._file, self._lines, self._separator = file, lines, separator
        self._width, self._quoting = width, quoting

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        while line := next(self._lines, None):
            number, text = line
            if not self._quoting or '"' not in text:
                yield number, text.split(self._separator)
            elif self._separator == "\t" and self._stands_alone(text):
                yield number, _cells(text, "\t")
            else:
                yield number, self._quoted_record(number, text)

    def _stands_alone(self, text: str) -> bool:
        cells = text.split("\t")
        if len(cells) != self._width:
            return False
        if not (cells[-1].startswith('"') and cells[-1].count('"') % 2):
            return True
        # The last cell opens a quote. It goes on below only if no whole row follows.
        ahead = []
        for line in self._lines:
            ahead.append(line)
            if line[1].strip():
                break
        self._lines = itertools.chain(ahead, self._lines)
        return not ahead or not ahead[-1][1].strip() or ahead[-1][1].count("\t") == self._width - 1

    def _quoted_record(self, number: int, text: str) -> list[str]:
        """Splits one record. Not with `csv`, whose limit on a cell's size is a global setting."""
        separator, cells, start, breaks = self._separator, [], 0, 0
        while start <= len(text):
            opening = start
            while text.startswith(" ", opening):
                opening += 1
            if not text.startswith('"', opening):
                end = text.find(separator, start)
                end = len(text) if end < 0 else end
                cells.append(text[start:end])
            else:
                while not (quoted := _QUOTED.match(text, opening)):
                    line, breaks = next(self._lines, None), breaks + 1
                    if line is None or breaks > _LINES_IN_A_CELL:
                        raise InputError(f"{self._file}:{number}: a quoted cell is never closed")
                    text += "\n" + line[1]
                end = text.find(separator, quoted.end())
                end = len(text) if end < 0 else end
                if text[quoted.end() : end].strip():
                    raise InputError(
                        f"{self._file}:{number}: text follows a cell's closing quote; "
                        'inside a quoted cell, write a quotation mark as ""'
                    )
                cells.append(quoted[1].replace('""', '"'))
            start = end + 1
        return cells
