"""Text that remembers where each of its characters stood in a user's own."""

import dataclasses
import re
from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np

Span = tuple[int, int]  # the offsets of the first character, and of the one after the last


@dataclasses.dataclass(frozen=True, eq=False)
class Excerpt:
    """`places` has each character's offset in the source, or -1 for one that was added."""

    text: str
    places: np.ndarray

    @classmethod
    def of(cls, source: str, start: int = 0, end: int | None = None) -> Self:
        text = source[start:end]
        return cls(text, np.arange(start, start + len(text)))

    @classmethod
    def joined(cls, parts: Iterable["Excerpt | str"]) -> Self:
        pieces = [cls(p, np.full(len(p), -1)) if isinstance(p, str) else p for p in ("", *parts)]
        return cls("".join(p.text for p in pieces), np.concatenate([p.places for p in pieces]))

    def __getitem__(self, which: slice) -> "Excerpt":
        return Excerpt(self.text[which], self.places[which])

    def __bool__(self) -> bool:
        return any(map(str.isalnum, self.text))

    @property
    def span(self) -> Span:
        """From the first to the last of the characters that are the source's."""
        own = self.places[self.places >= 0]
        return (int(own.min()), int(own.max()) + 1) if len(own) else (0, 0)

    def stripped(self, characters: str | None = None) -> "Excerpt":
        start = len(self.text) - len(self.text.lstrip(characters))
        return self[start : len(self.text.rstrip(characters))]

    def found(self, pattern: re.Pattern[str]) -> Iterator["Excerpt"]:
        return (self[slice(*match.span())] for match in pattern.finditer(self.text))

    def without(self, pattern: re.Pattern[str], replacement: str = "") -> "Excerpt":
        parts: list[Excerpt | str] = []
        end = 0
        for match in pattern.finditer(self.text):
            parts += [self[end : match.start()], replacement]
            end = match.end()
        return Excerpt.joined([*parts, self[end:]]) if parts else self
