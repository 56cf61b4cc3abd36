"""Chooses how far each case of a chain is trusted, on dev files, for several classifiers at once.

    python -m trainers.kinds.prover.trust DEV_FILE... --weights N... --models MODEL...

Each case gets the shares that make the gold labels likeliest. A narrow case starts from the wider
one that it lies in, which counts as a few rows. The prover's card has the files and their weights.
"""

import argparse
import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

import keras_entail
from keras_entail.data import read_pairs
from keras_entail.data.labels import ENTAILMENT_LABELS, NOT_ENTAILMENT, meanings
from keras_entail.models.features import Sentences
from keras_entail.prover.calculus import PROOF_SHARE, Kind
from keras_entail.prover.decision import ANY, AXES, SETTLED, cases_of, targets_for
from keras_entail.prover.feature import NaturalLogicFeature

_SHARES = np.array([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])
_PRIOR_ROWS = 3
_ORDER = (0, 1, 4, 2, 3)  # in which the axes narrow a case: verdict, grade, kind, setting, size


class Rows(NamedTuple):
    """Pairs with a chain: its place on each axis, and over the three classes `[rows, 3]`."""

    cases: np.ndarray
    gold: np.ndarray
    answers: np.ndarray
    weights: np.ndarray


def gold_classes(labels: Sequence[str | None]) -> np.ndarray:
    """Returns `[rows, 3]`, 1 for each class that the label allows."""
    meant = [meanings([str(label)])[str(label)] for label in labels]
    rows = [
        [0, 1, 1] if m == NOT_ENTAILMENT else [m == c for c in ENTAILMENT_LABELS] for m in meant
    ]
    return np.array(rows, float)


def chains(feature: NaturalLogicFeature, *sides: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Returns the numbers of the rows that have a chain, and their cases."""
    case, relation = cases_of(feature.compute(*(Sentences.of(tf.constant(s)) for s in sides)))
    kept = np.flatnonzero(relation.numpy().any(axis=1))
    return kept, np.stack(case, axis=1)[kept]


def best_shares(rows: Rows, start: np.ndarray) -> np.ndarray:
    """Returns the share to take from each class, for rows of one verdict."""
    target = targets_for(ENTAILMENT_LABELS)[rows.cases[0, 0]]
    sources = np.flatnonzero(target == 0)
    if (
        AXES[0][rows.cases[0, 0]] in ("reverse", "cover")
        and (rows.cases[:, 4] != Kind.NUMBER).any()
    ):
        sources = sources[:1]  # only two ranges that overlap speak against a denial
    grid = np.zeros((len(_SHARES) ** len(sources), 3))
    grid[:, sources] = np.reshape(np.meshgrid(*[_SHARES] * len(sources)), [len(sources), -1]).T
    # Classifiers are surer than they are right, and a fit to that would mend it where chains are.
    answers = 0.94 * rows.answers + 0.02
    gains = answers * ((rows.gold @ target)[:, None] - rows.gold)
    likelihoods = np.log((answers * rows.gold).sum(1) + grid @ gains.T) @ rows.weights
    return np.array(grid[np.argmax(likelihoods - 2 * _PRIOR_ROWS * ((grid - start) ** 2).sum(1))])


def may_decide(verdict: str, grade: str, setting: str, size: str, kind: str) -> bool:
    """Ordinary rewordings give loose chains of every sort, too few of each to learn that from."""
    turned, scattered = setting in ("downward", "blocked"), size == "scattered"
    if grade != "guessed":
        return verdict != "blocked" or turned or not scattered or kind in ("number", "comparison")
    if verdict != "blocked":
        return turned or not scattered
    return not scattered and (setting in ("upward", "blocked") or kind in ("verb", "hedge"))


def fit(rows: Rows) -> dict[str, float | list[float]]:
    trust: dict[str, float | list[float]] = {
        f"{verdict}, proved": PROOF_SHARE for verdict in SETTLED
    }
    names = np.stack([np.array(axis)[rows.cases[:, n]] for n, axis in enumerate(AXES)], axis=1)

    def narrow(chosen: np.ndarray, depth: int, start: np.ndarray) -> None:
        for name in np.unique(names[chosen, _ORDER[depth]]):
            own, shares = chosen & (names[:, _ORDER[depth]] == name), start
            case = [
                n if axis in _ORDER[: depth + 1] else ANY for axis, n in enumerate(names[own][0])
            ]
            if case[0] in SETTLED and case[1] == "proved":
                continue
            if depth:
                shares = best_shares(Rows(*(column[own] for column in rows)), start)
            if depth + 1 < len(_ORDER):
                narrow(own, depth + 1, shares)
            elif shares.any():
                trust[", ".join(case)] = shares.tolist()

    narrow(np.array([may_decide(*case) for case in names]), 0, np.zeros(3))
    return trust


def rows_of(
    cases: np.ndarray, gold: np.ndarray, answers: Sequence[np.ndarray], weight: float
) -> Rows:
    """Takes one file's rows that have a chain, with each model's answers."""
    weights = np.full(len(cases), weight / len(answers))
    return joined([Rows(cases, gold, own, weights) for own in answers])


def joined(parts: Sequence[Rows]) -> Rows:
    return Rows(*map(np.concatenate, zip(*parts, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--weights", nargs="+", type=float, required=True, help="of a row of each")
    parser.add_argument("--models", nargs="+", required=True)
    arguments = parser.parse_args()
    feature = NaturalLogicFeature()
    models = [keras_entail.load(name, precision="int8") for name in arguments.models]
    parts = []
    for file, weight in zip(arguments.files, arguments.weights, strict=True):
        pairs = [(p.premise, p.hypothesis, p.label) for p in read_pairs(file) if p.label]
        kept, cases = chains(feature, *list(zip(*pairs, strict=True))[:2])
        *sides, labels = zip(*(pairs[row] for row in kept), strict=True)
        answers = [
            np.array(
                [[a.probabilities[c] for c in ENTAILMENT_LABELS] for a in model.predict(*sides)]
            )
            for model in models
        ]
        parts.append(rows_of(cases, gold_classes(labels), answers, weight))
    lines = (f"  {json.dumps(case)}: {shares}" for case, shares in fit(joined(parts)).items())
    print("{\n" + ",\n".join(lines) + "\n}")


if __name__ == "__main__":
    main()
