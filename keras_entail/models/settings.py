"""The settings that `--set KEY=VALUE` changes. Nothing here imports TensorFlow."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any, Self

from keras_entail.errors import InputError


@dataclasses.dataclass(frozen=True)
class Range:
    """All numbers from `low` to `high`."""

    low: float
    high: float


Domain = Range | list[Any]  # the values that a sweep tries


def setting(
    default: Any,
    doc: str,
    *,
    at_least: float = 0,
    below: float = math.inf,
    shape: bool = False,
    search: Callable[[Any], Domain] | None = None,
) -> Any:
    """Declares a field.

    Args:
        default: Its value unless the registry, the task or the user gives another.
        doc: Its line of `--help`.
        at_least: A number's least value.
        below: Its upper bound.
        shape: Whether trained weights depend on it.
        search: From the value that a run would have, those that a sweep tries.
    """
    metadata = {"doc": doc, "at_least": at_least, "below": below, "shape": shape, "search": search}
    return dataclasses.field(default=default, metadata=metadata)


def _half_to_double(value: int) -> Domain:
    return sorted({-(-value // 2), value, 2 * value})


def _or_one_of(*others: float) -> Callable[[float], Domain]:
    return lambda value: sorted({value, *others})


def size(default: int, doc: str, *, searched: bool = True) -> Any:
    search = _half_to_double if searched else None
    return setting(default, doc, at_least=1, shape=True, search=search)


def rate(default: float, doc: str = "dropout rate") -> Any:
    return setting(default, doc, below=1, search=lambda value: Range(0.0, min(value + 0.25, 0.9)))


@dataclasses.dataclass(frozen=True)
class Settings:
    """Typed values that check themselves."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = _convert(field, getattr(self, field.name))
            object.__setattr__(self, field.name, value)

    def structural(self) -> list[str]:
        """Names the settings that trained weights depend on."""
        return [field.name for field in dataclasses.fields(self) if field.metadata["shape"]]

    def searched(self) -> dict[str, Domain]:
        makers = {field.name: field.metadata["search"] for field in dataclasses.fields(self)}
        return {name: make(getattr(self, name)) for name, make in makers.items() if make}

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """Returns a copy with those of `changes` that name one of its fields."""
        own = {field.name for field in dataclasses.fields(self)}
        return dataclasses.replace(self, **{k: v for k, v in changes.items() if k in own})


def _convert(field: dataclasses.Field[Any], given: Any) -> Any:
    """Returns `given`, which may be a flag's text, as the field's type."""
    text = str(given).strip().lower()
    if field.type is bool:
        if text not in ("true", "false"):
            raise InputError(f"setting {field.name} must be true or false, not {given!r}")
        return text == "true"
    low, high = field.metadata["at_least"], field.metadata["below"]
    try:
        value = int(text) if field.type is int else float(text)
    except ValueError:
        value = math.nan
    if not low <= value < high:
        kind = "a whole number" if field.type is int else "a number"
        limit = f" and below {high:g}" if high < math.inf else ""
        raise InputError(
            f"setting {field.name} must be {kind} of at least {low:g}{limit}, not {given!r}"
        )
    return value


@dataclasses.dataclass(frozen=True)
class TrainingSettings(Settings):
    epochs: int = setting(8, "passes over the training rows, at most")
    batch_size: int = setting(
        128, "pairs in a step; of a graph, phrases", at_least=1, search=_half_to_double
    )
    learning_rate: float = setting(
        2e-3,
        "the peak learning rate",
        at_least=1e-12,
        search=lambda value: Range(value / 4, value * 4),
    )
    weight_decay: float = setting(
        0.05, "decoupled decay, on matrices only", search=_or_one_of(0.0, 0.03, 0.1, 0.3)
    )
    clip_norm: float = setting(0.0, "limit on the gradient's global norm; 0 for none")
    patience: int = setting(4, "stop after this many epochs without a better dev score", at_least=1)
    soap: bool = setting(False, "use SOAP, which needs fewer but slower steps than AdamW")
    best_by_loss: bool = setting(False, "judge epochs by their dev loss, not their dev accuracy")


@dataclasses.dataclass(frozen=True)
class ClassifierTraining(TrainingSettings):
    calibrate: bool = setting(False, "fit the temperature of the softmax to dev, once trained")
    teacher_share: float = setting(
        0.8, "with --teacher, its share of a labelled row's loss", below=1
    )
    teacher_softening: float = setting(
        2.0, "with --teacher, the temperature at which both are compared", at_least=0.1
    )


@dataclasses.dataclass(frozen=True)
class ModelSettings(Settings):
    """What every model has: a table of word vectors."""

    tune_vectors: bool = setting(False, "train pretrained vectors too")


@dataclasses.dataclass(frozen=True)
class TransformerSettings(ModelSettings):
    dropout: float = rate(0.1)
    frozen_layers: int = setting(0, "the lowest layers that are not trained, which saves time")


