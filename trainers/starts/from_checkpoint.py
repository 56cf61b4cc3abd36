"""Starting from a Hugging Face checkpoint, in `--backbone` or `--init`. It may have a head."""

import dataclasses
import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras

from keras_entail.backbones import conversion
from keras_entail.backbones.checkpoint import read_checkpoint
from keras_entail.backbones.hub import DEFAULT_BACKBONE, hub_name, locate_backbone
from keras_entail.data.labels import same_labels
from keras_entail.errors import InputError
from keras_entail.models.blocks import Blueprint
from keras_entail.models.classifier import Classifier
from keras_entail.models.settings import ModelSettings
from keras_entail.models.specs import ModelSpec
from keras_entail.text.vocabulary import Vocabulary
from trainers.jobs.job import Job
from trainers.starts.matching import matched
from trainers.starts.start import Start, TrainingText
from trainers.starts.transfer import Pretrained

_LOG = logging.getLogger(__name__)
_NUMBERED = re.compile(r"(?i)(label[_ -]?)?\d+")


class FromCheckpoint(Start):
    def __init__(self, job: Job, spec: ModelSpec, text: TrainingText) -> None:
        if text.symbolic:
            raise InputError(f"{spec.name} is for English, not for formulas")
        name = os.fspath(job.init or job.backbone or DEFAULT_BACKBONE)
        self._name = hub_name(name) or (Path(name).resolve().name if Path(name).is_dir() else name)
        # With `--init` it is the very model that `load` gives, which keeps its own normalising.
        self._is_init = job.init is not None
        place = locate_backbone(job.init or job.backbone or name)
        self._checkpoint = found = read_checkpoint(place, exact=self._is_init)
        self.labels, self.reader = text.labels, {"subwords": found.tokenizer}
        head, given = found.labels, job.reading.labels
        if any(_NUMBERED.fullmatch(label) for label in head):
            head = self._named(head, given, name)
        elif not given and len(head) == len(self.labels):
            in_its_order = tuple(same_labels(head, self.labels).values())
            self.labels = in_its_order if {*in_its_order} == {*self.labels} else self.labels
        self._pretrained = Pretrained(found.weights, head)
        self._pretrained = matched(self._pretrained, text, self.classifier)
        self.meanings = self._pretrained.meanings_of(self.labels)
        self._pretrained.warn_of_new(self.labels, name)

    def _named(
        self, head: Sequence[str], given: Sequence[str] | None, name: str
    ) -> tuple[str, ...]:
        """Returns the names for a head that only numbers its classes; none if it cannot be kept."""
        if given and len(given) == len(head):
            return self.labels
        _LOG.warning(
            "The head of %s only numbers its %d classes, so %s start untrained. "
            "If they are those classes, --labels names them in the head's order and keeps it.",
            *(name, len(head), ", ".join(self.labels)),
        )
        return ()

    def vocabulary(self, settings: ModelSettings) -> Vocabulary:
        return Vocabulary((), self._pretrained.weights["words"][0], pretrained=True)

    def blueprint(self, settings: ModelSettings) -> Blueprint:
        architecture = self._checkpoint.architecture
        return dataclasses.replace(super().blueprint(settings), architecture=architecture)

    def initialize(self, network: keras.Model, blueprint: Blueprint) -> None:
        try:
            self._pretrained.copy_to(network, blueprint, self.labels)
        except ValueError as error:
            raise InputError(f"the backbone's weights do not fit its config: {error}") from error

    def classifier(self) -> Classifier | None:
        head = tuple(self._pretrained.labels)
        return conversion.classifier(self._checkpoint, head) if len(head) > 1 else None

    def classes(self) -> dict[str, str]:
        return self._pretrained.classes_for(self.labels)

    def record(self, settings: ModelSettings) -> dict[str, Any]:
        backbone = {
            "name": self._name,
            **({"commit": self._checkpoint.commit} if self._checkpoint.commit else {}),
            "sha256": self._checkpoint.sha256,
            "architecture": self._checkpoint.architecture.record(),
        }
        init = {"sha256": self._checkpoint.sha256} if self._is_init else None
        return {"vectors": None, "parser": None, "init": init, "backbone": backbone}
