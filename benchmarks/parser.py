"""The parser's speed from raw strings to bracket text, and its bracket F1, on files of pairs."""

import argparse
import statistics
import time

from keras_entail import load_parser
from keras_entail.cli import runtime
from keras_entail.data import read_pairs
from keras_entail.evaluation.tables import bracket_table
from keras_entail.parsers.loading import read_parser


def _run(arguments: argparse.Namespace) -> None:
    from keras_entail.evaluation.brackets import bracket_scores, gold_trees

    parse, parser, scores = load_parser(arguments.parser), read_parser(arguments.parser), {}
    for file in arguments.files:
        pairs = list(read_pairs(file, labelled=False))
        sentences = list(
            dict.fromkeys(s for pair in pairs for s in (pair.premise, pair.hypothesis))
        )
        parse(sentences[:100])
        rates = []
        for _ in range(3):
            start = time.perf_counter()
            parse(sentences)
            rates.append(len(sentences) / (time.perf_counter() - start))
        print(f"{file}: {statistics.median(rates):,.0f} sentences a second")
        if trees := gold_trees(pairs):
            scores[file] = bracket_scores(parser, trees)
    if scores:
        print(bracket_table(scores))


if __name__ == "__main__":
    flags = runtime.Parser("python -m benchmarks.parser", __doc__)
    flags.add_argument("files", nargs="+", metavar="FILE")
    flags.add_argument("--parser", metavar="RUN", help="default: the built-in one")
    raise SystemExit(runtime.run(flags, _run, None))
