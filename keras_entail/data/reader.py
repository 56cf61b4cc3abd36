"""Pairs from a file, or from a program's own records."""

import contextlib
import dataclasses
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from keras_entail.data.columns import PARTS, Columns
from keras_entail.data.labels import NO_GOLD_LABEL
from keras_entail.data.pairs import Pair
from keras_entail.data.tables import RECORD, Row, read_rows
from keras_entail.errors import InputError
from keras_entail.files import PathLike, TextFile
from keras_entail.trees import treebank

PairSource = PathLike | TextFile | Iterable[Pair | Sequence[str]]

_SPLITS = {"train": "train", "trial": "dev", "test": "test"}
_PARSES = "sentence_parses.tsv"
_TREEBANK_SENTENCE = re.compile(r"(\(\s*)?\([A-Z][A-Z0-9-]*\s*\([A-Z]")


def read_pairs(
    file: PathLike | TextFile,
    *,
    columns: Sequence[str] | None = None,
    labelled: bool = True,
    split: str | None = None,
) -> Iterator[Pair]:
    """Streams the rows of a JSON, CSV, TSV, .xlsx or Parquet file, plain, gzipped or zipped.

    Args:
        file: A path, or `-` for standard input.
        columns: The names of the premise's, hypothesis's and label's columns, in that
            order or as `PART=NAME`, where they are not the usual ones. Numbers from 1
            stand for the columns of a file without a header.
        labelled: Whether the file must have a label column.
        split: `train`, `dev` or `test`. Where rows name their splits, as in SICK's full
            release, only that one's are read.

    Yields:
        One `Pair` for each row. Its label is None if the row has no gold label. A sentence
        without a parse gets the one in a `sentence_parses.tsv` beside the file, if any.

    Raises:
        InputError: With the file, the line and the cause.
    """
    file = TextFile.at(file)
    yield from pairs_in(file, read_rows(file, Columns.parse(columns, labelled=labelled)), split)


def read_records(
    file: PathLike | TextFile, columns: Sequence[str] | None = None
) -> Iterator[tuple[Pair, dict[str, Any]]]:
    """Streams each pair with all the cells of its row, by their columns' names."""
    file = TextFile.at(file)
    wanted = dataclasses.replace(Columns.parse(columns, labelled=False), whole=True)
    rows, again = itertools.tee(read_rows(file, wanted))
    return zip(pairs_in(file, rows), (cells[RECORD] for _, cells in again), strict=True)


def pairs_in(file: TextFile, rows: Iterable[Row], split: str | None = None) -> Iterator[Pair]:
    source, parses = str(file), _parses_beside(file)
    for line, cells in rows:
        text = {part: _clean(cell or "") for part, cell in cells.items() if part != RECORD}
        if split and "split" in text:
            if text["split"].lower() not in _SPLITS:
                raise InputError(
                    f"{source}:{line}: {text['split']!r:.40} is not TRAIN, TRIAL or TEST"
                )
            if _SPLITS[text["split"].lower()] != split:
                continue
        try:
            (premise, first), (hypothesis, second) = (
                _with_parse(text[side], text.get(f"{side}_parse") or parses.get(text[side]))
                for side in PARTS[:2]
            )
        except ValueError as error:
            raise InputError(f"{source}:{line}: a parse is not a tree: {error}") from error
        yield Pair(premise, hypothesis, _gold_label(text.get("label")), first, second, source, line)


def _parses_beside(file: TextFile) -> dict[str, str]:
    path = file.path.with_name(_PARSES) if file.path.name else file.path
    if str(file.path) == "-" or file.member or not path.is_file():
        return {}
    rows = read_rows(TextFile(path), Columns.parse(["sentence", "binary_parse"], labelled=False))
    return {_clean(row["premise"] or ""): _clean(row["hypothesis"] or "") for _, row in rows}


def _with_parse(sentence: str, parse: str | None) -> tuple[str, str | None]:
    """Returns a sentence and its binary parse. Either cell may hold a Penn Treebank tree."""
    if _TREEBANK_SENTENCE.match(sentence):
        with contextlib.suppress(ValueError):  # or else it is just text
            parse = treebank.from_treebank(sentence)
            return " ".join(treebank.leaves(parse)), parse
    if parse and treebank.looks_labelled(parse) and not treebank.is_binary(parse):
        parse = treebank.from_treebank(parse)
    # A formula is split at plain spaces only, as a parse is, whose words may hold the other kind.
    return sentence.replace("\N{NO-BREAK SPACE}", " "), parse or None


def as_pairs(
    source: PairSource,
    name: str,
    *,
    columns: Sequence[str] | None = None,
    split: str | None = None,
    labelled: bool = True,
) -> list[Pair]:
    """Returns the pairs of a file, or of `Pair`s and `(premise, hypothesis, label)` tuples."""
    if isinstance(source, str | os.PathLike | TextFile):
        return list(read_pairs(source, columns=columns, split=split, labelled=labelled))
    pairs = []
    for number, item in enumerate(source, 1):
        if isinstance(item, tuple | list) and len(item) in (3, 2 + labelled):
            item = Pair(*item)
        if not isinstance(item, Pair) or not all(
            isinstance(sentence, str) for sentence in (item.premise, item.hypothesis)
        ):
            raise InputError(
                f"{name}:{number}: expected a Pair or (premise, hypothesis, label) with "
                f"two strings, not {item!r:.80}"
            )
        pairs.append(
            dataclasses.replace(
                item,
                premise=_clean(item.premise),
                hypothesis=_clean(item.hypothesis),
                label=_gold_label(item.label),
                source=item.source or name,
                line=item.line or number,
            )
        )
    return pairs


def _clean(text: str) -> str:
    """Strips the text and replaces lone surrogates, which JSON allows and UTF-8 does not."""
    text = text.strip()
    return text if text.isascii() else text.encode(errors="replace").decode()


def _gold_label(label: object) -> str | None:
    text = "" if label is None else str(label).strip()
    return None if text in NO_GOLD_LABEL else text
