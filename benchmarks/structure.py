"""What true trees are worth to `tree-attention`, on sets where structure should decide.

Each set trains it on parses and on right-branching trees, and trains `attention --overlap`, from
word vectors alone and with the settings of `trainers.sick`. Finished runs are not repeated.

`--halves` trains on a random half of a file, and tests on the other, less any pair that the first
has in either order. `--by-length` trains on the training pairs with no sentence of over 9 words,
and tests on the test pairs that have a sentence of at least 13.
"""

import argparse
import random
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import trainers
from keras_entail.cli import runtime
from keras_entail.data import Pair, read_pairs
from keras_entail.evaluation.tables import Table, percent
from keras_entail.models.registry import MODELS
from keras_entail.runs import folder
from trainers.jobs.tasks import SICK

_SHORT, _LONG = 9, 13
_CONTESTANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "parses": ("tree-attention", {}),
    "right-branching": ("tree-attention", {"right_branching": True}),
    "attention": ("attention", {}),
}


def _words(pair: Pair) -> int:
    return max(len(pair.premise.split()), len(pair.hypothesis.split()))


def _sets(arguments: argparse.Namespace) -> Iterator[tuple[str, list[Pair], list[Pair]]]:
    for train, test in arguments.files:
        yield Path(test).name, list(read_pairs(train)), list(read_pairs(test))
    for file in arguments.halves:
        pairs = list(read_pairs(file))
        random.Random(0).shuffle(pairs)
        first, second = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
        seen = {frozenset((pair.premise, pair.hypothesis)) for pair in first}
        new = [pair for pair in second if {pair.premise, pair.hypothesis} not in seen]
        yield f"half of {Path(file).name}", first, new
    for train, test in arguments.by_length:
        short = [pair for pair in read_pairs(train) if _words(pair) <= _SHORT]
        long = [pair for pair in read_pairs(test) if _words(pair) >= _LONG]
        yield f"long pairs of {Path(test).name}", short, long


def _run(arguments: argparse.Namespace) -> None:
    from trainers.engine.memory import release_graphs

    rows = []
    for name, train, test in _sets(arguments):
        for contestant, (model, settings) in _CONTESTANTS.items():
            scores = []
            for seed in range(arguments.seeds):
                out = arguments.out / name / f"{contestant}_{seed}"
                options: dict[str, Any] = {"model": model, "overlap": True}
                options["settings"] = SICK.settings(MODELS[model]) | settings
                if not folder.is_run(out):
                    with release_graphs():
                        trainers.train(
                            train,
                            None,
                            test,
                            out=out,
                            vectors=arguments.vectors,
                            seed=seed,
                            **options,
                        )
                scores.append(folder.read_json(out / folder.METRICS)["test"]["accuracy"])
            each, mean = ", ".join(map(percent, scores)), percent(statistics.mean(scores))
            rows.append([name, len(train), len(test), contestant, each, mean])
    print(Table(["set", "training rows", "test rows", "model", "each seed %", "mean"], rows))


if __name__ == "__main__":
    parser = runtime.Parser("python -m benchmarks.structure", __doc__)
    two: dict[str, Any] = {"nargs": 2, "action": "append", "metavar": ("TRAIN", "TEST")}
    parser.add_argument("--files", **two, default=[])
    parser.add_argument("--by-length", **two, default=[])
    parser.add_argument("--halves", nargs="+", metavar="FILE", default=[])
    parser.add_argument("--vectors", default="auto")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("runs/structure"))
    raise SystemExit(runtime.run(parser, _run, None))
