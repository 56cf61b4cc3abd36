"""Chooses how far each case of a chain is trusted, on dev files, for several classifiers at once.

    python -m benchmarks.logic.fit DEV_FILE... --models MODEL... > trust.json

Each case gets the share that makes the gold labels likeliest. It starts from what the calculus
suggests, which counts as a few rows, so that a case with no rows keeps that.
"""

import argparse
import json
from collections.abc import Sequence

import numpy as np

import keras_entail
from keras_entail.data import Pair, read_pairs
from keras_entail.data.labels import ENTAILMENT_LABELS, NOT_ENTAILMENT, meanings
from keras_entail.layers import NaturalLogicFeature
from keras_entail.pipelines.feeds import map_strings
from keras_entail.prover.decision import CASES, case_of, targets_for

_SHARES = np.linspace(0.01, 0.99, 99)
_PRIOR_ROWS = 6
_LEAST = 0.15  # a smaller share is not worth a change of the answer


def prior(case: str) -> float:
    """Returns the share before any row is seen; 0 for a case that must never decide."""
    verdict, grade, setting, size = case.split(", ")
    if verdict == "cover" or (verdict == "blocked") != (setting == "blocked"):
        return 0
    if grade == "guessed":
        says_more = (verdict, setting) == ("reverse", "upward")  # so it never claims entailment
        return 0.3 * (size != "scattered" and (says_more or setting in ("downward", "blocked")))
    if setting == "numeral":  # people take "two dogs" to deny "three dogs"
        return 0.2
    return 0.9 if grade == "proved" else 0.7 if setting != "upward" else 0.2


def best_share(own: np.ndarray, right: np.ndarray, start: float, weight: float) -> float:
    """`own` is a classifier's probability of each gold label, and `right` the chain's."""
    mixed = (1 - _SHARES[:, None]) * own + _SHARES[:, None] * right
    belief = start * np.log(_SHARES) + (1 - start) * np.log(1 - _SHARES)
    return float(_SHARES[np.argmax(weight * np.log(mixed).sum(axis=1) + _PRIOR_ROWS * belief)])


def fit(cases: np.ndarray, own: np.ndarray, right: np.ndarray) -> dict[str, float]:
    """Takes each row's case, and `[models, rows]` for the rest. Sizes start from a joint fit."""
    names, trust = np.array(CASES)[cases], {}
    for case in filter(prior, CASES):
        share = prior(case)
        for rows in (np.char.startswith(names, case.rpartition(", ")[0]), names == case):
            share = best_share(own[:, rows].ravel(), right[:, rows].ravel(), share, 1 / len(own))
        trust[case] = round(share, 2)
    return {case: share for case, share in trust.items() if share >= _LEAST}


def gold_classes(pairs: Sequence[Pair]) -> np.ndarray:
    """Returns `[rows, 3]`, 1 for each class that the label allows."""
    meant = [meanings([str(pair.label)])[str(pair.label)] for pair in pairs]
    rows = [
        [0, 1, 1] if m == NOT_ENTAILMENT else [m == c for c in ENTAILMENT_LABELS] for m in meant
    ]
    return np.array(rows, float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--models", nargs="+", required=True)
    parser.add_argument("--precision", default="float32")
    arguments = parser.parse_args()
    pairs = [pair for file in arguments.files for pair in read_pairs(file) if pair.label]
    sides = [pair.premise for pair in pairs], [pair.hypothesis for pair in pairs]
    features = np.concatenate(list(map_strings(NaturalLogicFeature(), *sides)))
    case, relation = (part.numpy() for part in case_of(features))
    kept = np.flatnonzero(case @ np.array(list(map(prior, CASES))))
    gold = gold_classes([pairs[row] for row in kept])
    own = []
    for name in arguments.models:
        model = keras_entail.load(name, precision=arguments.precision)
        answers = model.predict(*([side[row] for row in kept] for side in sides))
        own.append([[a.probabilities[label] for label in ENTAILMENT_LABELS] for a in answers])
    right = (relation[kept] @ targets_for(ENTAILMENT_LABELS) * gold).sum(axis=1)
    likelihoods = np.maximum((np.array(own) * gold).sum(axis=2), 1e-3)
    trust = fit(case[kept].argmax(axis=1), likelihoods, np.tile(right, (len(own), 1)))
    print(json.dumps(trust, indent=2))


if __name__ == "__main__":
    main()
