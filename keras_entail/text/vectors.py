"""Word vectors from GloVe, word2vec and fastText text files."""

import dataclasses
import logging
import re
import unicodedata
from collections.abc import Collection, Iterator

import numpy as np
from tqdm import tqdm

from keras_entail.downloads import Download
from keras_entail.errors import InputError
from keras_entail.files import PathLike, TextFile
from keras_entail.text.vector_tables import is_number, spaced_lines

DEFAULT_VECTORS = "glove.840B.300d"
DOWNLOADS = {
    DEFAULT_VECTORS: Download(
        "https://nlp.stanford.edu/data/glove.840B.300d.zip",
        "c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f",
    ),
    "glove.42B.300d": Download(
        "https://nlp.stanford.edu/data/glove.42B.300d.zip",
        "03d5d7fa28e58762ace4b85fb71fe86a345ef0b5ff39f5390c14869da0fc1970",
    ),
}
_LOG = logging.getLogger(__name__)
_HEADER = re.compile(r"(\d+) (\d+)")


@dataclasses.dataclass(frozen=True)
class WordVectors:
    """Vectors by case-folded word, in the order of their file."""

    by_word: dict[str, np.ndarray]
    width: int


def locate_vectors(name: PathLike) -> TextFile:
    """Returns the file called `name`, or downloads the published vectors called so."""
    file = TextFile.at(name)
    if file.path.exists() or str(name) == "-":
        return file
    if str(name) in DOWNLOADS:
        return TextFile.at(DOWNLOADS[str(name)].fetch())
    raise InputError(
        f"{name}: no such file; --vectors takes a file, none, or one of {', '.join(DOWNLOADS)}"
    )


def read_vectors(file: TextFile, wanted: Collection[str], others: int) -> WordVectors:
    """Streams a file and keeps the vectors of the `wanted` words and of the first `others`.

    Published files list frequent words first. Where one has a word in several
    cases, the lower-case entry is used, and failing that the first.
    """
    by_word: dict[str, np.ndarray] = {}
    exact: set[str] = set()
    width = 0
    entries = tqdm(_entries(file), "Reading vectors", unit=" words", leave=False, disable=None)
    for number, spelling, values in entries:
        word = unicodedata.normalize("NFKC", spelling).casefold()
        if word in exact or (word in by_word and word != spelling):
            continue
        if word not in by_word and word not in wanted:
            if others <= 0 or word.split() != [word]:  # no token has a space in it
                continue
            others -= 1
        by_word[word] = _numbers(values, f"{file}:{number}")
        width = len(by_word[word])
        if word == spelling:
            exact.add(word)
    if not by_word:
        raise InputError(f"{file}: has no vector for any word of the training rows")
    return WordVectors(by_word, width)


def _entries(file: TextFile) -> Iterator[tuple[int, str, str]]:
    """Yields each entry's line, word and unparsed numbers, having checked how many there are."""
    width = seen = 0
    declared = None
    for number, line in spaced_lines(file):
        line = line.replace("\t", " ").strip(" ")
        if not line:
            continue
        if not width and (header := _HEADER.fullmatch(line)):
            declared, width = map(int, header.groups())
            continue
        if width and line.count(" ") == width:
            word, _, values = line.partition(" ")
        else:
            word, values, found = _split_irregular(line)
            width = width or found
            if not found:
                raise InputError(f"{file}:{number}: expected a word and then its numbers")
            if found != width:
                raise InputError(
                    f"{file}:{number}: the vector of {word[:40]!r} has {found} numbers, "
                    f"but this file's width is {width}"
                )
        seen += 1
        yield number, word, values
    if not seen:
        raise InputError(f"{file}: holds no word vectors")
    if declared is not None and seen < declared:
        # Cutting a file down with `head` is common, and harmless.
        _LOG.warning("%s: announces %d vectors and holds %d", file, declared, seen)


def _split_irregular(line: str) -> tuple[str, str, int]:
    """Splits a line whose word may have spaces in it, as a few of GloVe 840B's do."""
    fields = [field for field in line.split(" ") if field]
    start = len(fields)
    while start > 1 and is_number(fields[start - 1]):
        start -= 1
    return " ".join(fields[:start]), " ".join(fields[start:]), len(fields) - start


def _numbers(values: str, where: str) -> np.ndarray:
    try:
        vector = np.array(values.split(" "), dtype=np.float32)
    except ValueError as error:
        raise InputError(f"{where}: {error}") from error
    if not np.isfinite(vector).all():
        raise InputError(f"{where}: the vector has a value that is not a finite number")
    return vector
