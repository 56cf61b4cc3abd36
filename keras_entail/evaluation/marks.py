"""A classifier's answers beside the gold labels, and the scores that follow from them."""

import dataclasses
import logging
import shlex
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from keras_entail.corpora.corpus import Breakdown
from keras_entail.data.documents import Claim, Text
from keras_entail.data.labels import (
    CONTRADICTION,
    ENTAILMENT,
    NEUTRAL,
    NOT_ENTAILMENT,
    TWO_WAY_LABELS,
    check_labels,
    infer_labels,
    is_numbered,
    meanings,
    with_gold_labels,
)
from keras_entail.data.pairs import UNUSABLE, Pair, places
from keras_entail.data.passages import in_cell
from keras_entail.errors import InputError
from keras_entail.evaluation.calibration import calibration
from keras_entail.evaluation.intervals import area_under_roc, share_interval
from keras_entail.evaluation.kinds import by_kind_and_length
from keras_entail.prediction.answers import Prediction, not_valid
from keras_entail.prediction.predictor import Predictor

_LOG = logging.getLogger(__name__)

Grouping = Callable[[Sequence[Pair]], Breakdown]

_OF_A_GROUP = ("rows", "accuracy", "accuracy_interval", "macro_f1", "majority_baseline")


@dataclasses.dataclass(frozen=True)
class Marked:
    """Labelled rows with a model's answers.

    Attributes:
        gold: The rows that have a gold label, spelled as in `labels`.
        predictions: The answer for each, likewise.
        labels: The classes that they are scored in.
        unlabelled: How many rows were left out.
        grouping: How the rows are grouped unless `scores` is told otherwise.
    """

    gold: Sequence[Pair]
    predictions: Sequence[Prediction]
    labels: tuple[str, ...]
    unlabelled: int = 0
    grouping: Grouping | None = None

    @property
    def right(self) -> np.ndarray:
        """Whether each answer is right. One that is not valid is wrong."""
        return np.array([pair.label == answer.label for pair, answer in self._both()], bool)

    def _both(self) -> list[tuple[Pair, Prediction]]:
        return list(zip(self.gold, self.predictions, strict=True))

    def summary(self, rows: Sequence[int] | None = None) -> dict[str, Any]:
        """Returns the few main scores, of all rows or of some."""
        rows = range(len(self.gold)) if rows is None else rows
        answers = [self.predictions[row].label for row in rows]
        scores = score([self.gold[row] for row in rows], answers, self.labels)
        return {key: scores[key] for key in _OF_A_GROUP}

    def scores(self, breakdown: Grouping | None = None) -> dict[str, Any]:
        """Returns what `keras-entail evaluate --json` prints."""
        breakdown = breakdown or self.grouping
        valid = np.array([answer.valid for answer in self.predictions])
        confidences = np.array([a.probabilities[a.label] for a in self.predictions if a.valid])
        return {
            **score(self.gold, [answer.label for answer in self.predictions], self.labels),
            **(self._ranking() if isinstance(self.gold[0], Claim) else {}),
            "calibration": calibration(confidences, self.right[valid]),
            "breakdown": {
                grouping: {name: self.summary(rows) for name, rows in groups.items() if rows}
                for grouping, groups in (breakdown(self.gold) if breakdown else {}).items()
            },
            "no_gold_label": self.unlabelled,
            "invalid_lines": [pair.line for pair, answer in self._both() if not answer.valid],
        }

    def _ranking(self) -> dict[str, Any]:
        """Returns the scores that do not depend on how many claims are supported."""
        yes = next(name for name, meant in meanings(self.labels).items() if meant == ENTAILMENT)
        truth, right = np.array([pair.label for pair in self.gold]), self.right
        support = np.array([answer.probabilities[yes] for answer in self.predictions])
        mixed = 0 < np.sum(truth == yes) < len(truth)
        area, bounds = area_under_roc(support, truth == yes) if mixed else (None, None)
        recalls = [right[truth == label].mean() for label in np.unique(truth)]
        return {"auc": area, "auc_interval": bounds, "balanced_accuracy": float(np.mean(recalls))}

    def mistakes(self) -> list[tuple[Pair, Prediction]]:
        """Returns the wrong answers, from the most confident on."""
        wrong = [(pair, a) for pair, a in self._both() if a.valid and a.label != pair.label]
        return sorted(wrong, key=lambda each: -each[1].probabilities[each[1].label])

    def two_way(self) -> "Marked":
        """Returns these marks with all but entailment counted as one class."""
        return dataclasses.replace(
            self,
            gold=two_way_rows(self.gold, meanings(self.labels)),
            predictions=two_way_answers(self.predictions, self.labels),
            labels=TWO_WAY_LABELS,
        )


