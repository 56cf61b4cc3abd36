"""Every model, listed once. `--help` reads this, so it does not import TensorFlow."""

import dataclasses
import pkgutil
from typing import TYPE_CHECKING, Any

from keras_entail.errors import InputError
from keras_entail.models.settings import (
    AttentionSettings,
    BagSettings,
    LstmSettings,
    ParserSettings,
    TrainingSettings,
    TreeSettings,
    WordSettings,
    WorldsSettings,
)

if TYPE_CHECKING:
    import keras

    from keras_entail.models.blocks import Blueprint


@dataclasses.dataclass(frozen=True)
class ModelSpec:
    """A model's builder and its defaults.

    Attributes:
        summary: Its line of `--help`.
        builder: The function in `keras_entail.models` that makes its network.
        settings: What that is given.
        training: How it is trained, unless the task or the user says otherwise.
        cell: For a tree model, its cell's name.
    """

    summary: str
    builder: str
    settings: WordSettings
    training: TrainingSettings
    cell: str | None = None

    def build(self, blueprint: "Blueprint") -> "keras.Model":
        function = pkgutil.resolve_name(f"keras_entail.models.{self.builder}")
        if isinstance(self.settings, TreeSettings):
            return function(blueprint, self.settings, self.cell)
        return function(blueprint, self.settings)


def _tree(summary: str, cell: str, **settings: Any) -> ModelSpec:
    tree = TreeSettings(word_dropout=0.1, dropout=0.1, **settings)
    return ModelSpec(summary, "tree:build", tree, TrainingSettings(epochs=6, clip_norm=1.0), cell)


_WIDE = {"comparison_units": 256, "match": True, "pool": True}

MODELS = {
    "bag": ModelSpec(
        "max-pooled word vectors; the fastest",
        "bag:build",
        BagSettings(),
        TrainingSettings(epochs=6),
    ),
    "lstm": ModelSpec(
        "the LSTM baseline of Lai and Hockenmaier",
        "lstm:build",
        LstmSettings(),
        TrainingSettings(epochs=10, learning_rate=3e-3, clip_norm=1.0),
    ),
    "attention": ModelSpec(
        "convolutions around a soft alignment; the most accurate",
        "attention:build",
        AttentionSettings(),
        TrainingSettings(epochs=12, batch_size=96, weight_decay=0.1),
    ),
    "sum": _tree("the sum of the words: the paper's baseline", "sum", units=50),
    "tree-rnn": _tree("the paper's TreeRNN", "rnn", units=30),
    "tree-rntn": _tree("the paper's TreeRNTN", "rntn", units=50),
    "tree-lstm": _tree("a binary Tree-LSTM", "lstm", units=150, **_WIDE),
    "tree-gated": _tree("a gated tree cell", "gated", units=100, **_WIDE),
    "tree-worlds": ModelSpec(
        "composition over possible worlds; the best at logic",
        "tree:build_worlds",
        WorldsSettings(comparison_units=8),
        TrainingSettings(clip_norm=1.0),
        cell="worlds",
    ),
}

PARSER = ModelSpec(
    "two bidirectional LSTMs that score the gaps between words",
    "parser:build",
    ParserSettings(vocabulary_size=22_000),
    TrainingSettings(epochs=24, batch_size=48, learning_rate=6e-3, clip_norm=5.0, patience=24),
)


def find_model(name: str) -> ModelSpec:
    if name not in MODELS:
        raise InputError(f"unknown model {name!r}; choose from {', '.join(MODELS)}")
    return MODELS[name]
