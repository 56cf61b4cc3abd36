"""The page of `check --report`: the claims in colour, and their evidence in the document."""

import collections
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import jinja2

from keras_entail.data.passages import Document
from keras_entail.prediction.answers import SentenceVerdict, Verdict
from keras_entail.prediction.classes import Classes

# From the one that matters most, whose colour a passage takes if it is evidence for several.
_KINDS = ("contradicted", "supported", "unsupported", "unchecked")
_WORDS = dict(
    zip(_KINDS, ("Contradicted", "Supported", "Not supported", "Not checked"), strict=True)
)


class _Stretch(NamedTuple):
    """A part of a document that is evidence for the same sentences throughout."""

    text: str
    sentences: Sequence[int]
    starting: Sequence[int]  # those of which a passage starts here
    first: Sequence[int]  # those whose first passage does
    kind: str


def render_claims(checked: Iterable[tuple[Document, str, Verdict]], classes: Classes) -> str:
    """Takes each document, claim and verdict. The page has no scripts, and needs no other file."""
    by_document = collections.defaultdict(list)
    for row, (document, claim, verdict) in enumerate(checked, 1):
        by_document[document].append((row, claim, verdict))
    sections = [_section(document, claims, classes) for document, claims in by_document.items()]
    counts = collections.Counter(claim["kind"] for each in sections for claim in each["claims"])
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("keras_entail.evaluation", "."), autoescape=True
    )
    return environment.get_template("claims_report.html").render(
        sections=sections,
        counts={kind: counts[kind] for kind in _KINDS if counts[kind]},
        words=_WORDS,
        most_sentences=max((each["sentences"] for each in sections), default=0),
    )


def _section(
    document: Document, claims: Sequence[tuple[int, str, Verdict]], classes: Classes
) -> dict[str, Any]:
    """Numbers the sentences of a document's claims from 1."""
    sentences: list[SentenceVerdict] = []
    shown = []
    for row, claim, verdict in claims:
        parts, end = [], 0
        for sentence in verdict.sentences:
            sentences.append(sentence)
            start, gap = max(end, sentence.start), claim[end : sentence.start]
            end = max(end, sentence.end)
            faults = (
                max(start, edge) for span in sentence.spans for edge in (span.start, span.end)
            )
            # Every second piece is at fault.
            pieces = [claim[a:b] for a, b in itertools.pairwise([start, *faults, end])]
            part = {"gap": gap, "pieces": pieces, "number": len(sentences)}
            parts.append(
                {**part, **_judgement(sentence, classes), "found": bool(sentence.evidence)}
            )
        shown.append(
            {"row": row, "parts": parts, "rest": claim[end:], **_judgement(verdict, classes)}
        )
    kinds = [_judgement(sentence, classes)["kind"] for sentence in sentences]
    texts = [(None, document)] if isinstance(document, str) else list(enumerate(document))
    passages = [list(_stretches(text, number, sentences, kinds)) for number, text in texts]
    listed = not isinstance(document, str)
    return {"claims": shown, "passages": passages, "listed": listed, "sentences": len(sentences)}


def _judgement(verdict: Verdict | SentenceVerdict, classes: Classes) -> dict[str, Any]:
    kinds = {classes.entailment: "supported", classes.contradiction: "contradicted"}
    return {
        "kind": kinds.get(verdict.label, "unsupported") if verdict.valid else "unchecked",
        "support": verdict.probabilities[classes.entailment],
    }


def _stretches(
    text: str, passage: int | None, sentences: Sequence[SentenceVerdict], kinds: Sequence[str]
) -> Iterator[_Stretch]:
    starts, ends, firsts = (collections.defaultdict[int, list[int]](list) for _ in range(3))
    for number, sentence in enumerate(sentences, 1):
        for place, evidence in enumerate(sentence.evidence):
            if evidence.passage == passage:
                starts[evidence.start].append(number)
                ends[evidence.end].append(number)
                firsts[evidence.start] += [number] * (place == 0)
    inside: set[int] = set()
    for start, end in itertools.pairwise(sorted({0, len(text), *starts, *ends})):
        inside = inside.difference(ends[start]).union(starts[start])
        kind = min((kinds[number - 1] for number in inside), key=_KINDS.index, default="")
        yield _Stretch(text[start:end], sorted(inside), starts[start], firsts[start], kind)
