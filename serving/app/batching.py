"""Concurrent requests as batches: a thread runs the model on whatever has come in meanwhile."""

import queue
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

import numpy as np

from keras_entail.pipelines.batching import like_sized
from keras_entail.prediction.base_predictor import BasePredictor
from serving.layout import Arrays

Run = Callable[[np.ndarray, np.ndarray], Mapping[str, np.ndarray]]

_ROWS_AT_ONCE = 1024  # no further request joins a batch of this many


class _Waiting(NamedTuple):
    premises: np.ndarray
    hypotheses: np.ndarray
    answer: Future[Arrays]


class Batcher:
    """`observe` is told the rows of each batch, and `as_one` keeps its parts on one version."""

    def __init__(
        self, run: Run, observe: Callable[[float], None], as_one: Callable[..., Any]
    ) -> None:
        self._run, self._observe, self._as_one = run, observe, as_one
        self._waiting: queue.SimpleQueue[_Waiting] = queue.SimpleQueue()
        threading.Thread(target=self._work, daemon=True).start()

    def submit(self, premises: np.ndarray, hypotheses: np.ndarray) -> Future[Arrays]:
        """Takes one or more rows."""
        self._waiting.put(waiting := _Waiting(premises, hypotheses, Future()))
        return waiting.answer

    def _work(self) -> None:
        while True:
            batch = [self._waiting.get()]
            while not self._waiting.empty() and sum(len(w.premises) for w in batch) < _ROWS_AT_ONCE:
                batch.append(self._waiting.get())
            if batch := [each for each in batch if each.answer.set_running_or_notify_cancel()]:
                self._answer(batch)

    def _answer(self, batch: Sequence[_Waiting]) -> None:
        premises, hypotheses = (np.concatenate([each[side] for each in batch]) for side in (0, 1))
        try:
            outputs = self._in_parts(premises, hypotheses)
        except Exception as error:
            if len(batch) == 1 or isinstance(error, OSError):
                for each in batch:
                    each.answer.set_exception(error)
            else:  # only the request at fault fails
                for each in batch:
                    self._answer([each])
            return
        end = 0
        for each in batch:
            rows = slice(end, end := end + len(each.premises))
            each.answer.set_result({name: column[rows] for name, column in outputs.items()})

    def _in_parts(self, premises: np.ndarray, hypotheses: np.ndarray) -> Arrays:
        self._observe(len(premises))
        parts = list(
            like_sized([len(p) + len(h) for p, h in zip(premises, hypotheses, strict=True)])
        )

        def run() -> list[Mapping[str, np.ndarray]]:
            return [self._run(premises[rows], hypotheses[rows]) for rows in parts]

        found = self._as_one(run) if len(parts) > 1 else run()
        order = np.argsort(np.concatenate(parts))
        return {name: np.concatenate([part[name] for part in found])[order] for name in found[0]}


class Batched(BasePredictor[Any]):
    """A judge for many threads. Proofs have a queue of their own, since the first is slow."""

    def __init__(self, backend: BasePredictor[Any], observe: Callable[[float], None]) -> None:
        self.pairs = Batcher(backend._outputs, observe, backend._as_one)
        self.chains = Batcher(backend._chains, lambda _: None, backend._as_one)

    def _outputs(self, premises: np.ndarray, hypotheses: np.ndarray) -> Arrays:
        return self.pairs.submit(premises, hypotheses).result()

    def _chains(self, premises: np.ndarray, hypotheses: np.ndarray) -> Arrays:
        return self.chains.submit(premises, hypotheses).result()
