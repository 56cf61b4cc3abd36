"""What an entry of the registry declares. Nothing here imports TensorFlow."""

import dataclasses
import pkgutil
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from keras_entail.models.settings import Domain, ModelSettings, TrainingSettings
from keras_entail.runs.folder import CLASSIFIER

if TYPE_CHECKING:
    import keras

    from keras_entail.models.blocks import Blueprint, Stages
    from keras_entail.models.features import FrozenFeature

# How a model reads a sentence.
WORDS, TREES, SUBWORDS = "words", "trees", "subwords"
# The parts that a model can take. FROZEN stands for any frozen feature.
VECTORS, PARSER, BACKBONE, FROZEN = "vectors", "parser", "backbone", "frozen features"


@dataclasses.dataclass(frozen=True)
class Traits:
    """What is known of a model without looking into its network. It is saved with the model.

    Attributes:
        reader: `WORDS`, `TREES` or `SUBWORDS`.
        inputs: The sequences that its network takes of each sentence: `ids`, `transitions`, or
            one that a frozen feature provides.
        head: What it answers with, which is also the `kind` of its run folder.
        loops: Whether the network takes steps through a sentence, as an LSTM or a tree does.
    """

    reader: str = WORDS
    inputs: tuple[str, ...] = ("ids",)
    head: str = CLASSIFIER
    loops: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "inputs", tuple(self.inputs))
        if self.reader not in (WORDS, TREES, SUBWORDS):
            raise ValueError(
                f"Expected a reader of {WORDS}, {TREES} or {SUBWORDS}. Received: {self.reader!r}"
            )


@dataclasses.dataclass(frozen=True)
class ModelSpec:
    """A model: what it is, how it is built, and its defaults.

    Attributes:
        name: Its value of `--model`.
        summary: Its line of `--help`.
        builder: The function from a `Blueprint` and `settings` to its network, or that
            function's place as `module:function`, so that it is imported only when needed.
        settings: What the builder is given.
        training: How it is trained, unless the task or the user says otherwise.
        traits: Its reader, inputs and head, and whether it has loops.
        parts: Which of `VECTORS`, `PARSER`, `BACKBONE` and `FROZEN` it takes.
        features: The frozen features that it always has.
        arguments: Further keywords for the builder.
        second_stage: If features join it only once it is trained, the builder of what follows.
        packed: If its trained network has a faster twin that only predicts, the place of the
            function that makes that.
    """

    name: str
    summary: str
    builder: str | Callable[..., "keras.Model"]
    settings: ModelSettings
    training: TrainingSettings
    traits: Traits = Traits()
    parts: tuple[str, ...] = (VECTORS, FROZEN)
    features: tuple[str, ...] = ()
    arguments: Mapping[str, Any] = dataclasses.field(default_factory=dict, hash=False)
    second_stage: str | None = None
    packed: str | None = None

    @property
    def values(self) -> dict[str, Any]:
        """Every setting, of the model and of its training."""
        return dataclasses.asdict(self.settings) | dataclasses.asdict(self.training)

    def searched(self) -> dict[str, Domain]:
        """What a sweep tries for each setting, unless it is told otherwise."""
        return self.settings.searched() | self.training.searched()

    def build(self, blueprint: "Blueprint") -> "keras.Model":
        network = _resolved(self.builder)(blueprint, self.settings, **self.arguments)
        sequences = (name for name, t in network.input.items() if t.shape[1] is None)
        taken = {name.removeprefix("premise_").removeprefix("hypothesis_") for name in sequences}
        if taken != {*self.traits.inputs}:
            raise ValueError(
                f"Expected the network of {self.name} to take the sequences that it declares, "
                f"{sorted(self.traits.inputs)}. Received: {sorted(taken)}"
            )
        return network

    def pack(self, network: "keras.Model", config: Mapping[str, Any], arithmetic: Any) -> Any:
        return _resolved(self.packed)(network, config, arithmetic)

    def build_second_stage(self, first: "keras.Model", blueprint: "Blueprint") -> "Stages":
        return _resolved(self.second_stage)(first, blueprint, self.settings)


@dataclasses.dataclass(frozen=True)
class Option:
    """A flag of the classifier commands, which is also a keyword of `trainers.train`.

    Attributes:
        name: The keyword. The flag has hyphens for its underscores.
        help: Its line of `--help`.
        metavar: What `--help` calls its value; None for a switch.
    """

    name: str
    help: str
    metavar: str | None = None

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


@dataclasses.dataclass(frozen=True)
class FeatureSpec:
    """A frozen feature, and the options that add it to a classifier.

    Attributes:
        name: The `key` of its layer, and its entry in a run's `config.json`.
        layer: Its subclass of `FrozenFeature`, or that class's place as `module:Class`.
        options: Any of them that is given adds the feature.
        check: Given the options' values, raises `InputError` before any data is read. It
            too may be named as `module:function`.
        symbolic: Whether it can read formulas as well as English.
    """

    name: str
    layer: "str | type[FrozenFeature]"
    options: tuple[Option, ...]
    check: str | Callable[[Mapping[str, Any]], object] | None = None
    symbolic: bool = False

    def own(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the value of each of its options; None for those that were not given."""
        return {option.name: given.get(option.name) for option in self.options}

    def validate(self, given: Mapping[str, Any]) -> None:
        if self.check:
            _resolved(self.check)(self.own(given))

    def build(self, given: Mapping[str, Any]) -> "FrozenFeature":
        feature: FrozenFeature = _resolved(self.layer).from_options(self.own(given))
        return feature


def _resolved(place: Any) -> Any:
    return pkgutil.resolve_name(place) if isinstance(place, str) else place
