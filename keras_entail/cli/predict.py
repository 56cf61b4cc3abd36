"""Judge one pair, or each row of a file, and print JSON Lines."""

import argparse
import dataclasses
import itertools
import json
from collections.abc import Iterator

from keras_entail.cli import flags
from keras_entail.data.pairs import Pair
from keras_entail.data.reader import read_pairs
from keras_entail.errors import InputError
from keras_entail.predictor import load

_ROWS_AT_ONCE = 4096


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a run folder")
    parser.add_argument("premise", nargs="?", metavar="PREMISE")
    parser.add_argument("hypothesis", nargs="?", metavar="HYPOTHESIS")
    parser.add_argument("--input", metavar="FILE", help="a file of pairs, or - for standard input")
    flags.add_columns(parser)


def run(arguments: argparse.Namespace) -> None:
    pairs = _pairs(arguments)
    chunk = list(itertools.islice(pairs, _ROWS_AT_ONCE))  # a bad file fails before the model loads
    model = load(arguments.model)
    while chunk:
        answers = model.predict(*model.preprocessor.texts(chunk))
        print("\n".join(json.dumps(dataclasses.asdict(answer)) for answer in answers), flush=True)
        chunk = list(itertools.islice(pairs, _ROWS_AT_ONCE))


def _pairs(arguments: argparse.Namespace) -> Iterator[Pair]:
    if arguments.input is not None and arguments.premise is None:
        return read_pairs(arguments.input, columns=arguments.columns, labelled=False)
    if arguments.input is None and arguments.hypothesis is not None:
        return iter([Pair(arguments.premise, arguments.hypothesis)])
    raise InputError("give either a premise and a hypothesis, or --input FILE")
