"""From a model's name and the user's changes to the settings of one run."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from keras_entail.errors import InputError
from keras_entail.models.registry import ModelSpec, find_model

DEFAULT_MODEL = "attention"


def configure(model: str, changes: Mapping[str, Any]) -> ModelSpec:
    """Returns the registry's entry for `model` with its settings changed."""
    spec = find_model(model)
    known = [*dataclasses.asdict(spec.settings), *dataclasses.asdict(spec.training)]
    for key in changes:
        if key not in known:
            raise InputError(f"{model} has no setting {key!r}; it has {', '.join(known)}")
    return dataclasses.replace(
        spec, settings=spec.settings.updated(changes), training=spec.training.updated(changes)
    )


def check_seed(seed: int) -> None:
    if not isinstance(seed, int) or not 0 <= seed < 2**31:
        raise InputError(f"the seed must be a whole number from 0 to {2**31 - 1}, not {seed!r}")
