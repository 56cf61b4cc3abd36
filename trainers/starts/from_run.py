"""`--init`: starting from a finished run, whose words, labels and features may be others."""

import dataclasses
import logging
import os
from typing import Any

import keras
import numpy as np

from keras_entail.errors import InputError
from keras_entail.models.blocks import Blueprint, weighted_layers
from keras_entail.models.classifier import Classifier
from keras_entail.models.features import Decision, joined_columns
from keras_entail.models.loading import read_model
from keras_entail.models.preprocessor import Preprocessor
from keras_entail.models.settings import ModelSettings, WordSettings
from keras_entail.models.specs import VECTORS, ModelSpec
from keras_entail.models.transformer_architecture import Architecture
from keras_entail.parsers.loading import read_parser
from keras_entail.runs import folder
from keras_entail.text.vectors import read_vectors
from keras_entail.text.vocabulary import Vocabulary, WordCounts
from trainers.jobs.job import Job
from trainers.starts.matching import matched
from trainers.starts.start import Start, TrainingText, rounded
from trainers.starts.transfer import Pretrained

_LOG = logging.getLogger(__name__)


class FromRun(Start):
    def __init__(self, job: Job, spec: ModelSpec, text: TrainingText) -> None:
        assert job.init is not None
        self._model = model = read_model(job.init)
        self._config, self._sha256 = folder.read_config(job.init), folder.model_digest(job.init)
        if model.preprocessor.symbolic != text.symbolic:
            raise InputError(
                f"--init {job.init}: formulas and English cannot start from each other"
            )
        self.labels, self.features = text.labels, list(model.preprocessor.features)
        self.reader = model.preprocessor.reader
        if job.parser is not None:
            self.reader["parser"] = read_parser(job.parser)
        columns = joined_columns(model.preprocessor.provides())
        self._pretrained = Pretrained(
            {name: layer.get_weights() for name, layer in weighted_layers(model.network).items()},
            model.labels if isinstance(model, Classifier) else (),
            {name: kind.width for name, kind in columns.items() if name in model.network.input},
            getattr(model, "about", {}).get("meanings", {}),
        )
        self._pretrained = matched(self._pretrained, text, self.classifier)
        self.meanings = self._pretrained.meanings_of(self.labels)
        self._pretrained.warn_of_new(self.labels, f"--init {os.fspath(job.init)}")
        (self._table,) = self._pretrained.weights["words"]
        # A model without vectors of its own, such as a transformer, gains no words.
        self._counts = text.count(Preprocessor(**self.reader)) if VECTORS in spec.parts else None
        self._file = job.vector_file(wanted=False)
        self._read: dict[int, Vocabulary] = {}

    def vocabulary(self, settings: ModelSettings) -> Vocabulary:
        if self._counts is None:
            return Vocabulary((), self._table, pretrained=True)
        assert isinstance(settings, WordSettings)
        if (size := settings.vocabulary_size) not in self._read:
            self._read[size] = self._with_new_words(self._counts, size)
        return rounded(self._read[size], settings)

    def _with_new_words(self, counts: WordCounts, size: int) -> Vocabulary:
        """Returns the run's words, then up to `size` of the most frequent new ones.

        A new word gets its vector from the file, or else keeps the one that it was hashed to.
        """
        preprocessor, table = self._model.preprocessor, self._table
        words, pretrained = preprocessor.words, self._config["vectors"] is not None
        new = sorted(counts.keys() - set(words), key=lambda word: (-counts[word], word))[:size]
        rows = table[preprocessor.lookup(new).numpy()] if new else table[:0]
        rare = counts.rare() - set(words)
        if self._file is not None:
            found = read_vectors(self._file, set(new), others=1)
            if not pretrained or found.width != table.shape[1]:
                raise InputError(
                    f"{self._file}: these are not the vectors that the --init run was trained "
                    "with; leave out --vectors"
                )
            for row, word in enumerate(new):
                rows[row] = found.by_word.get(word, rows[row])
            rare -= found.by_word.keys()
        added = len(set(new) - rare)
        _LOG.info("%d of the %d training words are added to the --init run's", added, len(counts))
        return Vocabulary((*words, *new), np.concatenate([table, rows]), pretrained).without_rare(
            rare
        )

    def blueprint(self, settings: ModelSettings) -> Blueprint:
        backbone = self._config.get("backbone")
        architecture = backbone and Architecture(**backbone["architecture"])
        return dataclasses.replace(super().blueprint(settings), architecture=architecture)

    def initialize(self, network: keras.Model, blueprint: Blueprint) -> None:
        # A second stage that the run did not have starts anew, and so does its softmax.
        if weighted_layers(network).keys() <= self._pretrained.weights.keys():
            self._pretrained.copy_to(network, blueprint, self.labels)

    def classifier(self) -> Classifier | None:
        return self._model if isinstance(self._model, Classifier) else None

    def classes(self) -> dict[str, str]:
        return self._pretrained.classes_for(self.labels)

    def decision(self) -> Decision | None:
        if not isinstance(self._model, Classifier) or self._model.decision is None:
            return None
        if (kept := self._model.decision.respelled(self.labels, self.meanings)) is None:
            _LOG.warning("The --init run's step after its network does not fit these labels")
        return kept

    def record(self, settings: ModelSettings) -> dict[str, Any]:
        record = {**super().record(settings), "init": {"sha256": self._sha256}}
        if "backbone" in self._config:
            record |= {"vectors": None, "backbone": self._config["backbone"]}
        return record

    def coverage(self, settings: ModelSettings) -> dict[str, Any] | None:
        return {"file": self._file.name, "coverage": None} if self._file else None
