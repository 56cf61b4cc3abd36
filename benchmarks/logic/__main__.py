"""Scores a model's exports with and without natural logic.

    python -m benchmarks.logic MODEL FILE... --work DIR

A file with the label `not_entailment` is scored two-way, and MED's directions are given apart.
The export without logic is asked only about the rows that have a chain of edits: on the others,
the decision passes its probabilities on unchanged.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tabulate import tabulate

import serving
from benchmarks.logic.fit import gold_classes
from keras_entail.cli import runtime
from keras_entail.data.labels import ENTAILMENT_LABELS
from keras_entail.data.reader import read_pairs, read_records
from keras_entail.evaluation.calibration import calibration
from keras_entail.layers import NaturalLogicFeature
from keras_entail.logic import RELATIONS
from keras_entail.pipelines.batching import like_sized
from keras_entail.prover.decision import targets_for
from serving.verifying.session import Session

_DIRECTIONS = ("upward", "downward", "non_monotone")


def _ask(session: Session, pairs: np.ndarray, signature: str, *names: str) -> list[np.ndarray]:
    batches = list(like_sized([len(p) + len(h) for p, h in pairs]))
    answers = [
        session.run({"premise": pairs[rows, 0], "hypothesis": pairs[rows, 1]}, signature)
        for rows in batches
    ]
    order = np.argsort(np.concatenate(batches))
    return [np.concatenate([answer[name] for answer in answers])[order] for name in names]


def _probabilities(session: Session, pairs: np.ndarray) -> np.ndarray:
    found, classes = _ask(session, pairs, "serving_default", "probabilities", "classes")
    return found[:, [list(classes[0]).index(label.encode()) for label in ENTAILMENT_LABELS]]


def _score(file: Path, plain: Session, logic: Session, prover: Any) -> list[dict[str, Any]]:
    records = (record for _, record in read_records(file))
    labelled = [row for row in zip(read_pairs(file), records, strict=True) if row[0].label]
    pairs = np.array([(pair.premise, pair.hypothesis) for pair, _ in labelled], object)
    gold = gold_classes([pair for pair, _ in labelled])
    features = prover(*pairs.T).numpy()
    relations, chained = features[:, : len(RELATIONS)], features[:, len(RELATIONS) :].any(axis=1)
    after = _probabilities(logic, pairs)
    before = after.copy()
    before[chained] = _probabilities(plain, pairs[chained])

    def right(probabilities: np.ndarray) -> np.ndarray:
        return gold[np.arange(len(gold)), probabilities.argmax(axis=1)] == 1

    def error(probabilities: np.ndarray) -> float:
        sure = probabilities.max(axis=1)
        if two_way:
            sure = np.where(probabilities.argmax(axis=1) == 0, sure, 1 - probabilities[:, 0])
        return float(calibration(sure, right(probabilities))["error"])

    two_way, proved = gold.sum(axis=1).max() > 1, relations[:, RELATIONS.index("#")] == 0
    alone = relations @ targets_for(ENTAILMENT_LABELS)
    groups = {file.name: np.ones(len(pairs), bool)}
    for direction in _DIRECTIONS:
        groups[f"- {direction}"] = np.array([direction in r.get("genre", "") for _, r in labelled])
    return [
        {
            "set": name,
            "rows": rows.sum(),
            "without %": 100 * right(before)[rows].mean(),
            "with %": 100 * right(after)[rows].mean(),
            "proved %": 100 * proved[rows].mean(),
            "proof right %": 100
            * right(alone)[rows & proved].sum()
            / max((rows & proved).sum(), 1),
            **({"calibration": f"{error(before):.3f}, {error(after):.3f}"} if rows.all() else {}),
        }
        for name, rows in groups.items()
        if rows.any()
    ]


def _run(arguments: argparse.Namespace) -> None:
    plain, logic = (
        serving.export_model(
            arguments.model, arguments.work / name, precision=arguments.precision, logic=with_logic
        )
        for name, with_logic in (("plain", False), ("logic", True))
    )
    prover = tf.function(
        NaturalLogicFeature(), [tf.TensorSpec([None], tf.string)] * 2, autograph=False
    )
    with Session(plain) as without, Session(logic) as with_it:
        rows = [row for file in arguments.files for row in _score(file, without, with_it, prover)]
    print(tabulate(rows, "keys", "github", floatfmt=".2f"))


if __name__ == "__main__":
    parser = runtime.Parser("python -m benchmarks.logic", __doc__)
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--work", type=Path, required=True, metavar="DIR", help="gets the exports")
    parser.add_argument("--precision", default="float32")
    raise SystemExit(runtime.run(parser, _run, None))
