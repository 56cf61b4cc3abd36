"""A task is data plus defaults."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from keras_entail.data.labels import ENTAILMENT_LABELS
from keras_entail.models.registry import BY_HEAD, MODELS, PROBABILITY_MODELS
from keras_entail.models.specs import BACKBONE, ModelSpec
from keras_entail.runs.folder import CLASSIFIER, GAP_PARSER, PROBABILITY_MODEL, PROVER


@dataclasses.dataclass(frozen=True)
class Task:
    """What sets one training command apart.

    Attributes:
        name: The command's module, and its run folder under `runs/`.
        summary: The first line of its `--help`.
        builder: The class in `keras_entail.corpora.tfds_builders` that gets its corpus, if any.
        labels: Its classes, unless the corpus or the user names others.
        model: Its default model.
        kind: What its runs hold.
        defaults: For a model, the settings that differ from the registry's on this task.
        tuning: For a model, the settings that go on top of those with `--init`.
    """

    name: str
    summary: str
    builder: str | None = None
    labels: tuple[str, ...] | None = None
    model: str = "attention"
    kind: str = CLASSIFIER
    defaults: Mapping[str, Mapping[str, Any]] = dataclasses.field(default_factory=dict)
    tuning: Mapping[str, Mapping[str, Any]] = dataclasses.field(default_factory=dict)

    @property
    def models(self) -> Mapping[str, ModelSpec]:
        return BY_HEAD[self.kind]

    def settings(self, spec: ModelSpec, *, from_run: bool = False) -> dict[str, Any]:
        """Returns the task's defaults for a model; from a run, without those that it brings."""
        settings = dict(self.defaults.get(spec.name, {}))
        if from_run:
            brought = spec.settings.structural()
            settings = {key: value for key, value in settings.items() if key not in brought}
            settings |= self.tuning.get(spec.name, {})
        return settings


SNLI = Task(
    "snli",
    "Train and test on SNLI. Without --data or --train, the official corpus is downloaded.",
    builder="SnliParsed",
    labels=ENTAILMENT_LABELS,
)
_SMALL_CORPUS = {"epochs": 10, "batch_size": 32, "patience": 10}
_PRETRAINED = {name for name, spec in MODELS.items() if BACKBONE in spec.parts}
SICK = Task(
    "sick",
    "Train and test on SICK. Without --data or --train, the full release is downloaded; "
    "it is licensed for non-commercial use only.",
    builder="Sick",
    labels=ENTAILMENT_LABELS,
    defaults={name: {"epochs": 4} if name in _PRETRAINED else _SMALL_CORPUS for name in MODELS}
    | {"tree-attention": _SMALL_CORPUS | {"epochs": 12, "units": 96, "dropout": 0.25}},
    tuning={name: {"epochs": 8, "learning_rate": 1e-3} for name in MODELS.keys() - _PRETRAINED},
)
_SENTENCES = {"units": 128, "epochs": 3, "batch_size": 64, "unrelated_share": 0.4}
DENOTATION = Task(
    "denotation",
    "Train a model of P(x) and P(x | y): on a graph, on files of probability pairs, and on\n"
    "labelled sentence pairs. --train, --dev and --test take files of either kind.",
    model="order",
    kind=PROBABILITY_MODEL,
)
SENTENCES = dataclasses.replace(
    DENOTATION,
    summary="With labelled sentences, the defaults are "
    + " ".join(f"{key}={value}" for key, value in _SENTENCES.items()),
    defaults=dict.fromkeys(PROBABILITY_MODELS, _SENTENCES),
)
NLI = Task("nli", "Train and test on your own pairs and labels.")
PARSING = Task(
    "parser",
    "Train the parser on any corpus with parses; by default on SNLI, which is downloaded.",
    builder=SNLI.builder,
    model="parser",
    kind=GAP_PARSER,
)
PROVING = Task(
    "prover",
    "Build the parts of natural logic: train its dependency parser, and make its lexicon.",
    model="prover",
    kind=PROVER,
)
