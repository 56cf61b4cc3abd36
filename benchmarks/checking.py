"""Scores `check` on files of documents and claims, beside the baseline that counts new words.

    python -m benchmarks.checking MODEL FILE...
    python -m benchmarks.checking MODEL DEV_FILE... --fit WEIGHT...

A file is in JSON Lines, with `document`, `claim` and `label`, and perhaps `question`, `kind` and
the offsets of what is `unsupported`. With `--fit`, it prints the calibration that makes the labels
likeliest, where each file counts by its weight, and supported claims as much as the others.
"""

import argparse
import json
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from tabulate import tabulate

import keras_entail
from keras_entail.cli import runtime
from keras_entail.data.passages import as_document
from keras_entail.files import TextFile
from keras_entail.prediction.checking import verdicts
from keras_entail.prediction.checking.support import USUAL_CALIBRATION

Record = dict[str, Any]
_PENALTY = 0.003


def _records(file: str, kinds: Sequence[str]) -> list[Record]:
    records = list(map(json.loads, filter(None, TextFile.at(file).text().split("\n"))))
    return [record for record in records if not kinds or record.get("kind", kinds[0]) in kinds]


def _row(record: Record) -> verdicts.Row:
    return verdicts.Row(
        as_document(record["document"]), record["claim"], record.get("question") or ""
    )


def _scores(model: Any, records: Sequence[Record]) -> dict[str, Any]:
    rows, started = list(map(_row, records)), time.process_time()
    found = list(verdicts.verdicts(model, rows))
    seconds, yes = time.process_time() - started, model.classes().entailment
    gold = [record["label"] == "entailment" for record in records]
    new = [
        max((len(each.new) for each in verdicts.inquiries_of(row)[0]), default=0) for row in rows
    ]
    true = [
        {n for span in record.get("unsupported", ()) for n in range(*span)} for record in records
    ]
    marked = [
        {n for s in v.sentences for span in s.spans for n in range(span.start, span.end)}
        for v in found
    ]
    shared = sum(len(a & b) for a, b in zip(true, marked, strict=True))
    return {
        "claims": len(rows),
        "area": roc_auc_score(gold, [verdict.probabilities[yes] for verdict in found]),
        "balanced accuracy": balanced_accuracy_score(gold, [v.label == yes for v in found]),
        "spans' F1": 2 * shared / sum(map(len, true + marked)) if any(true) else None,
        "CPU seconds a claim": seconds / len(rows),
        "new words' area": roc_auc_score(gold, np.negative(new)),
    }


def _fit(model: Any, files: Sequence[Sequence[Record]], weights: Sequence[float]) -> list[float]:
    classes, sets = model.classes(), []
    for records in files:
        claims = [verdicts.inquiries_of(_row(record))[0] for record in records]
        verdicts.ask(model, [each for own in claims for each in own])
        signals = [[each.signals(classes) for each in own if each.answer] for own in claims]
        gold = np.array(
            [r["label"] == "entailment" for r, s in zip(records, signals, strict=True) if s]
        )
        starts = np.cumsum([0, *map(len, filter(None, signals))])[:-1]
        sets.append((np.array([row for own in signals for row in own]), starts, gold))

    def loss(calibration: np.ndarray) -> float:
        total = _PENALTY * np.sum(calibration[2:] ** 2)
        for (signals, starts, gold), weight in zip(sets, weights, strict=True):
            weakest = np.minimum.reduceat(signals @ calibration, starts)
            losses = np.logaddexp(0, np.where(gold, -weakest, weakest))
            total += weight * (losses[gold].mean() + losses[~gold].mean())
        return float(total)

    return list(minimize(loss, USUAL_CALIBRATION, method="Powell").x.round(2).tolist())


def _run(arguments: argparse.Namespace) -> None:
    model = keras_entail.load(arguments.model, precision=arguments.precision)
    files = [_records(file, arguments.kinds) for file in arguments.files]
    if arguments.fit:
        print(_fit(model, files, arguments.fit))
        return
    rows = [
        {"set": name, **_scores(model, own)}
        for name, own in zip(arguments.files, files, strict=True)
    ]
    print(tabulate(rows, "keys", "github", floatfmt=".3f"))


if __name__ == "__main__":
    parser = runtime.Parser("python -m benchmarks.checking", __doc__)
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--kinds", nargs="+", default=[], help="only the rows of these kinds")
    parser.add_argument("--fit", nargs="+", type=float, metavar="WEIGHT")
    parser.add_argument("--precision")
    raise SystemExit(runtime.run(parser, _run, None))
