"""`check`: claims against a document, built on `predict`."""

import dataclasses
import functools
import itertools
import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from tqdm import tqdm

from keras_entail.data.passages import Document
from keras_entail.prediction.answers import (
    Citation,
    Passage,
    Prediction,
    Proof,
    SentenceVerdict,
    Skipped,
    Verdict,
    not_valid,
)
from keras_entail.prediction.checking import support
from keras_entail.prediction.checking.evidence import Index, Premise
from keras_entail.prediction.checking.statements import Statement, statements_of
from keras_entail.prediction.checking.support import Signals
from keras_entail.prediction.checking.terms import Term
from keras_entail.prediction.classes import Classes
from keras_entail.prover.calculus import PROOF_SHARE
from keras_entail.text.passages import LONGEST_CLAIM, PAIR_TOKENS, estimated_tokens

_LOG = logging.getLogger(__name__)
_CLAIMS_AT_ONCE = 16
_INDEXES_KEPT = 64
_UNDECIDED = 0.49  # that of entailment for a claim that asserts nothing, and so nothing false

_index_of = functools.lru_cache(_INDEXES_KEPT)(Index)


class Model(Protocol):
    """What `check` needs of a `BasePredictor`."""

    def classes(self) -> Classes: ...

    def predict(self, premise: Any, hypothesis: Any) -> Any: ...

    def proofs(self, premises: Sequence[str], hypotheses: Sequence[str]) -> list[Proof | None]: ...


class Row(NamedTuple):
    document: Document
    claim: str
    question: str = ""


@dataclasses.dataclass
class Inquiry:
    """One statement on its way to an answer: against its document, or against one `passage`."""

    statement: Statement
    hypothesis: str
    index: Index
    question: str
    subjects: Collection[str]  # of all the rows of tables in its claim
    passage: int | None = None
    premise: Premise = ()
    answer: Prediction | None = None
    proof: Proof | None = None

    @functools.cached_property
    def allowed(self) -> np.ndarray:
        return self.index.allowed(self.passage, self.statement.subject, self.subjects)

    @functools.cached_property
    def covering(self) -> list[int]:
        return self.index.covering(self.hypothesis, self.allowed)

    @functools.cached_property
    def new(self) -> list[Term]:
        return support.new_terms(self.statement, self.index, self.question)

    def signals(self, classes: Classes) -> Signals:
        assert self.answer is not None
        return Signals.of(self.answer.probabilities[classes.entailment], self.new)

    def judged(self, classes: Classes) -> Prediction:
        if self.answer is None:
            return not_valid(classes.names)
        calibration = Signals(*classes.about.get("calibration", support.USUAL_CALIBRATION))
        least = support.least_logit(self.statement, self.new, self.index.text((self.covering[0],)))
        shares, entailed = (
            self.answer.probabilities,
            self.signals(classes).support(calibration, least),
        )
        if self.answer.label == classes.contradiction:  # known words do not outweigh a denial
            entailed = min(entailed, 1 - shares[self.answer.label], _UNDECIDED)
        elif entailed < 0.5 and self.answer.label == classes.entailment:  # nor do new ones deny
            shares = {**shares, classes.unsupported: 1.0}
        if self.proof and self.proof.relation in "=<":
            entailed = max(entailed, PROOF_SHARE)
        elif self.proof:
            denied = classes.contradiction or classes.unsupported
            shares, entailed = (
                {**shares, denied: 1 / (1 - PROOF_SHARE)},
                min(entailed, 1 - PROOF_SHARE),
            )
        others = {name: shares[name] for name in classes.names if name != classes.entailment}
        label = classes.entailment if entailed >= 0.5 else max(others, key=others.__getitem__)
        return Prediction(label, classes.with_entailment(shares, entailed), True)


def verdicts(model: Model, rows: Iterable[Row], *, progress: bool = True) -> Iterator[Verdict]:
    """Streams the verdict for each row."""
    classes, waiting = model.classes(), iter(rows)
    total = len(rows) if isinstance(rows, Sequence) else None
    with tqdm(
        None, "Checking", total, False, unit=" claims", disable=None if progress else True, delay=1
    ) as bar:
        while chunk := list(itertools.islice(waiting, _CLAIMS_AT_ONCE)):
            yield from _chunk_verdicts(model, classes, chunk)
            bar.update(len(chunk))


def inquiries_of(row: Row) -> tuple[list[Inquiry], list[Skipped]]:
    statements, skipped = statements_of(row.claim, row.question)
    index, subjects = _index_of(row.document), {each.subject for each in statements} - {""}
    inquiries = [Inquiry(s, s.hypothesis, index, row.question, subjects) for s in statements]
    return inquiries, skipped


