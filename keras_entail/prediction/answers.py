"""What `predict`, `check` and `classify` return, and the steps of a proof."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np


@dataclasses.dataclass(frozen=True)
class Prediction:
    """A classifier's answer for one pair.

    Attributes:
        label: The likeliest class; empty if the pair is not valid.
        probabilities: Each class's probability, by name; all 0 if the pair is not valid.
        valid: False if a sentence is empty or has over 512 tokens, or if the two together are too
            long for a transformer.
    """

    label: str
    probabilities: dict[str, float]
    valid: bool


def not_valid(labels: Iterable[str]) -> Prediction:
    return Prediction("", dict.fromkeys(labels, 0.0), False)


@dataclasses.dataclass(frozen=True)
class Unread(Prediction):
    """The answer for a pair that a transformer cannot read whole. It is not valid, and says why."""

    reason: str = "the pair is too long for the model; --truncate cuts it, and check reads it all"


@dataclasses.dataclass(frozen=True)
class Probabilities:
    """A probability model's answer for one pair: shares of images that the sentences describe.

    All are 0 if `valid` is false, because a sentence is empty or has over 512 tokens.
    """

    p_premise: float
    p_hypothesis: float
    p_joint: float
    p_hypothesis_given_premise: float
    valid: bool


@dataclasses.dataclass(frozen=True)
class Passage:
    """A stretch of a text: `text` is `document[start:end]`.

    In a document that is a list, it is `document[passage][start:end]`.
    """

    text: str
    start: int
    end: int
    passage: int | None = None


@dataclasses.dataclass(frozen=True)
class Skipped:
    """A part of a claim that asserts nothing, such as a heading: `claim[start:end]`."""

    text: str
    start: int
    end: int
    reason: str


@dataclasses.dataclass(frozen=True)
class Citation:
    """Whether a passage that a sentence cites supports it by itself.

    Attributes:
        number: As the sentence has it, counted from 1.
        passage: The place in the document's list, from 0; None if there is no such passage.
    """

    number: int
    passage: int | None
    supported: bool


@dataclasses.dataclass(frozen=True)
class Step:
    """One step on the way from the premise to the hypothesis.

    Attributes:
        edit: `delete`, `insert`, `substitute` or `reword`.
        removed: The words that it takes out.
        added: The words that it puts in.
        lexical: The relation of those two.
        place: `upward`, `downward` or `neither`.
        projected: The relation of the sentence before the edit to the one after it.
        sentence: The sentence after the edit.
        grade: `proved`; `presumed` if it takes a usual reading for granted; or `guessed`.
        rule: The name of the rule that gave it its relation and its grade.
    """

    edit: str
    removed: str
    added: str
    lexical: str
    place: str
    projected: str
    sentence: str
    grade: str
    rule: str = ""


@dataclasses.dataclass(frozen=True)
class Proof:
    """The `steps` which prove that `premise` has that `relation` to a sentence."""

    premise: str
    relation: str
    steps: list[Step]


class _Growing:
    """An answer that was pickled with fewer fields gets the defaults of the others."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        type(self).__init__(self, **state)


@dataclasses.dataclass(frozen=True)
class SentenceVerdict(_Growing):
    """The answer for one sentence of a claim. Its first fields are those of a `Verdict`.

    Attributes:
        text: The sentence, which is `claim[start:end]`.
        spans: If it is not supported, the stretches of the claim that are at fault.
        citations: For a document that is a list, each passage that the sentence cites.
        proof: With natural logic, the proof that settles it, if there is one.
    """

    label: str
    probabilities: dict[str, float]
    valid: bool
    evidence: list[Passage]
    text: str
    start: int
    end: int
    spans: list[Passage] = dataclasses.field(default_factory=list)
    citations: list[Citation] = dataclasses.field(default_factory=list)
    proof: Proof | None = None


@dataclasses.dataclass(frozen=True)
class Verdict(_Growing):
    """Whether a document supports a claim.

    Attributes:
        label: The model's class for entailment if the claim asserts something and all of it is
            supported; else that for contradiction if a sentence is contradicted; else the other.
            Empty if not valid.
        probabilities: Each class's, by name. That of entailment is the weakest sentence's.
        valid: False if the document or the claim is empty, or a sentence of the claim is too long.
        evidence: The passages that decided it, in the document's order.
        sentences: The answer for each sentence of the claim that asserts something.
        skipped: The others, which do not count.
    """

    label: str
    probabilities: dict[str, float]
    valid: bool
    evidence: list[Passage]
    sentences: list[SentenceVerdict]
    skipped: list[Skipped] = dataclasses.field(default_factory=list)


@dataclasses.dataclass(frozen=True)
class Labelling:
    """What `classify` gives a text that may have any number of labels.

    Attributes:
        label: The likeliest label, however unlikely; empty if the text is.
        probabilities: Each label's own probability. They need not add up to 1.
        valid: False if the text is empty.
        labels: Those whose probability is at least a half, from the likeliest on.
    """

    label: str
    probabilities: dict[str, float]
    valid: bool
    labels: list[str]


Answer = TypeVar("Answer", Prediction, Probabilities)


def answers_in(outputs: Mapping[str, np.ndarray]) -> list[Any]:
    """Returns the answer for each row of a model's outputs."""
    if "label" not in outputs:
        columns = (outputs[field.name].tolist() for field in dataclasses.fields(Probabilities))
        return list(map(Probabilities, *columns))
    labels = [name.decode() for name in outputs["classes"][0]]
    columns = (outputs[key].tolist() for key in ("label", "probabilities", "valid"))
    kinds = [Unread if too_long else Prediction for too_long in outputs.get("too_long", ())]
    return [
        (kinds[row] if kinds else Prediction)(
            label.decode(), dict(zip(labels, shares, strict=True)), valid
        )
        for row, (label, shares, valid) in enumerate(zip(*columns, strict=True))
    ]
