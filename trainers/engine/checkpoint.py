"""The callback that keeps the best epoch, stops early, and lets a killed run go on."""

import json
import logging
import math
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np

from keras_entail.atomic import replacing
from keras_entail.errors import InputError
from keras_entail.internals import sublayers
from keras_entail.models.settings import TrainingSettings

_LOG = logging.getLogger(__name__)


class Checkpoint(keras.callbacks.Callback):
    """Writes all that training depends on to one file after each epoch.

    Keras's `BackupAndRestore` keeps neither the best epoch nor the dropout
    seeds, and `EarlyStopping` forgets its count, so with those a resumed run
    would end differently from one that was never stopped.

    Attributes:
        history: The logs of each finished epoch.
    """

    def __init__(
        self,
        path: Path,
        model: keras.Model,
        settings: TrainingSettings,
        *,
        keeps_last: bool = False,
    ) -> None:
        super().__init__()
        self._keeps_last = keeps_last
        self._path = path
        self._settings = settings
        # Frozen word vectors are most of a model, and are the same whenever it is rebuilt.
        frozen = {id(w) for layer in sublayers(model) if not layer.trainable for w in layer.weights}
        self._weights = [w for w in model.weights if id(w) not in frozen]
        self._state = [v for v in model.variables if id(v) not in frozen]
        self._state += model.optimizer.variables
        self._best: list[np.ndarray] = []
        self.history: list[dict[str, float]] = []

    @property
    def best_epoch(self) -> int:
        """The epoch, from 1, with the best dev accuracy or KL, and then loss; 0 if none."""
        if self._keeps_last:
            return len(self.history)
        ranks = [
            (logs["val_accuracy"] if "val_accuracy" in logs else -logs["val_kl"], -logs["val_loss"])
            for logs in self.history
        ]
        if self._settings.best_by_loss:
            ranks = [(loss, accuracy) for accuracy, loss in ranks]
        return ranks.index(max(ranks)) + 1 if ranks else 0

    @property
    def out_of_patience(self) -> bool:
        return len(self.history) - self.best_epoch >= self._settings.patience

    def resume(self) -> None:
        """Goes back to the end of the last finished epoch, if there is one."""
        if not self._path.exists():
            return
        try:
            with np.load(self._path) as saved:
                history = json.loads(saved["history"].item())
                best = [saved[f"best_{i}"] for i in range(len(self._weights))]
                state = [saved[f"state_{i}"] for i in range(len(self._state))]
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{self._path}: is damaged ({error}); delete it to start anew"
            ) from error
        if any(value.shape != tuple(v.shape) for value, v in zip(state, self._state, strict=True)):
            _LOG.warning("%s: was written for weights of other shapes; starting anew", self._path)
            return
        self.history, self._best = history, best
        _assign(self._state, state)

    def restore_best(self) -> None:
        if self._best:
            _assign(self._weights, self._best)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if not all(map(math.isfinite, logs.values())):
            raise InputError(f"the loss is not finite in epoch {epoch + 1}; lower --learning-rate")
        self.history.append({name: float(value) for name, value in logs.items()})
        if self.best_epoch == len(self.history):
            self._best = [weight.numpy() for weight in self._weights]
        arrays = {f"state_{i}": variable.numpy() for i, variable in enumerate(self._state)}
        arrays |= {f"best_{i}": weight for i, weight in enumerate(self._best)}
        with replacing(self._path) as temporary, temporary.open("wb") as file:
            np.savez(file, history=json.dumps(self.history), **arrays)
        if self.out_of_patience:
            self.model.stop_training = True


def _assign(variables: Sequence[keras.Variable], values: Sequence[np.ndarray]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
