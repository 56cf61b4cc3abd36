"""A user's own relations between terms: the file of `--lexicon`. This needs no TensorFlow."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from keras_entail.errors import InputError
from keras_entail.files import PathLike, TextFile
from keras_entail.files.cells import revived, split_cells
from keras_entail.logic.relations import RELATIONS

# A spreadsheet takes a cell with "=" for a formula, so each relation has names too.
_NAMES = {
    "=": ("equivalence", "equivalent", "synonym", "same"),
    "<": ("entailment", "entails", "forward entailment", "is a", "kind of"),
    ">": ("reverse entailment", "includes"),
    "^": ("negation",),
    "|": ("alternation", "excludes", "antonym"),
    "v": ("cover",),
    "#": ("independence", "independent", "unrelated"),
}
_SYMBOLS = {name: symbol for symbol, names in _NAMES.items() for name in (symbol, *names)}


class Stated(NamedTuple):
    """One row, with its file and line as `place`."""

    first: str
    relation: str
    second: str
    place: str


def read_stated(path: PathLike) -> list[Stated]:
    """Reads rows of `term, relation, term`. It skips a header, and lines that start with `#`."""
    file, rows = TextFile.at(path), []
    for number, line in file.lines():
        if not line.strip("\t,; ") or line.lstrip().startswith("#"):
            continue
        cells = _cells(line)
        if len(cells) != 3 or not all(cells):
            raise InputError(
                f"{file}:{number}: expected a term, a relation and a term, "
                f"as in 'poodle, <, dog', not {line!r:.80}"
            )
        name = revived(cells[1]).casefold().replace("_", " ").replace("-", " ")
        if name in _SYMBOLS:
            rows.append(Stated(cells[0], _SYMBOLS[name], cells[2], f"{file}:{number}"))
        elif rows or name != "relation":
            raise InputError(
                f"{file}:{number}: unknown relation {cells[1]!r:.40}; use one of "
                f"{' '.join(RELATIONS)}, or a name such as synonym, entails or excludes"
            )
    if not rows:
        raise InputError(f"{file}: has no relations")
    return rows


def check_options(options: Mapping[str, Any]) -> None:
    """Reads the trainers' `--lexicon` for its errors, which should not wait for the data."""
    if options["lexicon"] is not None:
        read_stated(options["lexicon"])


def _cells(line: str) -> list[str]:
    """The separator is never a pipe, which is one of the relations."""
    found = []
    for separator in "\t,;":
        cells = [cell.strip() for cell in split_cells(line, separator)]
        while cells and not cells[-1]:
            cells.pop()
        found.append(cells)
    return next((cells for cells in found if len(cells) == 3), found[1])
