"""Show the proof for a pair, or else the words that mattered to the model."""

import argparse
import dataclasses
import itertools
import json
from collections.abc import Iterator

from keras_entail.cli import flags, output
from keras_entail.data.pairs import Pair
from keras_entail.data.reader import read_pairs
from keras_entail.errors import InputError

_ROWS_AT_ONCE = 128


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_model(parser, precision=True)
    parser.add_argument("premise", metavar="PREMISE", nargs="?")
    parser.add_argument("hypothesis", metavar="HYPOTHESIS", nargs="?")
    parser.add_argument("--input", metavar="FILE", help="a file of pairs; - for standard input")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each pair")
    flags.add_reading(parser, labelled=False, parts="the premise's and hypothesis's columns")


def run(arguments: argparse.Namespace) -> None:
    pairs, model = _pairs(arguments), flags.load_model(arguments)
    while chunk := list(itertools.islice(pairs, _ROWS_AT_ONCE)):
        for found in model.explanations([p.premise for p in chunk], [p.hypothesis for p in chunk]):
            text = f"{found}\n" if arguments.input else found
            print(json.dumps(dataclasses.asdict(found)) if arguments.json else text, flush=True)


def _pairs(arguments: argparse.Namespace) -> Iterator[Pair]:
    given = [side for side in (arguments.premise, arguments.hypothesis) if side is not None]
    if len(given) != (0 if arguments.input else 2):
        raise InputError("give either a premise and a hypothesis, or --input FILE")
    if not arguments.input:
        return iter([Pair(*given)])
    named = flags.reading(arguments)
    return output.begun(
        read_pairs(arguments.input, labelled=False, columns=named.columns, encoding=named.encoding)
    )
