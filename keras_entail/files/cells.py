"""Splitting lines into cells at commas, semicolons or tabs."""

import collections
import csv
import re
from collections.abc import Iterator, Sequence

from keras_entail.errors import InputError
from keras_entail.files.limits import MAX_LINE_CHARACTERS
from keras_entail.files.sheets import Cells, Line
from keras_entail.files.text_file import TextFile

_LINES_IN_A_CELL = 1000
_CLOSING = re.compile(r'(?:[^"]|"")*+"')
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


def likeliest_separator(text: str) -> str:
    if "\t" in text:
        return "\t"
    # Of two that give as many cells, the later is more likely a sentence's punctuation.
    return max(
        ",;", key=lambda separator: (len(split_cells(text, separator)), -text.find(separator))
    )


def steadiest_separator(lines: Sequence[str]) -> str:
    """For a table without a header: the only one that cuts all lines alike, else the likeliest."""
    whole = [line for line in lines if line.strip() and not line.count('"') % 2]
    widths = {each: {len(split_cells(line, each)) for line in whole} for each in "\t,;"}
    steady = [each for each, found in widths.items() if len(found) == 1 and found != {1}]
    return steady[0] if len(steady) == 1 else likeliest_separator(lines[0])


def split_cells(text: str, separator: str) -> list[str]:
    if isinstance(text, Cells):
        return text.cells
    if separator == "\t":
        return [_unquoted(cell) for cell in text.split("\t")]
    try:
        return next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [text]


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


class Records:
    """Splits lines into cells. A quoted cell may hold separators and line breaks.

    Tab-separated files are often written with no quoting at all, so there a line
    with one of the `widths` is taken as it stands, unbalanced quotes and all.
    """

    def __init__(
        self, file: TextFile, lines: Iterator[Line], separator: str, widths: range, *, quoting: bool
    ) -> None:
        self._file, self._lines, self._separator = file, lines, separator
        self._widths, self._quoting = widths, quoting
        self._ahead: collections.deque[Line] = collections.deque()

    def _next(self) -> Line | None:
        return self._ahead.popleft() if self._ahead else next(self._lines, None)

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        while line := self._next():
            number, text = line
            if isinstance(text, Cells):
                yield number, text.cells
            elif '"' not in text:
                yield number, text.split(self._separator)
            elif not self._quoting:  # unless a program has quoted it since, and doubled its marks
                yield (
                    number,
                    [_unquoted(c) if '""' in c else c for c in text.split(self._separator)],
                )
            elif self._separator == "\t" and self._stands_alone(text):
                yield number, split_cells(text, "\t")
            else:
                yield number, self._quoted_record(number, text)

    def _stands_alone(self, text: str) -> bool:
        cells = text.split("\t")
        if len(cells) not in self._widths:
            return False
        if not (cells[-1].startswith('"') and cells[-1].count('"') % 2):
            return True
        # The last cell opens a quote. It goes on below only if no whole row follows.
        for line in self._lines:
            self._ahead.append(line)
            if line[1].strip():
                return line[1].count("\t") + 1 in self._widths
        return True

    def _quoted_record(self, number: int, text: str) -> list[str]:
        """Splits one record. Not with `csv`, whose limit on a cell's size is a global setting."""
        separator, cells, start = self._separator, [], 0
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
                    text += self._up_to_a_closing_quote(number, MAX_LINE_CHARACTERS - len(text))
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

    def _up_to_a_closing_quote(self, number: int, room: int) -> str:
        lines = [""]
        while len(lines) <= _LINES_IN_A_CELL and room > 0 and (line := self._next()):
            lines.append(line[1])
            room -= len(line[1])
            if _CLOSING.match(line[1]):
                return "\n".join(lines)
        raise InputError(f"{self._file}:{number}: a quoted cell is never closed")
