"""`--folds`: each row is held out once, and the model that is kept has been trained on all."""

import dataclasses
import logging
import statistics
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from keras_entail.assembly.encoding import ROW
from keras_entail.evaluation.marks import Marked
from keras_entail.models.specs import ModelSpec
from keras_entail.pipelines.feeds import Examples
from keras_entail.prediction.answers import Prediction, not_valid
from keras_entail.prediction.predictor import Predictor
from keras_entail.runs.writer import RunWriter
from trainers.engine.loop import History
from trainers.engine.memory import release_graphs
from trainers.jobs import splits
from trainers.kinds import delivery
from trainers.kinds.classifier import ClassifierTrainer, Until
from trainers.kinds.trainer import Estimator

_LOG = logging.getLogger(__name__)


@dataclasses.dataclass
class _Folds:
    """Each fold's course and temperature, and the answer for each row when it was held out."""

    histories: list[History] = dataclasses.field(default_factory=list)
    temperatures: list[float] = dataclasses.field(default_factory=list)
    answers: dict[int, Prediction] = dataclasses.field(default_factory=dict)

    def until(self) -> Until:
        """Returns the median of the best epochs, for each stage."""
        stages = [[h.get("first_stage", h) for h in self.histories], self.histories]
        first, last = (statistics.median_high(h["best_epoch"] for h in stage) for stage in stages)
        return first, last


class CrossValidatingTrainer(ClassifierTrainer):
    """Its corpus's dev rows are its labelled training rows."""

    _last: _Folds  # those of the model that was trained last

    def estimator(self, spec: ModelSpec) -> Estimator:
        network = super().estimator(spec).network

        def fit(run: RunWriter, callbacks: Sequence[Any]) -> History:
            until = self._cross_validate(spec, run).until()
            _LOG.info("Training on all rows, until epoch %d", until[0])
            final = self._estimator(spec, self._examples(spec)[1], until=until)
            history = final.fit(run, callbacks)
            network.set_weights(final.network.get_weights())
            return {
                **history,
                "history": _held_out(history, self._last),
                "folds": self._last.histories,
            }

        return Estimator(network, fit)

    def try_out(self, spec: ModelSpec, run: RunWriter) -> dict[str, float]:
        return self._logs(self._cross_validate(spec, run))

    def logs_of(self, spec: ModelSpec, network: keras.Model, history: History) -> dict[str, float]:
        return self._logs(self._last)

    def _logs(self, folds: _Folds) -> dict[str, float]:
        losses = [
            h["history"][h["best_epoch"] - 1]["val_loss"] for h in folds.histories if h["history"]
        ]
        right = (a.label == self._corpus.dev[row].label for row, a in folds.answers.items())
        accuracy = sum(right) / len(self._corpus.dev)
        return {
            "val_accuracy": accuracy,
            "val_loss": statistics.fmean(losses or [0]),
            "best_epoch": folds.until()[1] or 0,
        }

    def _cross_validate(self, spec: ModelSpec, run: RunWriter) -> _Folds:
        count, corpus, self._last = self.job.folds or 0, self._corpus, _Folds()
        numbers, encoded = splits.fold_numbers(corpus.dev, count), self._examples(spec)[1]
        folds = [
            np.array([numbers.get(splits.likeness(pair), -1) for pair in pairs])[part.features[ROW]]
            for pairs, part in zip([*corpus.train, corpus.dev], encoded, strict=True)
        ]
        for fold in range(count):
            _LOG.info("Fold %d of %d", fold + 1, count)
            wanted = [own != fold for own in folds[:-1]] + [folds[-1] == fold]
            parts = [p.select(np.flatnonzero(own)) for p, own in zip(encoded, wanted, strict=True)]
            with release_graphs():
                self._hold_out(spec, parts, f"fold_{fold + 1}", run)
        return self._last

    def _hold_out(
        self, spec: ModelSpec, parts: Sequence[Examples], name: str, run: RunWriter
    ) -> None:
        estimator = self._estimator(spec, parts, name)
        self._last.histories.append(estimator.fit(run, ()))
        if spec.values["calibrate"]:
            self._last.temperatures.append(delivery.temperature_of(estimator.network, parts[-1]))
            delivery.calibrate(estimator.network, self._last.temperatures[-1])
        self._last.answers |= delivery.answers(self._model(spec, estimator.network), parts[-1])

    def _dev_marks(self, spec: ModelSpec, predictor: Predictor[Any]) -> Marked:
        unread = not_valid(predictor.labels)
        answers = [self._last.answers.get(row, unread) for row in range(len(self._corpus.dev))]
        return Marked(self._corpus.dev, answers, predictor.labels)

    def _temperature(self, spec: ModelSpec, network: keras.Model) -> float:
        return statistics.geometric_mean(self._last.temperatures)


def _held_out(history: History, folds: _Folds) -> list[dict[str, float]]:
    """The last model has seen every row, so the dev scores of its epochs are the folds' means."""
    found = []
    for epoch, logs in enumerate(history["history"]):
        others = [h["history"][epoch] for h in folds.histories if epoch < len(h["history"])]
        means = {k: statistics.fmean(o[k] for o in others) for k in logs if k.startswith("val_")}
        found.append(logs | means)
    return found
