"""`evaluate`: a model's scores on labelled rows."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from keras_entail.data.documents import scored_rows
from keras_entail.data.pairs import Pair
from keras_entail.data.phrase_pairs import PhrasePairs, read_gold
from keras_entail.data.reader import PairSource
from keras_entail.data.reading import LabelMap, Reading
from keras_entail.evaluation.marks import Grouping, mark
from keras_entail.evaluation.probabilities import score_labels, score_phrases
from keras_entail.files import PathLike
from keras_entail.prediction.predictor import Predictor, load


def evaluate(
    model: Predictor[Any] | PathLike,
    pairs: PairSource,
    *,
    columns: Sequence[str] | None = None,
    labels: Sequence[str] | None = None,
    breakdown: Grouping | None = None,
    encoding: str | None = None,
    label_map: LabelMap | None = None,
    documents: bool = False,
) -> dict[str, Any]:
    """Scores a model on labelled pairs.

    Rows without a gold label are left out. Rows that the model cannot read count as wrong.
    On two-way rows, a three-way model answers "entailed" if that is its likeliest class.
    A probability model is scored on a file of gold probabilities, or else by its median
    P(hypothesis | premise) for each label.

    Args:
        model: What `load` takes, or what it returned.
        pairs: A file, a DataFrame, mappings, `Pair`s, or `(premise, hypothesis, label)` tuples.
        columns: As for `read_pairs`.
        labels: What the labels 0, 1, 2 ... mean, if the rows' labels are numbers.
        breakdown: Given the rows, returns `{grouping: {group: row numbers}}` to score apart.
            By default, English pairs are grouped by kind and by length.
        encoding: As for `read_pairs`.
        label_map: Likewise.
        documents: Whether each premise is a document, to be scored by `check`, as it is anyway if
            its column is called `document`. The scores then have `auc` and `balanced_accuracy`.

    Returns:
        What `keras-entail evaluate --json` prints. Each `accuracy` comes with its 95%
        `accuracy_interval`.
    """
    model = load(model) if isinstance(model, str | os.PathLike) else model
    pairs, reading = with_run_defaults(pairs, Reading(columns, encoding, label_map, labels), model)
    if not model.labels:
        given = read_gold(pairs, reading=reading)
        if isinstance(given, PhrasePairs):
            return score_phrases(model, given)
        return score_labels(model, given, labels)
    return mark(model, scored_rows(pairs, reading, documents=documents), labels).scores(breakdown)


def with_run_defaults(
    pairs: PairSource, reading: Reading, model: Predictor[Any]
) -> tuple[PairSource, Reading]:
    """`Pair`s have been read already. To rename their labels again could undo the first time."""
    rows: Any = list(pairs) if isinstance(pairs, Iterator) else pairs
    is_read = isinstance(rows, Sequence) and any(isinstance(row, Pair) for row in rows[:1])
    return rows, reading if is_read else reading.with_defaults(model.config)
