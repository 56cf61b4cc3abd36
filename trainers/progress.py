"""Progress on standard error; Keras's own bar writes to standard output."""

import logging
import time
from typing import Any

import keras
from tqdm import tqdm

_LOG = logging.getLogger(__name__)


class Progress(keras.callbacks.Callback):
    """Shows a bar on a terminal, and everywhere logs one line an epoch."""

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._name = f"Epoch {epoch + 1}/{self.params['epochs']}"
        self._start = time.monotonic()
        self._bar = tqdm(desc=self._name, total=self.params["steps"], leave=False, disable=None)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if not self._bar.disable:
            self._bar.set_postfix_str(f"loss {logs['loss']:.3f}", refresh=False)
            self._bar.update(batch + 1 - self._bar.n)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._bar.close()
        _LOG.info(
            "%s: loss %.4f, accuracy %.2f%%; dev loss %.4f, dev accuracy %.2f%% (%.0f s)",
            self._name,
            logs["loss"],
            100 * logs["accuracy"],
            logs["val_loss"],
            100 * logs["val_accuracy"],
            time.monotonic() - self._start,
        )
