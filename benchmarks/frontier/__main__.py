"""`python -m benchmarks.frontier PAIRS VERSION_DIR...`: accuracy and speed, from raw strings."""

import argparse
import contextlib
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from tabulate import tabulate

from benchmarks.frontier import contest
from keras_entail.cli import runtime
from keras_entail.cli.quiet import quiet_tensorflow
from keras_entail.data.reader import read_pairs
from keras_entail.networks.onednn import use_onednn

_PEER = "cross-encoder/nli-MiniLM2-L6-H768"
_PEER_NAME = "the cross-encoder in ONNX Runtime, int8"


def main() -> int:
    parser = runtime.Parser("python -m benchmarks.frontier", __doc__)
    parser.add_argument("pairs", metavar="PAIRS", help="a file of labelled pairs")
    parser.add_argument("versions", nargs="+", type=Path, metavar="VERSION_DIR")
    parser.add_argument(
        "--peer",
        required=True,
        metavar="PYTHON",
        help="has torch, transformers, onnx and onnxruntime",
    )
    parser.add_argument("--torch", action="store_true", help="also run the peer in PyTorch")
    parser.add_argument("--plot", type=Path, metavar="FILE")
    use_onednn()
    quiet_tensorflow()
    _run(parser.parse_args())  # not by `runtime.run`, which tunes malloc as no server would
    return 0


def _run(arguments: argparse.Namespace) -> None:
    gold = [pair for pair in read_pairs(arguments.pairs) if pair.label]
    with contextlib.ExitStack() as stack:
        judges = {v.parent.name: contest.export(v, stack) for v in arguments.versions}
        judges[_PEER_NAME] = contest.peer(arguments.peer, "onnx-int8", _PEER, stack)
        if arguments.torch:
            judges["the cross-encoder in PyTorch"] = contest.peer(
                arguments.peer, "torch", _PEER, stack
            )
        answers = contest.race(judges, gold)
    points = {name: (len(gold) / a.seconds, a.accuracy(gold)) for name, a in answers.items()}
    rows = [[name, y, x, x / points[_PEER_NAME][0]] for name, (x, y) in points.items()]
    headers = ["model", "accuracy %", "pairs a second", "times the peer"]
    print(tabulate(rows, headers, "github", floatfmt=("", ".2f", ",.0f", ".2f")))
    if arguments.plot:
        plot(points, arguments.plot)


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