def ask(model: Model, inquiries: Iterable[Inquiry]) -> None:
    """Gives each its answer. Where the model cannot read a premise whole, it gets a shorter one."""
    waiting = [
        i for i in inquiries if i.covering and estimated_tokens(i.hypothesis) <= LONGEST_CLAIM
    ]
    for room in (PAIR_TOKENS, PAIR_TOKENS // 2, 0):
        for each in waiting:
            left = room - estimated_tokens(each.hypothesis)
            each.premise = each.index.premise(each.hypothesis, each.covering, left, each.allowed)
        asked = [(each.index.text(each.premise), each.hypothesis) for each in waiting]
        if not (pairs := list(dict.fromkeys(asked))):
            return
        answers = dict(zip(pairs, model.predict(*zip(*pairs, strict=True)), strict=True))
        for each, pair in zip(waiting, asked, strict=True):
            each.answer = answers[pair] if answers[pair].valid else None
        waiting = [each for each in waiting if each.answer is None]


def _chunk_verdicts(model: Model, classes: Classes, rows: Sequence[Row]) -> Iterator[Verdict]:
    claims = list(map(inquiries_of, rows))
    inquiries = [each for own, _ in claims for each in own]
    ask(model, inquiries)

    # A sentence that was read with the one before it does not take the blame for that one.
    again = [
        each
        for own, _ in claims
        for before, each in itertools.pairwise(own)
        if each.hypothesis != each.statement.alone
        and (each.answer is None or before.judged(classes).label != classes.entailment)
    ]
    for each in again:
        each.hypothesis = each.statement.alone
    cited = {id(each): _cited(each) for each in inquiries}
    ask(model, [*again, *(each for own in cited.values() for each in own.values() if each)])
    _prove(model, classes, [each for each in inquiries if each.answer])

    for row, (own, skipped) in zip(rows, claims, strict=True):
        sentences = [_sentence(classes, row.claim, each, cited[id(each)]) for each in own]
        yield _joined(classes, _index_of(row.document), sentences, skipped)


def _cited(inquiry: Inquiry) -> dict[int, Inquiry | None]:
    """Returns an inquiry for each passage that the statement names; None if there is no such."""
    if isinstance(document := inquiry.index.document, str):
        return {}
    return {
        number: dataclasses.replace(inquiry, passage=number - 1, answer=None)
        if 1 <= number <= len(document)
        else None
        for number in inquiry.statement.cited
    }


def _prove(model: Model, classes: Classes, inquiries: Sequence[Inquiry]) -> None:
    """Tries each against its best sentence. One that denies it is no proof if another says it."""
    premises = [each.index.text((each.covering[0],)) for each in inquiries]
    proofs = model.proofs(premises, [each.hypothesis for each in inquiries])
    for each, premise, proof in zip(inquiries, premises, proofs, strict=True):
        assert each.answer is not None
        disputed = (
            each.answer.label == classes.entailment and each.index.text(each.premise) != premise
        )
        if proof and (proof.relation in "=<" or not disputed):
            each.proof, each.premise = proof, (each.covering[0],)


def _sentence(
    classes: Classes, claim: str, inquiry: Inquiry, cited: dict[int, Inquiry | None]
) -> SentenceVerdict:
    answer, index, (start, end) = inquiry.judged(classes), inquiry.index, inquiry.statement.span
    spans = []
    if not answer.valid and len(index):
        _LOG.warning("A claim's sentence is too long to check; split it: %.60r", claim[start:end])
    elif answer.valid and answer.label != classes.entailment:
        spans = support.spans_at_fault(inquiry.statement, inquiry.new, index.text(inquiry.premise))
    return SentenceVerdict(
        **vars(answer),
        evidence=index.evidence(inquiry.hypothesis, inquiry.covering, inquiry.premise)
        if answer.valid
        else [],
        text=claim[start:end],
        start=start,
        end=end,
        spans=[Passage(claim[slice(*span)], *span) for span in spans],
        citations=[
            Citation(number, each.passage if each else None, _supports(classes, each))
            for number, each in cited.items()
        ],
        proof=inquiry.proof,
    )


def _supports(classes: Classes, cited: Inquiry | None) -> bool:
    """The words that count as new are those that this one passage lacks."""
    if cited is None or cited.passage is None:
        return False
    alone = _index_of(cited.index.document[cited.passage])
    answer = dataclasses.replace(cited, index=alone, passage=None).judged(classes)
    return answer.label == classes.entailment


def _joined(
    classes: Classes, index: Index, sentences: list[SentenceVerdict], skipped: list[Skipped]
) -> Verdict:
    """A claim is as well supported as its weakest sentence."""
    if not (len(index) and (sentences or skipped) and all(each.valid for each in sentences)):
        return Verdict("", not_valid(classes.names).probabilities, False, [], sentences, skipped)
    if not sentences:
        shares = {name: float(name == classes.unsupported) for name in classes.names}
        shares = classes.with_entailment(shares, _UNDECIDED)
        return Verdict(classes.unsupported, shares, True, [], [], skipped)

    def rank(sentence: SentenceVerdict) -> tuple[bool, bool, float]:
        label, entailed = sentence.label, sentence.probabilities[classes.entailment]
        return label == classes.entailment, label != classes.contradiction, entailed

    worst = min(sentences, key=rank)
    shares = classes.with_entailment(worst.probabilities, min(rank(s)[2] for s in sentences))
    deciding = (passage for s in sentences if s.label == worst.label for passage in s.evidence)
    return Verdict(worst.label, shares, True, index.merged(deciding), sentences, skipped)
