"""`python -m benchmarks.frontier PAIRS VERSION_DIR...`: accuracy and speed, from raw strings."""

import argparse
import contextlib
import json
import random
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from tabulate import tabulate

from keras_entail.cli import runtime
from keras_entail.cli.quiet import quiet_tensorflow
from keras_entail.data.reader import read_pairs

Judge = Callable[[list[tuple[str, str]]], list[str]]

_REQUEST = 256
_PEER, _PEER_NAME = "cross-encoder/nli-MiniLM2-L6-H768", "the cross-encoder in PyTorch"


def main() -> int:
    parser = runtime.Parser("python -m benchmarks.frontier", __doc__)
    parser.add_argument("pairs", metavar="PAIRS", help="a file of labelled pairs")
    parser.add_argument("versions", nargs="+", type=Path, metavar="VERSION_DIR")
    parser.add_argument(
        "--peer", required=True, metavar="PYTHON", help="has torch and transformers"
    )
    parser.add_argument("--plot", type=Path, metavar="FILE")
    quiet_tensorflow()
    _run(parser.parse_args())  # not by `runtime.run`, which tunes malloc as no server would
    return 0


def _run(arguments: argparse.Namespace) -> None:
    gold = [pair for pair in read_pairs(arguments.pairs) if pair.label]
    with contextlib.ExitStack() as stack:
        judges = {version.parent.name: _export(version, stack) for version in arguments.versions}
        judges[_PEER_NAME] = _peer(arguments.peer, stack)
        seconds, right = dict.fromkeys(judges, 0.0), dict.fromkeys(judges, 0)
        for judge in judges.values():
            judge([(pair.premise, pair.hypothesis) for pair in gold[:_REQUEST]])
        # They take turns at each request, so that all meet the same state of the machine. The
        # order changes, since a model's threads and caches can slow the one after it.
        turns = random.Random(0)
        for pairs in (gold[start : start + _REQUEST] for start in range(0, len(gold), _REQUEST)):
            for name, judge in turns.sample(list(judges.items()), len(judges)):
                started = time.perf_counter()
                labels = judge([(pair.premise, pair.hypothesis) for pair in pairs])
                seconds[name] += time.perf_counter() - started
                right[name] += sum(p.label == label for p, label in zip(pairs, labels, strict=True))
    points = {name: (len(gold) / seconds[name], 100 * right[name] / len(gold)) for name in judges}
    rows = [[name, y, x, x / points[_PEER_NAME][0]] for name, (x, y) in points.items()]
    headers = ["model", "accuracy %", "pairs a second", "times the peer"]
    print(tabulate(rows, headers, "github", floatfmt=("", ".2f", ",.0f", ".1f")))
    if arguments.plot:
        plot(points, arguments.plot)


def _export(version: Path, stack: contextlib.ExitStack) -> Judge:
    from serving.session import Session

    session = stack.enter_context(Session(version))

    def judge(pairs: list[tuple[str, str]]) -> list[str]:
        premises, hypotheses = zip(*pairs, strict=True)
        labels = session.run({"premise": premises, "hypothesis": hypotheses})["label"]
        return [label.decode() for label in labels]

    return judge


def _peer(python: str, stack: contextlib.ExitStack) -> Judge:
    command = [python, str(Path(__file__).with_name("peer.py")), _PEER]
    process = stack.enter_context(
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    )

    def judge(pairs: list[tuple[str, str]]) -> list[str]:
        assert process.stdout
        print(json.dumps(pairs), file=process.stdin, flush=True)
        return list(json.loads(process.stdout.readline()))

    return judge


def plot(points: Mapping[str, Sequence[float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    for (name, (x, y)), marker in zip(points.items(), "osD^vP*X<>ph" * len(points), strict=False):
        axes.scatter(x, y, s=70, marker=marker, label=name)
    axes.set(xscale="log", xlabel="pairs a second, from raw strings", ylabel="test accuracy %")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.grid(alpha=0.3, which="both")
    axes.legend(loc="lower left")
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    sys.exit(main())
