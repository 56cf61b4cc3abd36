"""What an export in int8 or bfloat16 needs of its server, and how close it stays to float32."""

import itertools
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from keras_entail.corpora.demo import demo_corpus
from keras_entail.data.pairs import Pair
from keras_entail.data.reader import read_pairs
from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.prediction.predictor import Predictor

_LOG = logging.getLogger(__name__)
_GENERATED_ROWS, _MOST_ROWS = 200, 1000
_LOW_AGREEMENT = 0.95
_MOST_GRAPH_BYTES = 1.9e9  # a graph is one protocol buffer, and these weights are in it
_BYTES = {"int8": 1, "bfloat16": 2}
_BFLOAT16_CPUS = (
    "any; fast only with AVX512-BF16 or AMX: Intel from Sapphire Rapids on, AMD from Zen 4 on"
)


def sample_pairs(sample: PathLike | None) -> Sequence[Pair]:
    """Returns the first rows of a file, or generated pairs."""
    if sample is None:
        return demo_corpus(train=0, dev=_GENERATED_ROWS, test=0).dev
    return list(itertools.islice(read_pairs(sample, labelled=False), _MOST_ROWS))


def precision_notes(
    predictor: Predictor[Any], pairs: Sequence[Pair], sample: PathLike | None
) -> dict[str, Any]:
    """Returns the manifest's `needs` and `agreement`, and logs them. float32 has neither."""
    from keras_entail.models.blocks import weighted_layers
    from keras_entail.networks.packed import int8

    if (precision := predictor.precision) == "float32":
        if sample is not None:
            raise InputError("--sample is for --precision int8 or bfloat16")
        return {}
    layers = weighted_layers(predictor.network)
    weights = sum(layer.count_params() for name, layer in layers.items() if name != "words")
    if weights * _BYTES[precision] > _MOST_GRAPH_BYTES:
        raise InputError(f"in {precision}, its weights pass a graph's limit of 2 GB; use float32")
    cpus = int8.cpus() if precision == "int8" else _BFLOAT16_CPUS
    agreement = _agreement(predictor, pairs, "generated" if sample is None else Path(sample).name)
    _LOG.log(
        logging.WARNING if agreement["same_label"] < _LOW_AGREEMENT else logging.INFO,
        "%s agrees with float32 on %.1f%% of %d pairs (%s); probabilities move by %.3f on average",
        precision,
        100 * agreement["same_label"],
        agreement["rows"],
        agreement["pairs"],
        agreement["mean_difference"],
    )
    _LOG.info("The server needs TF_ENABLE_ONEDNN_OPTS=1. CPUs: %s", cpus)
    needs = {"cpu": cpus, "environment": {"TF_ENABLE_ONEDNN_OPTS": "1"}}
    return {"needs": needs, "agreement": agreement}


def _agreement(predictor: Predictor[Any], pairs: Sequence[Pair], source: str) -> dict[str, Any]:
    sides = [pair.premise for pair in pairs], [pair.hypothesis for pair in pairs]
    found, exact = (
        np.array([list(a.probabilities.values()) for a in model.predict(*sides) if a.valid])
        for model in (predictor, Predictor(predictor.model, precision="float32"))
    )
    if not len(exact):
        raise InputError(f"--sample {source}: has no pair that the model can judge")
    differences = np.abs(found - exact).max(axis=1)
    return {
        "pairs": source,
        "rows": len(exact),
        "same_label": round(float(np.mean(found.argmax(1) == exact.argmax(1))), 4),
        "mean_difference": round(float(differences.mean()), 4),
        "largest_difference": round(float(differences.max()), 4),
    }