@dataclasses.dataclass(frozen=True)
class WordSettings(ModelSettings):
    """Of a model whose vocabulary comes from its training rows."""

    vocabulary_size: int = setting(50_000, "words that keep a vector of their own", at_least=1)
    vector_step: float = setting(
        0.0, "round pretrained vectors to multiples of this, for a small file"
    )

    @property
    def learned_width(self) -> int:
        """The width of word vectors that are not pretrained."""
        raise NotImplementedError


@dataclasses.dataclass(frozen=True)
class _SequenceSettings(WordSettings):
    word_units: int = size(64, "width of word vectors that are not pretrained", searched=False)

    @property
    def learned_width(self) -> int:
        return self.word_units


@dataclasses.dataclass(frozen=True)
class BagSettings(_SequenceSettings):
    units: int = size(300, "width of a word's, a sentence's or a node's vector")
    dropout: float = rate(0.15)


@dataclasses.dataclass(frozen=True)
class LstmSettings(_SequenceSettings):
    units: int = size(100, "width of the LSTM; the tanh layers have twice that")
    dropout: float = rate(0.15)
    second_stage: bool = setting(False, "train the second stage even without a frozen feature")
    second_epochs: int = setting(6, "passes of that stage")


@dataclasses.dataclass(frozen=True)
class AttentionSettings(_SequenceSettings):
    units: int = size(128, "width of each word's state")
    dropout: float = rate(0.15)


@dataclasses.dataclass(frozen=True)
class TreeAttentionSettings(AttentionSettings):
    right_branching: bool = setting(False, "ignore the parses, to see what they are worth")


@dataclasses.dataclass(frozen=True)
class _ComposedSettings(WordSettings):
    comparison_units: int = size(75, "width of the comparison layer")
    l2: float = setting(
        0.0,
        "adds l2 / 2 times the squared weights to the loss",
        search=_or_one_of(0.0, 1e-5, 1e-4, 1e-3),
    )
    word_dropout: float = rate(0.0, "dropout rate on word vectors")
    dropout: float = rate(0.0)


@dataclasses.dataclass(frozen=True)
class TreeSettings(_ComposedSettings):
    units: int = size(50, "width of a node")
    cell_dropout: float = rate(0.0, "dropout rate inside the cell")
    match: bool = setting(False, "also compare the roots' distance and product", shape=True)
    pool: bool = setting(False, "add each feature's maximum over all nodes to the root", shape=True)

    @property
    def learned_width(self) -> int:
        return self.units


@dataclasses.dataclass(frozen=True)
class WorldsSettings(_ComposedSettings):
    worlds: int = size(128, "possible worlds in a node")
    channels: int = size(4, "numbers for each world", searched=False)
    hidden_units: int = size(24, "width of the network that all worlds share")

    @property
    def units(self) -> int:
        return self.worlds * self.channels

    @property
    def learned_width(self) -> int:
        return self.units


@dataclasses.dataclass(frozen=True)
class ProbabilitySettings(_SequenceSettings):
    units: int = size(256, "width of the LSTM; the paper has 512")
    dimensions: int = size(256, "dimensions of the space; the paper has 512")
    dropout: float = rate(0.0, "dropout rate on word vectors")
    pool: bool = setting(True, "pool over all words; the paper takes the last state", shape=True)
    steps: int = setting(500, "steps in an epoch over a graph, without sentences", at_least=1)
    ancestor_share: float = setting(0.1, "share of the phrases' loss for ancestor pairs", below=1)
    pair_batch_size: int = setting(
        256, "sentence pairs, or rows of pair files, in a step", at_least=1
    )
    sentence_share: float = setting(0.75, "share of the loss for sentence pairs", below=1)
    unrelated_share: float = setting(
        0.0, "weight of sentences from different rows, as unlikely pairs, beside the rows' own"
    )
    entailment_boost: float = setting(
        0.0, "what is added to the paper's P(h|p) of 0.9 for entailment", below=0.1
    )
    cross_fit: int = setting(0, "folds that give the training sentences out-of-fold features")
    scored_pairs: int = setting(100_000, "size of each dev and test sample of a graph", at_least=1)


@dataclasses.dataclass(frozen=True)
class BoxSettings(ProbabilitySettings):
    temperature: float = setting(0.02, "how soft a box's sides are", at_least=1e-6, shape=True)
    corner_temperature: float = setting(0.0, "how soft an intersection's corners are", shape=True)


@dataclasses.dataclass(frozen=True)
class ParserSettings(WordSettings):
    word_units: int = size(64, "width of the word vectors that are kept", searched=False)
    units: int = size(96, "width of each LSTM")
    dropout: float = rate(0.3)

    @property
    def learned_width(self) -> int:
        return self.word_units


@dataclasses.dataclass(frozen=True)
class ProverSettings(ParserSettings):
    generated: int = setting(60_000, "generated sentences with nested clauses", at_least=1)
    generated_share: float = setting(0.25, "their share of an epoch", at_least=0.01, below=1)
