"""What all kinds of training share: data that is prepared once, and the way to a run folder."""

import abc
import dataclasses
import json
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import keras

from keras_entail.errors import InputError
from keras_entail.evaluation.report import render_report
from keras_entail.files import PathLike
from keras_entail.models.specs import ModelSpec
from keras_entail.runs import folder
from keras_entail.runs.writer import RunWriter, differences
from trainers.engine.devices import Devices
from trainers.engine.loop import History
from trainers.jobs.job import Job
from trainers.kinds.run import Run


@dataclasses.dataclass(frozen=True)
class Estimator:
    """An untrained network with the function that fits it.

    Attributes:
        network: A functional model.
        fit: Takes the `RunWriter` that keeps the checkpoints, and further Keras callbacks.
    """

    network: keras.Model
    fit: Callable[[RunWriter, Sequence[keras.callbacks.Callback]], History]


class Evaluation(NamedTuple):
    """A trained model, whose `model` is saved; its scores; and a classifier's mistakes by split."""

    predictor: Any
    scores: dict[str, Any]
    mistakes: Mapping[str, Sequence[Any]] = {}


class Trainer(abc.ABC):
    """Trains any number of models on one task's data. Only `train` looks at the test rows."""

    objective = ("val_accuracy", "max")  # the log that compares models, and its good end

    def __init__(self, job: Job) -> None:
        self.job = job
        self.devices = Devices.of(job.strategy, job.precision)
        self.devices.announce()

    @abc.abstractmethod
    def estimator(self, spec: ModelSpec) -> Estimator:
        """Seeds the global random generators, and builds an untrained network."""

    @abc.abstractmethod
    def _sources(self, spec: ModelSpec) -> dict[str, Any]:
        """Returns checksums of the data, and of all else that the network starts from."""

    @abc.abstractmethod
    def _finish(self, spec: ModelSpec, network: keras.Model, run: RunWriter) -> Evaluation:
        """Scores a trained network on dev and test."""

    def try_out(self, spec: ModelSpec, run: RunWriter) -> dict[str, float]:
        """Trains as a sweep's trial does, and returns the best epoch's logs and number."""
        estimator = self.estimator(spec)
        return self.logs_of(spec, estimator.network, estimator.fit(run, ()))

    def logs_of(self, spec: ModelSpec, network: keras.Model, history: History) -> dict[str, float]:
        """Returns the scores by which a trained network is compared with others."""
        if not history["history"]:
            raise InputError("no epoch was trained, so there is no dev score")
        return {
            **history["history"][history["best_epoch"] - 1],
            "best_epoch": history["best_epoch"],
        }

    def config(self, spec: ModelSpec) -> dict[str, Any]:
        """Returns all that decides a run's result, as `config.json` will have it."""
        return {
            "model": spec.name,
            "kind": spec.traits.head,
            "settings": dataclasses.asdict(spec.settings),
            "training": dataclasses.asdict(spec.training),
            "seed": self.job.seed,
            **self._sources(spec),
            "precision": self.devices.precision,
        }

    def has_finished(self, spec: ModelSpec, out: Path) -> bool:
        """Whether `out` holds the very run that `train` would write."""
        if not (out / folder.CONFIG).exists():
            return False
        there, wanted = folder.read_config(out), json.loads(json.dumps(self.config(spec)))
        unasked = ("format_version", "versions", "reading", "credits")
        return not any(differences({k: v for k, v in there.items() if k not in unasked}, wanted))

    def train(
        self, spec: ModelSpec, out: PathLike, overwrite: bool, trial: Path | None = None
    ) -> Run:
        """Writes a run folder. What a sweep's `trial` has done of the training is not repeated."""
        started = time.monotonic()
        config, estimator = self.config(spec), self.estimator(spec)
        with self.devices.open_run(out, config, overwrite) as run:
            if trial:
                run.adopt(trial)
            history = estimator.fit(run, ())
            predictor, scores, mistakes = self._finish(spec, estimator.network, run)
            metrics = {**scores, **history, "seconds": round(time.monotonic() - started, 1)}
            notes = {"reading": self.job.reading.record(), "credits": self.job.credits()}
            notes = {name: note for name, note in notes.items() if note}
            run.finish(predictor.model, metrics, render_report(config, metrics, mistakes), **notes)
        predictor.config = json.loads(json.dumps(config | notes))
        return Run(Path(out), metrics, predictor)
