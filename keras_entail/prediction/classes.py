"""What a model's classes mean, and what else it tells the jobs that are built on it."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from keras_entail.data.labels import CONTRADICTION, ENTAILMENT, NEUTRAL, NOT_ENTAILMENT, meanings
from keras_entail.errors import InputError


class Classes(NamedTuple):
    """A classifier's classes.

    Attributes:
        names: All of them, in the model's order.
        entailment: What it calls entailment.
        contradiction: Likewise, if it has that.
        unsupported: The class of a claim that is not supported, and not denied either.
        about: The model's output `about`, if it has one.
    """

    names: tuple[str, ...]
    entailment: str
    contradiction: str | None
    unsupported: str
    about: Mapping[str, Any]

    @classmethod
    def of(cls, outputs: Mapping[str, np.ndarray]) -> Self:
        """Reads the outputs for any pair. A served model tells its classes in no other way."""
        if "classes" not in outputs:
            raise InputError("this needs an entailment classifier, and not a probability model")
        names, about = _told(outputs)
        meant = {meaning: name for name, meaning in meanings_in(outputs).items()}
        if ENTAILMENT not in meant:
            raise InputError(
                f"this needs a model with a class for entailment, and it has {', '.join(names)}; "
                "train it with --label-map OLD=entailment,..."
            )
        other = next(name for name in names if name != meant[ENTAILMENT])
        unsupported = meant.get(NEUTRAL) or meant.get(NOT_ENTAILMENT) or other
        return cls(names, meant[ENTAILMENT], meant.get(CONTRADICTION), unsupported, about)

    def with_entailment(self, shares: Mapping[str, float], entailed: float) -> dict[str, float]:
        """Returns `shares` with that much for entailment, and the rest in its old proportions."""
        others = {name: shares[name] + 1e-12 for name in self.names if name != self.entailment}
        scale = (1 - entailed) / sum(others.values())
        return {name: others[name] * scale if name in others else entailed for name in self.names}


def meanings_in(outputs: Mapping[str, np.ndarray]) -> dict[str, str]:
    """Returns what each class of a classifier means; nothing, if that is not known."""
    names, about = _told(outputs)
    return meanings(names, about.get("meanings"))


def _told(outputs: Mapping[str, np.ndarray]) -> tuple[tuple[str, ...], dict[str, Any]]:
    names = tuple(name.decode() for name in outputs["classes"][0])
    return names, json.loads(outputs["about"][0]) if "about" in outputs else {}
