"""A new model: its words are those of the training rows, and its weights are random."""

from typing import Any

import keras

from keras_entail.models.blocks import Blueprint
from keras_entail.models.preprocessor import Preprocessor
from keras_entail.models.settings import ModelSettings, WordSettings
from keras_entail.models.specs import PARSER, TREES, ModelSpec
from keras_entail.parsers.loading import read_parser
from keras_entail.text.vocabulary import Vocabulary, learn_vocabulary
from trainers.jobs.job import Job
from trainers.starts.start import Start, TrainingText, rounded


class FromScratch(Start):
    def __init__(self, job: Job, spec: ModelSpec, text: TrainingText) -> None:
        self.labels, self._seed = text.labels, job.seed
        self.reader = {"trees": spec.traits.reader == TREES, "symbolic": text.symbolic}
        if PARSER in spec.parts and not text.symbolic:
            self.reader["parser"] = read_parser(job.parser)
        self._counts = text.count(Preprocessor(**self.reader))
        self._file = job.vector_file(wanted=not (text.generated or text.symbolic))
        self._read: dict[int, Vocabulary] = {}  # the file is read once for each size

    def vocabulary(self, settings: ModelSettings) -> Vocabulary:
        assert isinstance(settings, WordSettings)
        size, width = settings.vocabulary_size, settings.learned_width
        found = self._read.get(size) or learn_vocabulary(
            self._counts, self._file, size=size, width=width, seed=self._seed
        )
        if self._file:  # random vectors depend on the width too, and cost nothing
            self._read[size] = found
        return rounded(found, settings)

    def initialize(self, network: keras.Model, blueprint: Blueprint) -> None:
        """The builder's weights stay."""

    def coverage(self, settings: ModelSettings) -> dict[str, Any] | None:
        if self._file is None:
            return None
        return {"file": self._file.name, "coverage": self.vocabulary(settings).coverage}
