"""Counts the prover's proofs and false proofs, and scores models with and without natural logic.

    python -m benchmarks.logic FILE... --models MODEL...

A proof counts if it settles the pair: it is of entailment or contradiction. Alone, the prover
answers by a proved or presumed chain, and otherwise says neutral. A file with the label
`not_entailment` is scored two-way. A model without logic is asked only about the rows that have a
chain of edits: on the others, the decision passes its probabilities on unchanged.
"""

import argparse
import functools
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

import keras_entail
from keras_entail.cli import runtime
from keras_entail.data.labels import ENTAILMENT_LABELS, NEUTRAL
from keras_entail.data.reader import read_pairs
from keras_entail.layers import NaturalLogicFeature
from keras_entail.prover.calculus import Grade
from keras_entail.prover.decision import targets_for
from trainers.kinds.prover.trust import chains, gold_classes

_NEUTRAL = ENTAILMENT_LABELS.index(NEUTRAL)


def _score(file: Path, prover: NaturalLogicFeature, models: dict[str, Any]) -> dict[str, Any]:
    pairs = [(p.premise, p.hypothesis, p.label) for p in read_pairs(file) if p.label]
    *sides, labels = (np.array(column, object) for column in zip(*pairs, strict=True))
    gold, (chained, cases) = gold_classes(list(labels)), chains(prover, *map(list, sides))
    grades, alone = np.full(len(gold), Grade.GUESSED), np.full(len(gold), _NEUTRAL)
    grades[chained], alone[chained] = (
        cases[:, 1],
        targets_for(ENTAILMENT_LABELS).argmax(1)[cases[:, 0]],
    )
    alone[grades == Grade.GUESSED] = _NEUTRAL
    right, settled = gold[np.arange(len(gold)), alone] == 1, alone != _NEUTRAL
    proved = settled & (grades == Grade.PROVED)
    row = {
        "set": file.name,
        "rows": len(gold),
        "proofs": proved.sum(),
        "false": (proved & ~right).sum(),
        "alone %": 100 * right.mean(),
        "its precision %": 100 * right[settled].mean(),
    }

    def rights(model: Any, rows: Any) -> np.ndarray:
        answers = model.predict(*(side[rows] for side in sides))
        said = [[answer.label == label for label in ENTAILMENT_LABELS] for answer in answers]
        return np.array((gold[rows] * said).any(axis=1))

    for name, (plain, logic) in models.items():
        before = (after := rights(logic, slice(None))).copy()
        before[chained] = rights(plain, chained)
        row[name] = f"{100 * before.mean():.2f} to {100 * after.mean():.2f}"
    return row


def _run(arguments: argparse.Namespace) -> None:
    models = {}
    for name in arguments.models:
        model, _, precision = name.partition("=")
        plain = keras_entail.load(model, precision=precision or None)
        models[name] = plain, keras_entail.load(plain, logic=True)
    score = functools.partial(_score, prover=NaturalLogicFeature(), models=models)
    print(tabulate(list(map(score, arguments.files)), "keys", "github", floatfmt=".1f"))


if __name__ == "__main__":
    parser = runtime.Parser("python -m benchmarks.logic", __doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--models", nargs="+", default=[], metavar="MODEL[=PRECISION]")
    raise SystemExit(runtime.run(parser, _run, None))
