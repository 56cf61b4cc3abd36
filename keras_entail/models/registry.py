"""Every model and frozen feature, listed once. `--help` reads this, so it needs no TensorFlow."""

from collections.abc import Mapping
from typing import Any

from keras_entail.errors import InputError
from keras_entail.models.settings import (
    AttentionSettings,
    BagSettings,
    BoxSettings,
    ClassifierTraining,
    LstmSettings,
    ParserSettings,
    ProbabilitySettings,
    ProverSettings,
    TrainingSettings,
    TransformerSettings,
    TreeAttentionSettings,
    TreeSettings,
    WorldsSettings,
)
from keras_entail.models.specs import (
    BACKBONE,
    FROZEN,
    PARSER,
    SUBWORDS,
    TREES,
    VECTORS,
    FeatureSpec,
    ModelSpec,
    Option,
    Traits,
)
from keras_entail.runs.folder import (
    CLASSIFIER,
    GAP_PARSER,
    PROBABILITY_MODEL,
    PROVER,
    read_model_config,
)

TRANSFORMER = "transformer"  # the model that a checkpoint is loaded as

MODELS: dict[str, ModelSpec] = {}
PROBABILITY_MODELS: dict[str, ModelSpec] = {}
BY_HEAD = {CLASSIFIER: MODELS, PROBABILITY_MODEL: PROBABILITY_MODELS}
FEATURES: dict[str, FeatureSpec] = {}


def add_models(*specs: ModelSpec) -> None:
    """Offers models to the commands, to `trainers.train` and to sweeps.

    Import the file that calls this before you train such a model, and before you load one.
    """
    for spec in specs:
        if any(spec.name in models for models in BY_HEAD.values()):
            raise ValueError(f"There is a model called {spec.name!r} already.")
        BY_HEAD.setdefault(spec.traits.head, {})[spec.name] = spec


def add_features(*specs: FeatureSpec) -> None:
    """Offers frozen features, by their options, to all that trains a classifier."""
    for spec in specs:
        names = {option.name for option in spec.options}
        if spec.name in FEATURES or names & feature_options().keys():
            raise ValueError(f"The feature {spec.name!r}, or an option of it, is there already.")
        FEATURES[spec.name] = spec


def feature_options() -> dict[str, Option]:
    return {option.name: option for spec in FEATURES.values() for option in spec.options}


def find_model(name: str, among: Mapping[str, ModelSpec] = MODELS) -> ModelSpec:
    if name not in among:
        elsewhere = f"; trainers.denotation trains {name}" if name in PROBABILITY_MODELS else ""
        raise InputError(f"unknown model {name!r}; choose from {', '.join(among)}{elsewhere}")
    return among[name]


_OF_TREES: dict[str, Any] = {
    "traits": Traits(TREES, ("ids", "transitions"), loops=True),
    "parts": (VECTORS, PARSER, FROZEN),
}


def _tree(name: str, summary: str, cell: str, **settings: Any) -> ModelSpec:
    return ModelSpec(
        name,
        summary,
        "keras_entail.networks.tree:build",
        TreeSettings(**settings),
        ClassifierTraining(epochs=9, clip_norm=1.0),
        arguments={"cell": cell},
        **_OF_TREES,
    )


_WIDE = {"comparison_units": 256, "match": True, "pool": True, "word_dropout": 0.1, "dropout": 0.1}