def mark(
    model: Predictor[Any], rows: Sequence[Pair], numbered: Sequence[str] | None = None
) -> Marked:
    """Asks a classifier about the labelled rows. `numbered` says what 0, 1, 2 ... mean."""
    if rows and isinstance(rows[0], Text):
        return _mark_texts(model, rows, numbered)
    numbered = numbered or remembered_numbering(rows, model)
    claims, names = bool(rows) and isinstance(rows[0], Claim), _plain_names(model, rows)
    classes, spelled = tuple(names.values()), {own.casefold(): name for own, name in names.items()}
    if classes != model.labels:
        rows = [
            dataclasses.replace(r, label=spelled.get(str(r.label).casefold(), r.label))
            for r in rows
        ]
    gold, labels = gold_rows(rows, classes, numbered)
    if claims:
        documents = [in_cell(row.premise) for row in gold]
        asked = [row.hypothesis for row in gold], [getattr(row, "question", "") for row in gold]
        answers = model.check(documents, *asked)
    else:
        answers = model.predict(*model.preprocessor.texts(gold))
    predictions = [
        Prediction(
            names.get(a.label, ""), {names[k]: p for k, p in a.probabilities.items()}, a.valid
        )
        for a in answers
    ]
    if labels != classes:
        predictions = two_way_answers(predictions, classes)
    if invalid := [pair for pair, a in zip(gold, predictions, strict=True) if not a.valid]:
        cause = (
            "a document or claim is empty, or a claim's sentence too long" if claims else UNUSABLE
        )
        _LOG.warning("%d rows count as wrong because %s: %s", len(invalid), cause, places(invalid))
    grouping = None if claims or model.preprocessor.symbolic else by_kind_and_length
    marked = Marked(gold, predictions, labels, len(rows) - len(gold), grouping)
    _note_missing_contradictions(marked, rows)
    return marked


def remembered_numbering(rows: Sequence[Pair], *models: Predictor[Any]) -> Sequence[str] | None:
    """Returns what 0, 1, 2 ... meant in the models' training files, if the rows have such."""
    if not any(is_numbered(row.label) for row in rows):
        return None
    known = {tuple((m.config or {}).get("reading", {}).get("labels", ())) for m in models} - {()}
    if len(known) > 1:
        raise InputError("the runs numbered their labels differently; give this file's --labels")
    return next(iter(known), None)


def _plain_names(model: Predictor[Any], rows: Sequence[Pair]) -> dict[str, str]:
    """Returns what each class is scored as: its meaning, unless the rows use its own."""
    stored = model._stored_meanings()
    own = {name.casefold() for name in model.labels}
    alike = all(str(row.label).casefold() in own for row in rows if row.label is not None)
    if alike and not isinstance(rows[0] if rows else None, Claim):
        stored = {}
    return {name: stored.get(name, name) for name in model.labels}


def _mark_texts(
    model: Predictor[Any], rows: Sequence[Pair], numbered: Sequence[str] | None
) -> Marked:
    labels = check_labels(numbered) if numbered else infer_labels(rows)
    gold = with_gold_labels(rows, labels, numbered)
    answers = model.classify([row.premise for row in gold], labels)
    return Marked(gold, answers, labels, len(rows) - len(gold))


