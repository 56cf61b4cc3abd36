"""`python -m benchmarks.scale TRAIN DEV`: an epoch of 100,000 pairs against one of a million."""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tabulate import tabulate

from keras_entail.cli import runtime
from keras_entail.data.pairs import Pair
from keras_entail.data.reader import read_pairs

_TIMED_STEPS = 300


def main() -> int:
    parser = runtime.Parser("python -m benchmarks.scale", __doc__)
    parser.add_argument("train", metavar="TRAIN", help="its rows are repeated")
    parser.add_argument("dev", metavar="DEV")
    parser.add_argument("--vectors", default="auto")
    parser.add_argument("--rows", nargs="*", type=int, default=[100_000, 1_000_000], metavar="N")
    return runtime.run(parser, _run, None)


def _run(arguments: argparse.Namespace) -> None:
    pairs = [pair for pair in read_pairs(arguments.train) if pair.label]
    with tempfile.TemporaryDirectory() as folder:
        rows = [_epoch(pairs, size, Path(folder), arguments) for size in arguments.rows]
        print(tabulate(rows, "keys", "github", intfmt=","), flush=True)
        print(_pipeline(pairs, Path(folder)))


def _epoch(
    pairs: Sequence[Pair], size: int, folder: Path, arguments: argparse.Namespace
) -> dict[str, Any]:
    """Times the whole command, from its start to its finished run folder."""
    file = folder / "train.jsonl"
    with file.open("w") as lines:
        for pair in itertools.islice(itertools.cycle(pairs), size):
            row = {"premise": pair.premise, "hypothesis": pair.hypothesis, "label": pair.label}
            print(json.dumps(row), file=lines)
    command = [sys.executable, "-m", "trainers.snli", "--epochs", "1", "--train", str(file)]
    command += ["--dev", arguments.dev, "--vectors", arguments.vectors]
    started = time.monotonic()
    process = subprocess.Popen(
        [*command, "--out", folder / "run", "--overwrite"], stdout=sys.stderr
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"training on {size:,} pairs failed")
    seconds = round(time.monotonic() - started)
    return {"pairs": size, "seconds": seconds, "peak MB": usage.ru_maxrss * 1024 // 10**6}


def _pipeline(pairs: Sequence[Pair], folder: Path) -> str:
    """Compares the pipeline alone with `fit` on batches that are in memory already."""
    import keras_entail
    from keras_entail.assembly.encoding import encode
    from keras_entail.models.registry import MODELS
    from keras_entail.pipelines.feeds import Feed

    model, size = keras_entail.load(folder / "run"), MODELS["attention"].training.batch_size
    started = time.perf_counter()
    (examples,) = encode(model.preprocessor, [pairs], model.labels)
    encoding = time.perf_counter() - started
    feed = Feed.of([examples], examples, size, seed=0)
    started = time.perf_counter()
    for _ in feed.train(range(1)):
        pass
    batching = time.perf_counter() - started

    batches = feed.train(range(1)).take(_TIMED_STEPS).cache()
    model.network.compile("adam", "sparse_categorical_crossentropy")
    for _ in range(2):  # the first pass traces, and fills the cache
        started = time.perf_counter()
        model.network.fit(batches, shuffle=False, verbose=0)
    consumed = sum(len(targets) for _, targets, _ in batches) / (time.perf_counter() - started)
    first, later = len(pairs) / (encoding + batching), len(pairs) / batching
    return (
        f"attention consumes {consumed:,.0f} pairs a second. From strings, the pipeline gives "
        f"{first:,.0f} ({first / consumed:.1f} times that), and in later epochs {later:,.0f} "
        f"({later / consumed:.1f} times)."
    )


if __name__ == "__main__":
    sys.exit(main())
