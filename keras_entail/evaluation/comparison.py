"""Two models on the same rows."""

import logging
from collections.abc import Sequence
from typing import Any

from keras_entail.data.documents import scored_rows
from keras_entail.data.labels import TWO_WAY_LABELS, meanings, same_labels
from keras_entail.data.reader import PairSource
from keras_entail.data.reading import LabelMap, Reading
from keras_entail.errors import InputError
from keras_entail.evaluation.intervals import paired_difference
from keras_entail.evaluation.marks import Marked, mark, remembered_numbering
from keras_entail.evaluation.scores import with_run_defaults
from keras_entail.prediction.predictor import Predictor

_LOG = logging.getLogger(__name__)


def compare(
    a: Predictor[Any],
    b: Predictor[Any],
    pairs: PairSource,
    *,
    columns: Sequence[str] | None = None,
    labels: Sequence[str] | None = None,
    encoding: str | None = None,
    label_map: LabelMap | None = None,
    documents: bool = False,
) -> dict[str, Any]:
    """Scores two classifiers on the same rows, and says how sure it is that they differ.

    If either model is two-way, both are scored as two-way. The other arguments are those
    of `evaluate`.

    Returns:
        What `keras-entail compare --json` prints: each model's scores under `a` and `b`;
        `difference`, which is b's accuracy less a's, with its 95% `difference_interval` and
        `p_value`; and under `differing`, the rows that the two answer differently.
    """
    if not (a.labels and b.labels):
        raise InputError("compare takes two classifiers, and a probability model is none")
    pairs, reading = with_run_defaults(pairs, Reading(columns, encoding, label_map, labels), a)
    rows = scored_rows(pairs, reading, documents=documents)
    labels = labels or remembered_numbering(rows, a, b)
    first, second = _alike(mark(a, rows, labels), mark(b, rows, labels))
    same = same_labels(second.labels, first.labels)
    differing = [
        {
            "line": pair.line,
            "premise": pair.premise,
            "hypothesis": pair.hypothesis,
            "label": pair.label,
            "a": x.label,
            "b": same.get(y.label, y.label),
        }
        for pair, x, y in zip(first.gold, first.predictions, second.predictions, strict=True)
        if x.label != same.get(y.label, y.label)
    ]
    return {**_side_by_side(first, second), "differing": differing}


def before_and_after(start: Predictor[Any], after: Marked) -> dict[str, Any] | None:
    """Compares the model that training started from, `a`, with the trained one, `b`.

    Returns None if the first cannot be scored on these labels.
    """
    try:
        before = mark(start, after.gold)
    except InputError:
        _LOG.info("There is no score before training, since the labels were others")
        return None
    return _side_by_side(*_alike(before, after))


def _alike(first: Marked, second: Marked) -> tuple[Marked, Marked]:
    if TWO_WAY_LABELS in (first.labels, second.labels) and all(
        meanings(each.labels) for each in (first, second)
    ):
        return first.two_way(), second.two_way()
    return first, second


def _side_by_side(first: Marked, second: Marked) -> dict[str, Any]:
    return {
        "rows": len(first.gold),
        "a": first.summary(),
        "b": second.summary(),
        **paired_difference(first.right, second.right),
    }
