"""`explain`: the proof of a pair, or else the words that mattered to the model."""

import dataclasses
import itertools
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from keras_entail.prediction.answers import Prediction, Proof, Step
from keras_entail.prover.calculus import PLACES, PROOF_SHARE, SETTLES, STEP_PARTS, fitting_labels

Predict = Callable[[Any, Any], Any]

_MOST_OMISSIONS = 48  # of a sentence; in a longer one, several words are left out at a time
_MOST_EVIDENCE = 5
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


@dataclasses.dataclass(frozen=True)
class Attempt:
    """A chain of edits that is no proof: it ends in `#`, or is only presumed or guessed."""

    relation: str
    grade: str
    steps: list[Step]


@dataclasses.dataclass(frozen=True)
class Influence:
    """Without these `words` of that `side`, the label's probability would be `effect` lower."""

    side: str
    words: str
    effect: float


@dataclasses.dataclass(frozen=True)
class Explanation:
    """A classifier's answer for one pair, with the reasons for it.

    Attributes:
        label: As in `Prediction`.
        probabilities: Likewise.
        valid: Likewise.
        decided_by: `logic` or `classifier`.
        relation: The proved relation, as one of the seven symbols; `#` if there is no proof.
        steps: The proof's steps; none if there is no proof.
        polarity: For the premise and the hypothesis, each word with its place.
        reason: Why there is no proof; empty if there is one.
        attempt: Without a proof, the best chain of edits, if there was any.
        evidence: Without a proof, the words that mattered most to the answer.
    """

    label: str
    probabilities: dict[str, float]
    valid: bool
    decided_by: str
    relation: str
    steps: list[Step]
    polarity: dict[str, list[tuple[str, str]]]
    reason: str
    attempt: Attempt | None
    evidence: list[Influence]

    def __str__(self) -> str:
        if not self.valid:
            return "There is no answer: a sentence is empty or too long."
        marks = {name: mark for mark, name in PLACES.items()}
        lines = [
            f"{side + ':':<12}{' '.join(word + marks[place] for word, place in words)}"
            for side, words in self.polarity.items()
            if words
        ]
        lines += [""] * bool(lines)
        for number, step in enumerate(self.attempt.steps if self.attempt else self.steps, 1):
            unsure = "" if step.grade == "proved" else f" ({step.grade})"
            if step.edit == "reword":
                lines.append(f"{number}. reword ({step.rule}){unsure}\n   {step.sentence}")
                continue
            words = " with ".join(f'"{text}"' for text in (step.removed, step.added) if text)
            place = (
                "is neither upward nor downward" if step.place == "neither" else f"is {step.place}"
            )
            verb = "replace" if step.edit == "substitute" else step.edit
            lines.append(
                f"{number}. {verb} {words}: {step.lexical} in a place that {place} "
                f"gives {step.projected}{unsure}\n   {step.sentence}"
            )
        if self.reason:
            lines.append(f"There is no proof: {self.reason}.")
        else:
            lines.append(f"Proved: premise {self.relation} hypothesis.")
        if self.evidence:
            shown = (f'"{each.words}" ({each.side}, {each.effect:.2f})' for each in self.evidence)
            lines.append(f"The words that mattered most: {', '.join(shown)}.")
        decider = "logic" if self.decided_by == "logic" else "the classifier"
        lines.append(
            f"Answer: {self.label} ({self.probabilities[self.label]:.2f}), decided by {decider}."
        )
        return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], "\n".join(lines))


