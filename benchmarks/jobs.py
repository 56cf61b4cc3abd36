"""`python -m benchmarks.jobs MODEL...`: how well, and how fast, models classify."""

import argparse
import random
import sys
import time
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from tabulate import tabulate

import keras_entail
from keras_entail.cli import flags, runtime
from keras_entail.data.documents import read_texts
from keras_entail.data.reading import AS_USUAL
from keras_entail.evaluation import tables
from keras_entail.evaluation.intervals import share_interval
from keras_entail.prediction.classifying.labellings import TEMPLATE
from keras_entail.prediction.predictor import PRECISIONS

Row = TypeVar("Row")

_USUAL_TEMPLATE = "This example is {}."  # the default of Hugging Face's zero-shot pipeline


def main() -> int:
    parser = runtime.Parser("python -m benchmarks.jobs", __doc__)
    parser.add_argument("models", nargs="+", metavar="MODEL")
    files: dict[str, Any] = {"nargs": "+", "default": [], "metavar": "FILE"}
    parser.add_argument("--texts", **files, help="rows of text and label")
    parser.add_argument("--template", default=TEMPLATE, help="for one more way of classifying")
    parser.add_argument("--describe", nargs="+", default=[], metavar="LABEL=TEXT", help="likewise")
    parser.add_argument("--precision", choices=PRECISIONS, default=PRECISIONS[0])
    parser.add_argument(
        "--rows", type=flags.positive(int), metavar="N", help="a random sample of each file"
    )
    return runtime.run(parser, _run, None)


def _run(arguments: argparse.Namespace) -> None:
    for name in arguments.models:
        model = keras_entail.load(name, precision=arguments.precision)
        model.predict("The first call traces the model.", "It is not timed.")
        for file in arguments.texts:
            _show(f"{name} on {file}", _classify(model, file, arguments))


def _show(title: str, rows: Sequence[dict[str, Any]]) -> None:
    print(f"{title}\n\n{tabulate(rows, 'keys', 'github', disable_numparse=True)}\n", flush=True)


def _sample(rows: list[Row], count: int | None) -> list[Row]:
    chosen = random.Random(0).sample(range(len(rows)), min(count or len(rows), len(rows)))
    return [rows[number] for number in sorted(chosen)]


def _classify(model: Any, file: str, arguments: argparse.Namespace) -> list[dict[str, Any]]:
    """The gold labels give the set of names, and are otherwise used only for the score."""
    everything = [(text, row["label"]) for text, row in read_texts(file, AS_USUAL)]
    names = sorted({label for _, label in everything})
    texts, gold = zip(*_sample(everything, arguments.rows), strict=True)

    def usual() -> list[str]:
        hypotheses = [_USUAL_TEMPLATE.format(name) for name in names]
        answers = model.predict(np.repeat(texts, len(names)).tolist(), hypotheses * len(texts))
        # The logits of entailment, up to the mean of each pair's logits, which no output keeps.
        logs = np.log(np.maximum([[*each.probabilities.values()] for each in answers], 1e-30))
        logits = logs[:, model.labels.index("entailment")] - logs.mean(1)
        return [names[best] for best in logits.reshape(len(texts), -1).argmax(1)]

    methods = {
        "the usual method": usual,
        "classify": lambda: [answer.label for answer in model.classify(texts, names)],
    }
    if arguments.describe or arguments.template != TEMPLATE:
        described = dict.fromkeys(names) | dict(item.split("=", 1) for item in arguments.describe)
        title = " ".join(["classify with", repr(arguments.template), *arguments.describe])
        methods[title] = lambda: [
            each.label for each in model.classify(texts, described, template=arguments.template)
        ]
    rows = []
    for method, labelled in methods.items():
        started = time.perf_counter()
        right = sum(a == b for a, b in zip(labelled(), gold, strict=True))
        rows.append(
            {
                "method": method,
                "texts": len(texts),
                "accuracy %": tables.percent(right / len(texts)),
                "95% interval": tables.interval(share_interval(right, len(texts))),
                "seconds a text": f"{(time.perf_counter() - started) / len(texts):.3f}",
            }
        )
    return rows


if __name__ == "__main__":
    sys.exit(main())