def gold_rows(
    rows: Sequence[Pair], classes: tuple[str, ...], numbered: Sequence[str] | None
) -> tuple[list[Pair], tuple[str, ...]]:
    """Returns the labelled rows, and the classes that they are scored in.

    Where only the rows or only the classes are two-way, both are scored as two-way.
    """
    numbered = check_labels(numbered) if numbered else None
    names = numbered or {pair.label for pair in rows if pair.label is not None}
    if not any(pair.label for pair in rows):
        raise InputError(f"{rows[0].source if rows else 'pairs'}: no row has a gold label")
    given, known = meanings(names), meanings(classes)
    spelled_alike = {*map(str.casefold, names)} <= {*map(str.casefold, classes)}
    two_way = [NOT_ENTAILMENT in each.values() for each in (given, known)]
    merging = any({NEUTRAL, CONTRADICTION} & {*each.values()} for each in (given, known))
    if spelled_alike or not (given and ENTAILMENT in known.values() and any(two_way) and merging):
        return with_gold_labels(rows, classes, numbered), classes
    whose = "labels are" if two_way[0] else "model is"
    _LOG.info("The %s two-way: neutral and contradiction count as %s", whose, NOT_ENTAILMENT)
    return two_way_rows(with_gold_labels(rows, list(given), numbered), given), TWO_WAY_LABELS


def two_way_rows(rows: Sequence[Pair], meant: dict[str, str]) -> list[Pair]:
    names = {name: TWO_WAY_LABELS[meaning != ENTAILMENT] for name, meaning in meant.items()}
    return [dataclasses.replace(pair, label=names[str(pair.label)]) for pair in rows]


def two_way_answers(answers: Sequence[Any], classes: Sequence[str]) -> list[Prediction]:
    yes = [name for name, meaning in meanings(classes).items() if meaning == ENTAILMENT]

    def two_way(answer: Prediction) -> Prediction:
        if not answer.valid:
            return not_valid(TWO_WAY_LABELS)
        entailed = sum(answer.probabilities[name] for name in yes)
        probabilities = {ENTAILMENT: entailed, NOT_ENTAILMENT: 1 - entailed}
        return Prediction(TWO_WAY_LABELS[answer.label not in yes], probabilities, True)

    return list(map(two_way, answers))


def _note_missing_contradictions(marked: Marked, rows: Sequence[Pair]) -> None:
    """In some two-way sets, such as MED, neutral stands for all that is not entailed."""
    meant = meanings(marked.labels)
    gold = {meant.get(str(pair.label)) for pair in marked.gold}
    count = sum(meant.get(answer.label) == CONTRADICTION for answer in marked.predictions)
    if count and NEUTRAL in gold and CONTRADICTION not in gold:
        spellings = (pair.label for pair in rows if pair.label is not None)
        both = zip(spellings, marked.gold, strict=True)
        name = next(name for name, pair in both if meant[str(pair.label)] == NEUTRAL)
        _LOG.warning(
            "%s: no row is labelled contradiction, yet the model says so of %d. If %r there "
            "means all that is not entailed, add --label-map %s",
            *(rows[0].source, count, name, shlex.quote(f"{name}={NOT_ENTAILMENT}")),
        )


def score(gold: Sequence[Pair], predicted: Sequence[str], labels: Sequence[str]) -> dict[str, Any]:
    """Compares labels. Macro F1 is the mean F1 of the classes that occur or are predicted."""
    from sklearn import metrics

    # As numbers, which scikit-learn handles far faster than strings. -1 is no answer.
    numbers: dict[str | None, int] = {label: number for number, label in enumerate(labels)}
    truth = np.array([numbers[pair.label] for pair in gold])
    answers = np.array([numbers.get(label, -1) for label in predicted])
    classes = list(numbers.values())
    columns = metrics.precision_recall_fscore_support(
        truth, answers, labels=classes, zero_division=0
    )
    per_class = {
        label: {"precision": float(p), "recall": float(r), "f1": float(f), "support": int(n)}
        for label, p, r, f, n in zip(labels, *columns, strict=True)
    }
    seen = {*(pair.label for pair in gold), *predicted}
    f1s = [row["f1"] for label, row in per_class.items() if label in seen]
    return {
        "rows": len(gold),
        "accuracy": float(metrics.accuracy_score(truth, answers)),
        "accuracy_interval": share_interval(int(np.sum(truth == answers)), len(gold)),
        "macro_f1": sum(f1s) / len(f1s),
        "majority_baseline": max(row["support"] for row in per_class.values()) / len(gold),
        "labels": list(labels),
        "per_class": per_class,
        "confusion_matrix": metrics.confusion_matrix(truth, answers, labels=classes).tolist(),
    }
