"""How well a probability model fits gold probabilities, and how it separates labels."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from keras_entail.data.labels import ENTAILMENT_LABELS, check_labels, infer_labels, with_gold_labels
from keras_entail.data.pairs import Pair, places
from keras_entail.data.phrase_pairs import P_X, P_X_GIVEN_Y, P_XY, P_Y, PhrasePairs
from keras_entail.denotation.selection import FREQUENT
from keras_entail.errors import InputError
from keras_entail.prediction.answers import Probabilities
from keras_entail.prediction.predictor import Predictor

_LOG = logging.getLogger(__name__)
_BINS = np.linspace(0, 1, 21)
_ROWS_AT_ONCE = 16_384


def score_phrases(model: Predictor[Probabilities], pairs: PhrasePairs) -> dict[str, Any]:
    """Returns Bernoulli KL and Pearson's r, of P(x) and of P(x | y), for all rows and some groups.

    A phrase that the model cannot read counts as predicted to have the lowest probability.
    """
    marginal, conditional = _log_probabilities(model, pairs)
    gold = pairs.gold.astype(np.float64)
    shared = gold[:, P_XY][gold[:, P_XY] > 0]
    # A file does not say how many images there were, but some of its pairs share just one.
    images = pairs.images or (round(1 / shared.min()) if len(shared) else 0)
    groups = {
        "frequent": gold[:, [P_X, P_Y]].min(axis=1) * images > FREQUENT - 0.5,
        "gold_0": gold[:, P_X_GIVEN_Y] == 0,
        "gold_1": gold[:, P_X_GIVEN_Y] > 1 - 1e-6,
    }

    def group(rows: Any) -> dict[str, Any]:
        fit = _fit(gold[rows, P_X_GIVEN_Y], conditional[rows])
        return {**fit, "histogram": _histogram(np.exp(conditional[rows]))}

    return {
        **_fit(gold[:, P_X_GIVEN_Y], conditional),
        "p_x": _fit(gold[:, P_X], marginal),
        "groups": {name: group(rows) for name, rows in groups.items() if rows.any()},
    }


def _log_probabilities(model: Predictor[Probabilities], pairs: PhrasePairs) -> np.ndarray:
    """Returns log P(x) and log P(x | y). Each phrase is embedded only once."""
    from keras_entail.networks.probability import embed_texts
    from keras_entail.numeric.probability_space import LOWEST

    vectors, valid = embed_texts(model.model, pairs.phrases)
    space, chunks = model.network.get_layer("space"), []
    for start in range(0, len(pairs), _ROWS_AT_ONCE):
        x, y = (side[start : start + _ROWS_AT_ONCE] for side in (pairs.x, pairs.y))
        outputs = space(vectors[x], vectors[y])
        both = [outputs["log_p_x"], outputs["log_p_x_given_y"]]
        chunks.append(np.where(valid[x] & valid[y], both, LOWEST))
    if not valid.all():
        _LOG.warning("%d phrases are empty or over 512 tokens", np.count_nonzero(~valid))
    return np.concatenate(chunks, axis=1)


def _fit(gold: np.ndarray, log_p: np.ndarray) -> dict[str, Any]:
    from keras_entail import metrics

    measures: dict[str, Any] = {"kl": metrics.BernoulliKL(), "r": metrics.PearsonCorrelation()}
    scores = {name: float(measure(gold, log_p)) for name, measure in measures.items()}
    return {"rows": len(gold), **scores, **({} if np.ptp(gold) > 1e-6 else {"r": None})}


def score_labels(
    model: Predictor[Probabilities], rows: Sequence[Pair], labels: Sequence[str] | None = None
) -> dict[str, Any]:
    """Returns the quartiles and the histogram of P(hypothesis | premise) for each label."""
    named = check_labels(labels) if labels else None
    spelled = {pair.label.casefold() for pair in rows if pair.label is not None}
    usual = ENTAILMENT_LABELS if spelled <= set(ENTAILMENT_LABELS) else None
    classes = named or usual or infer_labels(rows)
    gold = with_gold_labels(rows, classes, named)
    if not gold:
        raise InputError(f"{rows[0].source if rows else 'pairs'}: no row has a gold label")
    answers = model.predict(*model.preprocessor.texts(gold))
    by_label: dict[str | None, list[float]] = {label: [] for label in classes}
    invalid = []
    for pair, answer in zip(gold, answers, strict=True):
        by_label[pair.label].append(answer.p_hypothesis_given_premise)
        invalid += [] if answer.valid else [pair]
    if invalid:
        _LOG.warning("%d rows cannot be read, and count as 0: %s", len(invalid), places(invalid))
    return {
        "rows": len(gold),
        "by_label": {label: _spread(values) for label, values in by_label.items() if values},
        "no_gold_label": len(rows) - len(gold),
        "invalid_lines": [pair.line for pair in invalid],
    }


def _spread(values: Sequence[float]) -> dict[str, Any]:
    quartiles = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
    named = dict(zip(("lower_quartile", "median", "upper_quartile"), quartiles, strict=True))
    return {"rows": len(values), **named, "histogram": _histogram(values)}


def _histogram(probabilities: Any) -> list[int]:
    return np.histogram(probabilities, _BINS)[0].tolist()
