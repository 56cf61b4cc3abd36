"""The presets that are fetched from Hugging Face, and what is added to each."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from keras_entail.files import PathLike
from keras_entail.runs.folder import CONFIG


@dataclasses.dataclass(frozen=True)
class ShortName:
    """A checkpoint at one commit.

    Attributes:
        logic: Whether natural logic is built in.
        precision: What `load` takes unless it is told otherwise, if the machine can.
        about: As for `Classifier`. `python -m benchmarks.checking --fit` chooses a calibration.
    """

    checkpoint: str
    purpose: str
    licence: str
    megabytes: int
    logic: bool = False
    precision: str = "float32"
    about: Mapping[str, Any] = dataclasses.field(default_factory=dict)


SHORT_NAMES = {
    "nli-base": ShortName(
        "hf://cross-encoder/nli-deberta-v3-xsmall@a150876415327c80daeff35ca6f68f5ed8cf5c24",
        "entailment in general English, by DeBERTa with natural logic",
        "Apache-2.0",
        283,
        logic=True,
        # The last four are also those of `support.USUAL_CALIBRATION`.
        about={"calibration": [1.03, 0.21, -0.08, -1.44, -1.1]},
    ),
    "check-base": ShortName(
        "hf://MoritzLaurer/deberta-v3-base-zeroshot-v2.0@8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
        "checking answers and summaries against their sources",
        "MIT; some of its training data is non-commercial",
        369,
        precision="int8",
        about={"calibration": [1.65, 0.25, -0.28, -1.12, -0.93]},
    ),
}


def short_name(model: PathLike) -> ShortName | None:
    """A finished run in a folder of that name comes first, as it does for the other presets."""
    return None if (Path(model) / CONFIG).exists() else SHORT_NAMES.get(os.fspath(model))
