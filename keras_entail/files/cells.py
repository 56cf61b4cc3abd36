"""Splitting lines into cells at commas, semicolons or tabs."""

import collections
import csv
import re
from collections.abc import Iterator

from keras_entail.errors import InputError
from keras_entail.files.limits import MAX_LINE_CHARACTERS
from keras_entail.files.sheets import Cells, Line
from keras_entail.files.text_file import TextFile

_LINES_IN_A_CELL = 1000
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


def likeliest_separator(text: str) -> str:
    if "\t" in text:
        return "\t"
    # Of two that give as many cells, the later is more likely a sentence's punctuation.
    return max(
        ",;", key=lambda separator: (len(split_cells(text, separator)), -text.find(separator))
    )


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
    with the right number of tabs is taken as it stands, unbalanced quotes and all.
    """

    def __init__(
        self, file: TextFile, lines: Iterator[Line], separator: str, width: int, *, quoting: bool
    ) -> None:
        self._file, self._lines, self._separator = file, lines, separator
        self._width, self._quoting = width, quoting
        self._ahead: collections.deque[Line] = collections.deque()

    def _next(self) -> Line | None:
        return self._ahead.popleft() if self._ahead else next(self._lines, None)

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        while line := self._next():
            number, text = line
            if isinstance(text, Cells):
                yield number, text.cells
            elif not self._quoting or '"' not in text:
                yield number, text.split(self._separator)
            elif self._separator == "\t" and self._stands_alone(text):
                yield number, split_cells(text, "\t")
            else:
                yield number, self._quoted_record(number, text)

    def _stands_alone(self, text: str) -> bool:
        cells = text.split("\t")
        if len(cells) != self._width:
            return False
        if not (cells[-1].startswith('"') and cells[-1].count('"') % 2):
            return True
        # The last cell opens a quote. It goes on below only if no whole row follows.
        for line in self._lines:
            self._ahead.append(line)
            if line[1].strip():
                return line[1].count("\t") == self._width - 1
        return True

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
                    line, breaks = self._next(), breaks + 1
                    if line is None or breaks > _LINES_IN_A_CELL or len(text) > MAX_LINE_CHARACTERS:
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
