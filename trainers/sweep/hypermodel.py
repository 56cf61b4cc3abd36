"""The registry's models as a `keras_tuner.HyperModel`."""

import argparse
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn, Self

import keras
import keras_tuner

from keras_entail.corpora.corpus import Corpus
from keras_entail.data.reader import PairSource
from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.models.specs import ModelSpec
from keras_entail.runs.writer import RunWriter, check_destination
from trainers.api import classifier_trainer
from trainers.jobs import splits
from trainers.jobs.job import Job, changed
from trainers.jobs.tasks import NLI
from trainers.kinds.run import Run
from trainers.kinds.trainer import Estimator, Trainer
from trainers.sweep import flags
from trainers.sweep.space import Space, searched_models


class HyperModel(keras_tuner.HyperModel):
    """Builds and trains any model of the registry, for a tuner of your own.

    It holds the data, which it prepares once, so `tuner.search()` needs no arguments. Of those
    that are given, `fit` heeds `callbacks`, `epochs` and `initial_epoch`.

    Args:
        train, dev, test, columns, settings, init: As for `trainers.train`. No trial sees `test`,
            and what is in `settings` is not searched.
        model: A model's name, or several to choose from.
        space: For each setting to search, a list of values, `"LOW..HIGH"`, or `"auto"`. By
            default, every setting that the registry has a range for.
        **options: Any other keyword of `trainers.train`, but for `out` and `overwrite`.

    Attributes:
        objective: The `keras_tuner.Objective` to search by: dev accuracy, or dev KL.
    """

    def __init__(
        self,
        train: Corpus | PairSource | Sequence[PairSource],
        dev: PairSource | None = None,
        test: PairSource | None = None,
        *,
        model: str | Sequence[str] = (),
        space: Mapping[str, Any] | None = None,
        settings: Mapping[str, Any] | None = None,
        init: PathLike | None = None,
        columns: Sequence[str] | None = None,
        **options: Any,
    ) -> None:
        models = searched_models([model] if isinstance(model, str) else model, space or {})
        job = Job.of(NLI, models, settings=settings, init=init, columns=columns, **options)
        searched = Space.of(job, space or {})
        self._hold(classifier_trainer(job, splits.gather(train, dev, test, job)), searched)

    @classmethod
    def from_flags(cls, words: Sequence[Any]) -> Self:
        """Takes any task, with its flags for data, models and space as `trainers.sweep` has them.

        For example `["denotation", "--graph", "graph", "--search", "units=128,256"]`.
        """
        arguments = flags.make_parser(_RaisingParser).parse_args(list(map(str, words)))
        made = cls.__new__(cls)
        made._hold(*flags.prepare(arguments))
        return made

    def _hold(self, trainer: Trainer, space: Space) -> None:
        super().__init__()
        self._trainer, self._space = trainer, space
        self._built: tuple[ModelSpec, Estimator] | None = None
        self.objective = keras_tuner.Objective(*trainer.objective)

    def declare_hyperparameters(self, hp: Any) -> None:
        self._space.declare(hp)

    def _spec(self, hp: Any) -> ModelSpec:
        self._space.declare(hp)
        return self._space.spec(hp.values)

    def build(self, hp: Any) -> keras.Model:
        """Returns an untrained network."""
        spec = self._spec(hp)
        self._built = spec, self._trainer.estimator(spec)
        return self._built[1].network

    def fit(
        self,
        hp: Any,
        model: keras.Model,
        callbacks: Sequence[keras.callbacks.Callback] = (),
        epochs: int | None = None,
        initial_epoch: int = 0,
        verbose: Any = None,
    ) -> dict[str, float]:
        """Trains what `build` returned, leaves it at its best epoch, and returns that one's logs.

        The learning rate's schedule spans the epochs from `initial_epoch` to `epochs`.
        """
        spec, estimator = self._built or (self._spec(hp), None)
        length = (spec.training.epochs if epochs is None else epochs) - initial_epoch
        wanted = changed(spec, {"epochs": max(length, 1)})
        if estimator is None or estimator.network is not model or wanted != spec:
            estimator = self._trainer.estimator(wanted)
            estimator.network.set_weights(model.get_weights())
        with (
            tempfile.TemporaryDirectory() as folder,
            RunWriter.open(folder, {}, overwrite=False) as run,
        ):
            history = estimator.fit(run, [_Relay(callbacks, model, estimator.network)])
        model.set_weights(estimator.network.get_weights())
        logs = self._trainer.logs_of(wanted, estimator.network, history)
        return {name: value for name, value in logs.items() if name != "best_epoch"}

    def train(self, hp: Any, out: PathLike, *, overwrite: bool = False) -> Run:
        """Trains with `hp`, scores the test rows, and writes an ordinary run folder."""
        check_destination(Path(out), overwrite=overwrite)
        return self._trainer.train(self._spec(hp), out, overwrite)


class _Relay(keras.callbacks.CallbackList):
    """Shows callbacks the tuner's model, and not the one over its layers that the loop trains."""

    def __init__(self, callbacks: Sequence[Any], shown: keras.Model, trained: keras.Model) -> None:
        super().__init__(list(callbacks))
        self._shown, self._trained = shown, trained

    def set_model(self, model: keras.Model | None) -> None:
        if model is not None:
            self._training = model
            self._shown.stop_training = False
            vars(self._shown).setdefault("optimizer", None)  # TensorBoard's callback looks
            super().set_model(self._shown)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self._shown is not self._trained:
            self._shown.set_weights(self._trained.get_weights())
        super().on_epoch_end(epoch, logs)
        self._training.stop_training |= self._shown.stop_training


class _RaisingParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)