def decoded(outputs: Mapping[str, np.ndarray]) -> list[dict[str, Any]]:
    """Returns the rows of the signature `explain`, as Python's strings."""
    columns = {
        k: np.char.decode(np.array(v, bytes), errors="replace").tolist() for k, v in outputs.items()
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def settling_proof(premise: str, text: Mapping[str, Any]) -> Proof | None:
    """Takes one of those rows. A proof settles a pair if it is of entailment or contradiction."""
    return Proof(premise, text["relation"], _steps(text)) if text["relation"] in SETTLES else None


def explanation(
    predict: Predict,
    pair: tuple[str, str],
    answer: Prediction,
    text: Mapping[str, Any],
    meanings: Mapping[str, str],
    *,
    by_logic: bool,
) -> Explanation:
    """Never shows a proof beside a label that disagrees with it."""
    steps, relation = _steps(text), text["relation"] if answer.valid else "#"
    reason = "" if relation != "#" else _reason(text)
    fitting = fitting_labels(relation, meanings, len(meanings))
    if not answer.valid:
        reason = "a sentence is empty or too long"
    elif relation in SETTLES and fitting and answer.label not in fitting:
        shares = {
            k: p * (1 - PROOF_SHARE) + PROOF_SHARE * (k == fitting[0])
            for k, p in answer.probabilities.items()
        }
        answer, by_logic = Prediction(fitting[0], shares, True), True
    elif relation != "#" and meanings and answer.label not in fitting:
        relation, reason = "#", f"the edits join to {relation}, which does not settle the label"
    return Explanation(
        label=answer.label,
        probabilities=answer.probabilities,
        valid=answer.valid,
        decided_by="logic" if by_logic else "classifier",
        relation=relation,
        steps=[] if reason else steps,
        polarity={side: _marked(text[f"{side}_marks"]) for side in ("premise", "hypothesis")},
        reason=reason,
        attempt=Attempt(text["joined"], text["grade"], steps) if steps and reason else None,
        evidence=_evidence(predict, pair, answer) if answer.valid and reason else [],
    )


def _steps(text: Mapping[str, Any]) -> list[Step]:
    """The premise is reworded before the edits, and the hypothesis gets its wording back after."""
    if text["reason"]:
        return []
    edits = [
        Step("substitute" if row[0] and row[1] else "delete" if row[0] else "insert", *row)
        for row in zip(*(text[f"step_{part}"] for part in STEP_PARTS), strict=True)
        if row[2]
    ]

    def rewording(side: str, sentence: str) -> list[Step]:
        title = text.get(f"{side}_rewording")
        relation = "<" if title == "transitivity" else "="
        step = Step(
            "reword", "", "", relation, "upward", relation, sentence, text["grade"], title or ""
        )
        return [step] if title else []

    written = " ".join(word for word, _ in _marked(text["hypothesis_marks"]))
    return [
        *rewording("premise", text.get("premise_reworded", "")),
        *edits,
        *rewording("hypothesis", written),
    ]


def _reason(text: Mapping[str, Any]) -> str:
    if text["reason"]:
        return {
            "too long": "a sentence is too long for one",
            "not English": "the text does not seem to be English",
            "too different": "the sentences have too few words in common",
            "too many edits": "it would take too many edits",
        }[text["reason"]]
    if text["joined"] == "#":
        return "the edits join to # in every order"
    doubt = f", because of {text['doubt']}" if text.get("doubt") else ""
    return f"the edits join to {text['joined']}, but that is only {text['grade']}{doubt}"


def _marked(marks: str) -> list[tuple[str, str]]:
    """Joins the two pieces of a word such as "nobody", which keeps the place of the first."""
    words: list[tuple[str, str]] = []
    for unit in filter(None, marks.split("\t")):
        if words and unit[:-1] in ("-body", "-one", "-thing"):
            first = words[-1][0] + " " * (words[-1][0] + unit[:-1] == "no-one")
            words[-1] = first + unit[1:-1], words[-1][1]
        else:
            words.append((unit[:-1], PLACES[unit[-1]]))
    return words


def _evidence(predict: Predict, pair: tuple[str, str], answer: Prediction) -> list[Influence]:
    """Leaves out one word at a time, which works for any model."""
    omitted, pairs = [], []
    for side, name in enumerate(("premise", "hypothesis")):
        words = pair[side].split()
        size = -(-len(words) // _MOST_OMISSIONS)
        for start in range(0, len(words), size):
            rest = " ".join(itertools.chain(words[:start], words[start + size :]))
            omitted.append((name, " ".join(words[start : start + size])))
            pairs.append((pair[0], rest) if side else (rest, pair[1]))
    own = answer.probabilities[answer.label]
    found = [
        Influence(*part, own - without.probabilities[answer.label])
        for part, without in zip(omitted, predict(*zip(*pairs, strict=True)), strict=True)
        if without.valid
    ]
    found.sort(key=lambda influence: -influence.effect)
    return [influence for influence in found[:_MOST_EVIDENCE] if influence.effect > 0]