add_models(
    ModelSpec(
        "bag",
        "max-pooled word vectors; the fastest",
        "keras_entail.networks.bag:build",
        BagSettings(),
        ClassifierTraining(epochs=6),
    ),
    ModelSpec(
        "lstm",
        "the LSTM baseline of Lai and Hockenmaier",
        "keras_entail.networks.lstm:build",
        LstmSettings(),
        ClassifierTraining(epochs=10, learning_rate=3e-3, clip_norm=1.0),
        Traits(loops=True),
        second_stage="keras_entail.networks.lstm:build_second_stage",
    ),
    ModelSpec(
        "attention",
        "convolutions around a soft alignment; the best of the fast ones",
        "keras_entail.networks.attention.network:build",
        AttentionSettings(),
        ClassifierTraining(epochs=12, batch_size=96, weight_decay=0.1),
        packed="keras_entail.networks.attention.packed:pack",
    ),
    _tree("sum", "the sum of the words: the paper's baseline", "sum", units=50),
    _tree("tree-rnn", "the paper's TreeRNN", "rnn", units=30),
    _tree("tree-rntn", "the paper's TreeRNTN", "rntn", units=50),
    _tree("tree-lstm", "a binary Tree-LSTM", "lstm", units=150, **_WIDE),
    _tree("tree-gated", "a gated tree cell", "gated", units=100, **_WIDE),
    ModelSpec(
        "tree-attention",
        "a soft alignment between the nodes of both trees; the best tree model on English",
        "keras_entail.networks.tree_attention:build",
        TreeAttentionSettings(),
        ClassifierTraining(epochs=9, batch_size=96, weight_decay=0.1, clip_norm=1.0),
        features=("overlap",),
        **_OF_TREES,
    ),
    ModelSpec(
        "tree-worlds",
        "composition over possible worlds; the best at logic",
        "keras_entail.networks.tree:build_worlds",
        WorldsSettings(comparison_units=8),
        ClassifierTraining(clip_norm=1.0),
        **_OF_TREES,
    ),
    ModelSpec(
        TRANSFORMER,
        "a pretrained cross-encoder from --backbone; the most accurate, and the slowest",
        "keras_entail.networks.transformer.network:build",
        TransformerSettings(),
        ClassifierTraining(
            epochs=2, batch_size=32, learning_rate=8e-5, weight_decay=0.01, clip_norm=1.0
        ),
        Traits(SUBWORDS),
        parts=(BACKBONE, FROZEN),
        packed="keras_entail.networks.transformer.packed:pack",
    ),
)

_K_BY_K = TrainingSettings(
    epochs=8, batch_size=256, learning_rate=4e-3, weight_decay=0.01, clip_norm=1.0
)
_OF_PHRASES = Traits(head=PROBABILITY_MODEL, loops=True)
add_models(
    ModelSpec(
        "order",
        "the order embedding of Lai and Hockenmaier",
        "keras_entail.networks.probability:build_order",
        ProbabilitySettings(vocabulary_size=30_000),
        _K_BY_K,
        _OF_PHRASES,
        parts=(VECTORS,),
    ),
    ModelSpec(
        "box",
        "boxes, which can exclude each other",
        "keras_entail.networks.probability:build_box",
        BoxSettings(vocabulary_size=30_000, dimensions=96),
        _K_BY_K,
        _OF_PHRASES,
        parts=(VECTORS,),
    ),
)

add_models(
    ModelSpec(
        "parser",
        "two bidirectional LSTMs that score the gaps between words",
        "keras_entail.parsers.constituency:build",
        ParserSettings(vocabulary_size=22_000),
        TrainingSettings(epochs=24, batch_size=48, learning_rate=6e-3, clip_norm=5.0, patience=24),
        Traits(head=GAP_PARSER, loops=True),
        parts=(VECTORS,),
    )
)
add_models(
    ModelSpec(
        "prover",
        "the dependency parser of natural logic, saved with the lexicon",
        "keras_entail.parsers.dependency:build",
        ProverSettings(vocabulary_size=45_000, units=128, dropout=0.2, vector_step=2**-8),
        TrainingSettings(epochs=4, batch_size=48, learning_rate=4e-3),
        Traits(head=PROVER, loops=True),
        parts=(VECTORS,),
    )
)


add_features(
    FeatureSpec(
        "cpr",
        "keras_entail.features.cpr:CPRFeature",
        (Option("cpr", "add this probability model's P(h|p) as a feature", "RUN"),),
        check=lambda options: read_model_config(options["cpr"], PROBABILITY_MODEL),
    ),
    FeatureSpec(
        "logic",
        "keras_entail.prover.feature:NaturalLogicFeature",
        (
            Option("logic", "add the relation that natural logic proves as a feature"),
            Option("lexicon", "the same, with your own relations between terms", "FILE"),
            Option("overrule", "the same, and let a proof overrule the trained model"),
        ),
        check="keras_entail.prover.lexicon.stated:check_options",
    ),
    FeatureSpec(
        "overlap",
        "keras_entail.features.overlap:OverlapFeature",
        (Option("overlap", "add counts of the words that both sentences have, and their order"),),
    ),
)
