"""How well probabilities match the share of right answers, and the temperature that fits best."""

from typing import Any

import numpy as np

_BINS = 15


def calibration(confidences: np.ndarray, right: np.ndarray) -> dict[str, Any]:
    """Returns the expected calibration error (Guo et al. 2017), and its bins of equal width."""
    places = np.minimum((confidences * _BINS).astype(int), _BINS - 1)
    bins = [
        {
            "rows": int(np.sum(places == place)),
            "confidence": float(confidences[places == place].mean()),
            "accuracy": float(right[places == place].mean()),
        }
        for place in np.unique(places)
    ]
    gaps = sum(each["rows"] * abs(each["confidence"] - each["accuracy"]) for each in bins)
    return {"error": gaps / max(len(places), 1), "bins": bins}


def best_temperature(probabilities: np.ndarray, gold: np.ndarray) -> float:
    """Returns the divisor of the logits, from 1/4 to 8, that makes the gold labels likeliest."""
    from scipy import optimize, special

    logits = np.log(np.maximum(probabilities.astype(float), 1e-30))

    def loss(temperature: float) -> float:
        return float(-special.log_softmax(logits / temperature, 1)[range(len(gold)), gold].mean())

    return float(optimize.minimize_scalar(loss, bounds=(0.25, 8), method="bounded").x)
