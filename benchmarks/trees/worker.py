"""Runs one library in a process of its own, taking pickled orders from the benchmark."""

import importlib
import os
import pickle
import sys
import time

import numpy as np

from benchmarks.trees.problem import Problem, Step

_SECONDS_A_TURN = 0.1
_PAUSE = 0.05  # seconds, in which the last library's threads stop spinning


def _time(step: Step) -> list[float]:
    time.sleep(_PAUSE)
    times: list[float] = []
    while sum(times) < _SECONDS_A_TURN:
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return times


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # libraries print banners
    sys.path[:0] = sys.argv[2:]  # another checkout of keras_entail
    library = importlib.import_module(f"benchmarks.trees.with_{sys.argv[1]}")
    steps: dict[str, Step] = {}
    while (order := pickle.load(sys.stdin.buffer)) != "stop":
        if isinstance(order, Problem):
            steps = library.steps(order)
            reply = {n: [np.asarray(x).tolist() for x in step()[:2]] for n, step in steps.items()}
        else:
            reply = {name: _time(step) for name, step in steps.items()}
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    main()
