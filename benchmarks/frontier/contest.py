"""Exports and peers as judges of pairs, and a fair race between them."""

import contextlib
import dataclasses
import json
import os
import random
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from keras_entail.data.pairs import Pair
from keras_entail.downloads import cache_folder

REQUEST = 256
THREADS = int(os.environ.get("TF_NUM_INTRAOP_THREADS") or len(os.sched_getaffinity(0)))

_TURN = 16  # rows, at least
_PAUSE = 0.05  # seconds, in which the last judge's threads stop spinning


@dataclasses.dataclass
class Answers:
    seconds: float = 0.0
    labels: list[str] = dataclasses.field(default_factory=list)
    outputs: list[list[float]] = dataclasses.field(default_factory=list)

    def accuracy(self, pairs: Sequence[Pair]) -> float:
        right = [pair.label == label for pair, label in zip(pairs, self.labels, strict=True)]
        return 100 * float(np.mean(right))

    def difference(self, other: "Answers") -> float:
        return float(np.abs(np.subtract(self.outputs, other.outputs)).max())


Judge = Callable[[Sequence[Pair]], Answers]


def export(version: Path, stack: contextlib.ExitStack) -> Judge:
    """Returns a judge that runs an export in a graph session, from raw strings."""
    from serving.verifying.session import Session

    session = stack.enter_context(Session(version))

    def judge(pairs: Sequence[Pair]) -> Answers:
        started = time.perf_counter()
        sides = {side: [getattr(p, side) for p in pairs] for side in ("premise", "hypothesis")}
        found = session.run(sides)
        labels = [label.decode() for label in found["label"]]
        return Answers(time.perf_counter() - started, labels, found["probabilities"].tolist())

    return judge


def peer(python: str, runtime: str, name: str, stack: contextlib.ExitStack) -> Judge:
    """Returns a judge in another process, which times itself and has as many threads as ours."""
    script, cache = Path(__file__).with_name("peer.py"), cache_folder() / "peers"
    command = [python, str(script), runtime, name, str(cache), str(THREADS)]
    process = stack.enter_context(
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    )

    def judge(pairs: Sequence[Pair]) -> Answers:
        assert process.stdout
        print(
            json.dumps([(p.premise, p.hypothesis) for p in pairs]), file=process.stdin, flush=True
        )
        return Answers(**json.loads(process.stdout.readline()))

    return judge


def race(
    judges: Mapping[str, Judge], pairs: Sequence[Pair], rows: int = REQUEST
) -> dict[str, Answers]:
    """Returns each judge's answers to all `pairs`, in requests of `rows`, after one to warm up.

    They take turns, so that all meet the same state of the machine. The order changes, since a
    model's threads and caches can slow the one after it.
    """
    for judge in judges.values():
        judge(pairs[: min(rows, _TURN)])
    totals, order, turn = {name: Answers() for name in judges}, random.Random(0), max(rows, _TURN)
    for part in (pairs[start : start + turn] for start in range(0, len(pairs), turn)):
        for name in order.sample(list(judges), len(judges)):
            time.sleep(_PAUSE)
            for start in range(0, len(part), rows):
                found = judges[name](part[start : start + rows])
                totals[name].seconds += found.seconds
                totals[name].labels += found.labels
                totals[name].outputs += found.outputs
    return totals
