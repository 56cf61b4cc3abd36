"""Every model, listed once. `--help` reads this, so it does not import TensorFlow."""

import dataclasses
import importlib
from typing import TYPE_CHECKING

from keras_entail.errors import InputError
from keras_entail.models.settings import (
    AttentionSettings,
    BagSettings,
    LstmSettings,
    TrainingSettings,
    WordSettings,
)

if TYPE_CHECKING:
    import keras

    from keras_entail.models.blocks import Blueprint


@dataclasses.dataclass(frozen=True)
class ModelSpec:
    """A model's builder and its defaults.

    Attributes:
        summary: Its line of `--help`.
        module: The module in `keras_entail.models` whose `build` makes its network.
        settings: What `build` is given.
        training: How it is trained, unless the task or the user says otherwise.
    """

    summary: str
    module: str
    settings: WordSettings
    training: TrainingSettings

    def build(self, blueprint: "Blueprint") -> "keras.Model":
        module = importlib.import_module(f"keras_entail.models.{self.module}")
        return module.build(blueprint, self.settings)


MODELS = {
    "bag": ModelSpec(
        "max-pooled word vectors; the fastest",
        "bag",
        BagSettings(),
        TrainingSettings(epochs=6),
    ),
    "lstm": ModelSpec(
        "the LSTM baseline of Lai and Hockenmaier",
        "lstm",
        LstmSettings(),
        TrainingSettings(epochs=10, learning_rate=3e-3, clip_norm=1.0),
    ),
    "attention": ModelSpec(
        "convolutions around a soft alignment; the most accurate",
        "attention",
        AttentionSettings(),
        TrainingSettings(epochs=12, batch_size=96, weight_decay=0.1),
    ),
}


def find_model(name: str) -> ModelSpec:
    if name not in MODELS:
        raise InputError(f"unknown model {name!r}; choose from {', '.join(MODELS)}")
    return MODELS[name]
