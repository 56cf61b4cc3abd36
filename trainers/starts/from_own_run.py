"""`--init` with a run whose network the user built. It is trained further as it is."""

from typing import Any

import keras
import numpy as np

from keras_entail.data.labels import same_labels
from keras_entail.errors import InputError
from keras_entail.models.blocks import Blueprint
from keras_entail.models.classifier import Classifier
from keras_entail.models.features import Decision
from keras_entail.models.loading import read_model
from keras_entail.models.settings import ModelSettings
from keras_entail.models.specs import ModelSpec
from keras_entail.runs import folder
from keras_entail.text.vocabulary import Vocabulary
from trainers.jobs.job import Job
from trainers.starts.start import Start, TrainingText


class FromOwnRun(Start):
    def __init__(self, job: Job, spec: ModelSpec, text: TrainingText) -> None:
        assert job.init is not None
        self._model: Classifier = read_model(job.init, folder.CLASSIFIER)
        self._sha256, own = folder.model_digest(job.init), self._model.labels
        names = same_labels(own, text.labels)
        if {*names.values()} != {*text.labels}:
            raise InputError(
                f"--init {job.init}: your own network keeps its classes, {', '.join(own)}; "
                "rename the labels with --label-map OLD=NEW"
            )
        layers = {layer.name for layer in self._model.network.layers}
        if spec.values["calibrate"] and "probabilities" not in layers:
            raise InputError('calibrate=true needs a last Dense layer named "probabilities"')
        self.labels = tuple(names.get(name, name) for name in own)
        self.reader, self.features = (
            self._model.preprocessor.reader,
            self._model.preprocessor.features,
        )
        self.meanings = self._model.about.get("meanings", {})

    def vocabulary(self, settings: ModelSettings) -> Vocabulary:
        return Vocabulary(tuple(self._model.preprocessor.words), np.zeros((0, 0), np.float32))

    def build(self, spec: ModelSpec, blueprint: Blueprint) -> keras.Model:
        copy = keras.models.clone_model(self._model.network, recursive=True)
        return keras.Model({tensor.name: tensor for tensor in copy.inputs}, copy.outputs[0])

    def initialize(self, network: keras.Model, blueprint: Blueprint) -> None:
        network.set_weights(self._model.network.get_weights())

    def classifier(self) -> Classifier:
        return self._model

    def classes(self) -> dict[str, str]:
        return dict(zip(self.labels, self._model.labels, strict=True))

    def decision(self) -> Decision | None:
        return self._model.decision

    def record(self, settings: ModelSettings) -> dict[str, Any]:
        return {"vectors": None, "parser": None, "init": {"sha256": self._sha256}}
