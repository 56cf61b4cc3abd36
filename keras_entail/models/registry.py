"""Every model, listed once. `--help` reads this, so it does not import TensorFlow."""

import dataclasses
import pkgutil
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from keras_entail.errors import InputError
from keras_entail.models.settings import (
    AttentionSettings,
    BagSettings,
    BoxSettings,
    ClassifierTraining,
    Domain,
    LstmSettings,
    ModelSettings,
    ParserSettings,
    ProbabilitySettings,
    TrainingSettings,
    TransformerSettings,
    TreeSettings,
    WorldsSettings,
)

if TYPE_CHECKING:
    import keras

    from keras_entail.models.blocks import Blueprint, Stages

TRANSFORMER = "transformer"


@dataclasses.dataclass(frozen=True)
class ModelSpec:
    """A model's builder and its defaults.

    Attributes:
        name: Its value of `--model`.
        summary: Its line of `--help`.
        builder: The function in `keras_entail.models` that makes its network.
        settings: What that is given.
        training: How it is trained, unless the task or the user says otherwise.
        cell: For a tree model, its cell's name.
        second_stage: If CPR joins it only once it is trained, the builder of what follows.
    """

    name: str
    summary: str
    builder: str
    settings: ModelSettings
    training: TrainingSettings
    cell: str | None = None
    second_stage: str | None = None

    @property
    def values(self) -> dict[str, Any]:
        """Every setting, of the model and of its training."""
        return dataclasses.asdict(self.settings) | dataclasses.asdict(self.training)

    def searched(self) -> dict[str, Domain]:
        """What a sweep tries for each setting, unless it is told otherwise."""
        return self.settings.searched() | self.training.searched()

    def build(self, blueprint: "Blueprint") -> "keras.Model":
        function = _builder(self.builder)
        if isinstance(self.settings, TreeSettings):
            return function(blueprint, self.settings, self.cell)
        return function(blueprint, self.settings)

    def build_second_stage(self, first: "keras.Model", blueprint: "Blueprint") -> "Stages":
        return _builder(str(self.second_stage))(first, blueprint, self.settings)


def _builder(name: str) -> Any:
    return pkgutil.resolve_name(f"keras_entail.models.{name}")


def _by_name(*specs: ModelSpec) -> dict[str, ModelSpec]:
    return {spec.name: spec for spec in specs}


def _tree(name: str, summary: str, cell: str, **settings: Any) -> ModelSpec:
    tree = TreeSettings(**settings)
    training = ClassifierTraining(epochs=9, clip_norm=1.0)
    return ModelSpec(name, summary, "tree:build", tree, training, cell)


_WIDE = {"comparison_units": 256, "match": True, "pool": True, "word_dropout": 0.1, "dropout": 0.1}

MODELS = _by_name(
    ModelSpec(
        "bag",
        "max-pooled word vectors; the fastest",
        "bag:build",
        BagSettings(),
        ClassifierTraining(epochs=6),
    ),
    ModelSpec(
        "lstm",
        "the LSTM baseline of Lai and Hockenmaier",
        "lstm:build",
        LstmSettings(),
        ClassifierTraining(epochs=10, learning_rate=3e-3, clip_norm=1.0),
        second_stage="lstm:build_second_stage",
    ),
    ModelSpec(
        "attention",
        "convolutions around a soft alignment; the best of the fast ones",
        "attention:build",
        AttentionSettings(),
        ClassifierTraining(epochs=12, batch_size=96, weight_decay=0.1),
    ),
    _tree("sum", "the sum of the words: the paper's baseline", "sum", units=50),
    _tree("tree-rnn", "the paper's TreeRNN", "rnn", units=30),
    _tree("tree-rntn", "the paper's TreeRNTN", "rntn", units=50),
    _tree("tree-lstm", "a binary Tree-LSTM", "lstm", units=150, **_WIDE),
    _tree("tree-gated", "a gated tree cell", "gated", units=100, **_WIDE),
    ModelSpec(
        "tree-worlds",
        "composition over possible worlds; the best at logic",
        "tree:build_worlds",
        WorldsSettings(comparison_units=8),
        ClassifierTraining(clip_norm=1.0),
        cell="worlds",
    ),
    ModelSpec(
        TRANSFORMER,
        "a pretrained cross-encoder from --backbone; the most accurate, and the slowest",
        "transformer:build",
        TransformerSettings(),
        ClassifierTraining(
            epochs=2, batch_size=32, learning_rate=8e-5, weight_decay=0.01, clip_norm=1.0
        ),
    ),
)

_K_BY_K = TrainingSettings(
    epochs=8, batch_size=256, learning_rate=4e-3, weight_decay=0.01, clip_norm=1.0
)
PROBABILITY_MODELS = _by_name(
    ModelSpec(
        "order",
        "the order embedding of Lai and Hockenmaier",
        "probability:build_order",
        ProbabilitySettings(vocabulary_size=30_000),
        _K_BY_K,
    ),
    ModelSpec(
        "box",
        "boxes, which can exclude each other",
        "probability:build_box",
        BoxSettings(vocabulary_size=30_000, dimensions=96),
        _K_BY_K,
    ),
)

PARSER = ModelSpec(
    "parser",
    "two bidirectional LSTMs that score the gaps between words",
    "parser:build",
    ParserSettings(vocabulary_size=22_000),
    TrainingSettings(epochs=24, batch_size=48, learning_rate=6e-3, clip_norm=5.0, patience=24),
)


def find_model(name: str, among: Mapping[str, ModelSpec] = MODELS) -> ModelSpec:
    if name not in among:
        elsewhere = f"; trainers.denotation trains {name}" if name in PROBABILITY_MODELS else ""
        raise InputError(f"unknown model {name!r}; choose from {', '.join(among)}{elsewhere}")
    return among[name]
