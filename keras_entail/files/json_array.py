"""The items of a JSON array, one at a time."""

import json
import re
from collections.abc import Iterator
from typing import IO

from keras_entail.files.limits import MAX_LINE_CHARACTERS, RefusalError
from keras_entail.files.sheets import Cells, Line

_START = re.compile(r'\s*\[\s*(\{\s*("|\}|$)|\[\s*("|\d|$)|\]\s*$|$)')
_SPACE = re.compile(r"\s*")
_BLOCK_CHARACTERS = 2**16
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)


def starts_array(line: str) -> bool:
    return _START.match(line) is not None


def array_lines(first: Line, rest: IO[str]) -> Iterator[Line]:
    """Yields each object as a line of JSON Lines, and each list as cells, with its first line."""
    text = _Text(*first, rest)
    text.take("[")
    more = not text.take("]")
    while more:
        yield text.item()
        more = text.take(",")
        if not more and not text.take("]"):
            raise RefusalError("the JSON array lacks a comma or its closing bracket", text.line)
    if text.peek():
        raise RefusalError("text follows the JSON array", text.line)


class _Text:
    """A window on a stream."""

    def __init__(self, line: int, start: str, rest: IO[str]) -> None:
        self.line, self._text, self._at, self._rest = line, start, 0, rest

    def _advance(self, end: int) -> None:
        self.line += self._text.count("\n", self._at, end)
        self._at = end

    def _refill(self) -> bool:
        left = self._text[self._at :]
        more = self._rest.read(max(_BLOCK_CHARACTERS, len(left)))
        self._text, self._at = left + more, 0
        return bool(more)

    def peek(self) -> str:
        """Returns the next character that is not a space; nothing at the end."""
        while True:
            self._advance(_SPACE.match(self._text, self._at).end())  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._refill():
                return self._text[self._at : self._at + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self._at += found
        return found

    def item(self) -> Line:
        if self.peek() not in ("{", "["):
            raise RefusalError("expected an object or a list in the JSON array", self.line)
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                break
            except RecursionError as error:
                raise RefusalError("the JSON is nested too deeply", self.line) from error
            except json.JSONDecodeError as error:  # which may only mean that there is more to read
                line = self.line + self._text.count("\n", self._at, error.pos)
                if len(self._text) - self._at > MAX_LINE_CHARACTERS or not self._refill():
                    cause = f"is not JSON, or has over {MAX_LINE_CHARACTERS:,} characters"
                    raise RefusalError(f"the item {cause}: {error.msg}", line) from error
        line, written = self.line, self._text[self._at : end].replace("\n", " ")
        self._advance(end)
        return line, Cells(value) if isinstance(value, list) else written
