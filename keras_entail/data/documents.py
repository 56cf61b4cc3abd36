"""Rows of a document and a claim, and rows of one text."""

import dataclasses
import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from keras_entail.data.columns import RECORD, USUAL_NAMES, Columns, Field, Row, plain_name
from keras_entail.data.pairs import Pair
from keras_entail.data.passages import DOCUMENT_COLUMNS, PASSAGE_COLUMNS, Document, in_cell
from keras_entail.data.reader import PairSource, as_pairs, clean, open_rows, pairs_in
from keras_entail.data.reading import Reading
from keras_entail.data.tables import read_rows
from keras_entail.files import PathLike

_LOG = logging.getLogger(__name__)

_ANSWERS = ("response", "actual_output", "answer")
_QUESTION = {"question": ("question", "user_input", "query", "input")}
_CLAIM_NAMES = {
    "document": (
        "document",
        "doc",
        "article",
        "source_text",
        *PASSAGE_COLUMNS,
        *USUAL_NAMES["premise"],
    ),
    "claim": ("claim", *USUAL_NAMES["hypothesis"], "summary", *_ANSWERS),
    "label": USUAL_NAMES["label"],
    **_QUESTION,
}
_TEXT_NAMES = {"text": ("text", "sentence", "content", "document")}
# What `evaluate` reads: pairs, or else documents. `check` writes a column `evidence` beside those.
_PREMISES = [name for name in USUAL_NAMES["premise"] if name not in ("context", "evidence")]
_SCORED_NAMES = {
    **USUAL_NAMES,
    "premise": (*_PREMISES, *PASSAGE_COLUMNS, "context", "document", "evidence"),
    "hypothesis": (*USUAL_NAMES["hypothesis"], *_ANSWERS),
    **_QUESTION,
}


@dataclasses.dataclass(frozen=True, slots=True)
class Claim(Pair):
    """A labelled row that is scored by `check`. Its premise is a document, as a cell holds it."""

    question: str = ""


class Text(Pair):
    """A labelled row that is scored by `classify`. It has a premise, and no hypothesis."""

    __slots__ = ()


def read_claims(
    file: PathLike, reading: Reading, document: str | None = None
) -> Iterator[tuple[tuple[Document, str, str], dict[str, Any]]]:
    """Streams each document, claim and question as they are written, with all cells of their row.

    Given one `document` for all, the rows need only their claims.
    """
    alone = {"claim": (*_CLAIM_NAMES["claim"], "text"), "label": (), **_QUESTION}
    for _, cells in _whole_rows(file, reading, _CLAIM_NAMES if document is None else alone):
        own = in_cell(cells["document"]) if document is None else document
        yield (own, cells["claim"], cells.get("question") or ""), cells[RECORD]


def read_texts(file: PathLike, reading: Reading) -> Iterator[tuple[str, dict[str, Any]]]:
    """Streams each text, with all the cells of its row."""
    for _, cells in _whole_rows(file, reading, _TEXT_NAMES):
        yield cells["text"], cells[RECORD]


def _whole_rows(
    file: PathLike, reading: Reading, names: Mapping[str, Sequence[str]]
) -> Iterator[Row]:
    columns = Columns.parse(reading.columns, labelled=False, usual=names)
    return read_rows(reading.file(file), dataclasses.replace(columns, whole=True))


class _ScoredColumns(Columns):
    """Finds the part `document` or `text` too, if such a column serves as the premise."""

    def find(self, header: Collection[str]) -> dict[str, Field]:
        found, named = super().find(header), dict(self.named)
        premise = found.get("premise")
        if premise and plain_name(premise.name) in DOCUMENT_COLUMNS and "premise" not in named:
            found["document"] = premise
        if "document" not in found and "question" not in named:
            found.pop("question", None)
        alone = not {"premise", "hypothesis", "claim", "text"} & {*found, *named}
        if alone and (text := Columns(usual=_TEXT_NAMES).find(header).get("text")):
            found |= dict.fromkeys(("premise", "hypothesis", "text"), text)
        return found


def scored_rows(source: PairSource, reading: Reading, *, documents: bool = False) -> list[Pair]:
    """Returns labelled pairs; `Claim`s, if asked to or if there is a `document`; or `Text`s."""
    parts = {str(item).partition("=")[0] for item in reading.columns or () if "=" in str(item)}
    documents, texts = documents or bool(parts & {"document", "claim"}), "text" in parts
    names = {**_TEXT_NAMES, "label": USUAL_NAMES["label"]} if texts else _SCORED_NAMES
    columns = _ScoredColumns.parse(reading.columns, usual=_CLAIM_NAMES if documents else names)
    origin, rows, items = open_rows(source, "pairs", columns, reading)
    questions: list[str] = []

    def as_of_pairs(rows: Iterator[Row]) -> Iterator[Row]:
        nonlocal documents, texts
        held: dict[str, str] = {}  # each document once
        for line, cells in rows:
            if "document" in cells:
                documents, text = True, clean(cells["document"]).replace("\xa0", " ")
                cells["premise"] = held.setdefault(text, text)
                cells.setdefault("hypothesis", cells.get("claim"))
            elif "text" in cells:
                texts, cells["premise"], cells["hypothesis"] = True, cells["text"], ""
            questions.append(cells.get("question") or "")
            yield line, cells

    if rows is None:
        pairs = as_pairs(items, "pairs", reading=reading)
    else:
        pairs = list(pairs_in(origin, as_of_pairs(rows), None, reading))
    if texts:
        _LOG.info("%s: each text is classified under the labels that the rows have", origin)
        return [Text(p.premise, "", p.label, source=p.source, line=p.line) for p in pairs]
    if not documents:
        return pairs
    _LOG.info("%s: each claim is checked against its whole document", origin)
    asked = questions or [getattr(pair, "question", "") for pair in pairs]
    return [
        Claim(p.premise, p.hypothesis, p.label, source=p.source, line=p.line, question=question)
        for p, question in zip(pairs, asked, strict=True)
    ]
