"""The records that every reader yields."""

import dataclasses
import hashlib
import json
from collections.abc import Iterable, Sequence

import numpy as np

UNUSABLE = "a sentence is empty or over 512 tokens, or the pair too long for the model"


@dataclasses.dataclass(frozen=True, slots=True)
class Pair:
    """Two sentences and, if it is known, how they relate.

    Attributes:
        premise: Raw text.
        hypothesis: Raw text.
        label: The relation's name; None where there is no gold label.
        premise_parse: A binary bracketing such as `( ( A dog ) runs )`, if there is one.
        hypothesis_parse: Likewise.
        source: The file that the pair was read from, for messages.
        line: Its line in that file.
    """

    premise: str
    hypothesis: str
    label: str | None = None
    premise_parse: str | None = None
    hypothesis_parse: str | None = None
    source: str = dataclasses.field(default="", compare=False, repr=False)
    line: int = dataclasses.field(default=0, compare=False, repr=False)

    @property
    def place(self) -> str:
        return f"{self.source}:{self.line}"


def places(pairs: Sequence[Pair], most: int = 10) -> str:
    """Lists where the first few of `pairs` stand, for a message."""
    lines: dict[str, list[str]] = {}
    for pair in pairs[:most]:
        lines.setdefault(pair.source, []).append(str(pair.line))
    listed = "; ".join(f"{source}:{', '.join(numbers)}" for source, numbers in lines.items())
    return listed + (f" and {len(pairs) - most:,} more" if len(pairs) > most else "")


def pair_keys(pairs: Sequence[Pair]) -> np.ndarray:
    """Returns a 64-bit hash of each pair's two sentences."""
    texts = (f"{pair.premise}\0{pair.hypothesis}".encode() for pair in pairs)
    return np.frombuffer(b"".join(hashlib.sha256(text).digest()[:8] for text in texts), "<u8")


def checksum(pairs: Iterable[Pair]) -> str:
    """Returns the SHA-256 of the rows' content, which is the same in every file format."""
    digest = hashlib.sha256()
    for pair in pairs:
        row = [pair.premise, pair.hypothesis, pair.label, pair.premise_parse, pair.hypothesis_parse]
        digest.update(json.dumps(row).encode())
    return digest.hexdigest()
