"""A task is data plus defaults."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from keras_entail.data.labels import ENTAILMENT_LABELS
from trainers.recipe import DEFAULT_MODEL


@dataclasses.dataclass(frozen=True)
class Task:
    """What sets one training command apart.

    Attributes:
        name: The command's module, and its run folder under `runs/`.
        summary: The first line of its `--help`.
        builder: The class in `keras_entail.data.tfds_builders` that gets its corpus, if any.
        labels: Its classes, unless the corpus or the user names others.
        model: Its default model.
        defaults: For a model, the settings that differ from the registry's on this task.
    """

    name: str
    summary: str
    builder: str | None = None
    labels: tuple[str, ...] | None = None
    model: str = DEFAULT_MODEL
    defaults: Mapping[str, Mapping[str, Any]] = dataclasses.field(default_factory=dict)


SNLI = Task(
    "snli",
    "Train and test on SNLI. Without --data or --train, the official corpus is downloaded.",
    builder="SnliParsed",
    labels=ENTAILMENT_LABELS,
)
NLI = Task("nli", "Train and test on your own pairs and labels.")
