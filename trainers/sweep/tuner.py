"""Runs trials: alone, or as a worker."""

import contextlib
import logging
import threading
import time
from collections.abc import Iterator
from typing import Any

import keras_tuner
from keras_tuner.engine.trial import Trial, TrialStatus

from keras_entail.errors import InputError
from keras_entail.runs.writer import RunWriter
from trainers.engine.memory import release_graphs
from trainers.kinds.trainer import Trainer
from trainers.sweep.folder import SweepFolder
from trainers.sweep.oracles import CAUSE, Oracle
from trainers.sweep.space import Space

_LOG = logging.getLogger(__name__)
_PULSE_SECONDS = 2.0
_IDLE_SECONDS = 0.2


class Tuner(keras_tuner.Tuner):
    """A trial is a run that stops before its test, so the winner's only has to be finished."""

    def __init__(self, oracle: Oracle, trainer: Trainer, space: Space, folder: SweepFolder) -> None:
        super().__init__(oracle, directory=folder.work, project_name=folder.trials.name)
        self._trainer, self._space, self._folder = trainer, space, folder
        self._has_weights: list[str] = []
        self._idle = False

    def save(self) -> None:
        """The oracle saves itself."""

    def pre_create_trial(self) -> None:
        if self._idle:  # keras-tuner would ask again at once
            time.sleep(_IDLE_SECONDS)
        self._idle = True

    def _try_run_and_update_trial(self, trial: Trial) -> None:
        """Unlike keras-tuner's, it prints no traceback, and ends the search on a full disk."""
        self._idle = False
        try:
            with self._pulse(), release_graphs():
                logs = self.run_trial(trial)
        except OSError:
            raise
        except Exception as error:
            cause = str(error) if isinstance(error, InputError) else repr(error)
            trial.hyperparameters.values[CAUSE] = " ".join(cause.split())[:500]
            trial.status = TrialStatus.FAILED
        else:
            self.oracle.update_trial(trial.trial_id, logs)
            trial.status = TrialStatus.COMPLETED

    def run_trial(self, trial: Trial) -> dict[str, Any]:
        started, values = time.monotonic(), trial.hyperparameters.values
        spec = self._space.spec(values)
        changes = " ".join(f"{key}={value}" for key, value in self._space.changes(values).items())
        _LOG.info("Trial %s: %s %s", trial.trial_id, spec.name, changes)
        with RunWriter.open(
            self._folder.trial(trial.trial_id), self._trainer.config(spec), overwrite=True
        ) as run:
            logs = self._trainer.try_out(spec, run)
        kept = {name: logs[name] for name in (self.oracle.objective.name, "val_loss", "best_epoch")}
        return {**kept, "seconds": time.monotonic() - started}

    def on_trial_end(self, trial: Trial) -> None:
        self.oracle.end_trial(trial)
        leader = [best.trial_id for best in self.oracle.get_best_trials()]
        for name in {trial.trial_id, *self._has_weights} - {*leader}:
            self._folder.drop_weights(name)
        self._has_weights = leader

    @contextlib.contextmanager
    def _pulse(self) -> Iterator[None]:
        """Keeps asking the oracle for a trial, to which it answers with the one in hand."""
        done = threading.Event()

        def beat() -> None:
            while not done.wait(_PULSE_SECONDS):
                self.oracle.create_trial(self.tuner_id)

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join(_PULSE_SECONDS)
