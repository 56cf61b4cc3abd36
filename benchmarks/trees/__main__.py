"""Times all implementations in turns, after checking that they agree."""

import argparse
import collections
import contextlib
import itertools
import os
import pickle
import random
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.trees.problem import CHILD_SUM, Problem
from keras_entail.evaluation.tables import Table
from keras_entail.trees import from_conllu
from keras_entail.trees.treebank import symbols

_CASES = ("rnn:50", "rntn:50", "rnn:300")
_OTHER = "other checkout"
# The same for every library: two threads, and the allocator settings of our commands.
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "2",
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "MALLOC_TOP_PAD_": str(64 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "DGLBACKEND": "pytorch",
    "TF_CPP_MIN_LOG_LEVEL": "3",
}


@contextlib.contextmanager
def _worker(python: str, library: str, *checkout: str) -> Iterator[Any]:
    command, pipe = [python, "-m", "benchmarks.trees.worker", library, *checkout], subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, env=_ENVIRONMENT | os.environ
    ) as process:
        orders, replies = process.stdin, process.stdout
        assert orders and replies

        def ask(order: Problem | str) -> Any:
            pickle.dump(order, orders)
            orders.flush()
            reply = pickle.load(replies)
            return {_OTHER: reply["ours"]} if checkout else reply

        yield ask
        pickle.dump("stop", orders)


def _milliseconds(workers: list[Any], problem: Problem, turns: int) -> dict[str, float]:
    results = {name: found for ask in workers for name, found in ask(problem).items()}
    for name, found in results.items():
        for theirs, ours in zip(found, results["ours"], strict=True):
            tolerance = 1e-3 * np.abs(ours).max()
            np.testing.assert_allclose(theirs, ours, rtol=0, atol=tolerance, err_msg=name)
    times: dict[str, list[float]] = collections.defaultdict(list)
    for _, ask in itertools.product(range(turns), workers):
        for name, seconds in ask("time").items():
            times[name] += seconds
    return {name: 1000 * statistics.median(seconds) for name, seconds in times.items()}


def _table(workers: list[Any], problems: list[Problem], turns: int) -> Table:
    rows, measured = [], [_milliseconds(workers, problem, turns) for problem in problems]
    peers = sorted({name for times in measured for name in times} - {"ours"})
    for problem, times in zip(problems, measured, strict=True):
        ratio = min(times[peer] for peer in peers if peer in times) / times["ours"]
        cells = [f"{times[name]:.2f}" if name in times else "" for name in (*peers, "ours")]
        name = f"{problem.cell} {problem.units}"
        rows.append([str(len(problem.trees)), name, *cells, f"{ratio:.2f}x"])
    return Table(["batch", "cell", *peers, "ours", "speed-up"], rows)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.trees", description=__doc__)
    parser.add_argument("parses", type=Path, help="a table whose last column is a binary parse")
    parser.add_argument("--conllu", type=Path, help="dependency trees, for the child-sum LSTM")
    parser.add_argument("--peers", default=sys.executable, help="a Python that has the peers")
    parser.add_argument("--against", metavar="CHECKOUT", help="time this in place of the peers")
    parser.add_argument("--cells", nargs="+", default=_CASES, metavar="CELL:UNITS")
    parser.add_argument("--batches", type=int, nargs="+", default=[256, 32, 1])
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--training-only", action="store_true", help="leave out inference")
    arguments = parser.parse_args()
    parses = [line.split("\t")[-1] for line in arguments.parses.read_text().splitlines()[1:]]
    drawn = random.Random(0).sample(parses, max(arguments.batches))
    trees = [[int(s == ")") for s in symbols(parse) if s != "("] for parse in drawn]
    cases = [(trees, cell, int(units)) for cell, units in (c.split(":") for c in arguments.cells)]
    if arguments.conllu:
        heads = [tree.heads for tree in from_conllu(arguments.conllu) if len(tree) > 1]
        cases.append((random.Random(0).sample(heads, len(trees)), CHILD_SUM, 150))

    others: list[tuple[str, ...]] = [(arguments.peers, "dynet"), (arguments.peers, "torch")]
    if arguments.against:
        others = [(sys.executable, "keras", arguments.against)]
    with contextlib.ExitStack() as stack:
        started = (_worker(*each) for each in [(sys.executable, "keras"), *others])
        workers = list(map(stack.enter_context, started))
        for backward in (True,) if arguments.training_only else (True, False):
            problems = [
                Problem(forest[:batch], cell, units, backward)
                for batch, (forest, cell, units) in itertools.product(arguments.batches, cases)
            ]
            print(f"\n{'Forward and backward' if backward else 'Forward'}, in milliseconds")
            print(_table(workers, problems, arguments.turns), flush=True)


if __name__ == "__main__":
    main()
