"""Judge one pair, or each row of a file, and print JSON Lines."""

import argparse
import dataclasses
import json
from collections.abc import Iterator
from typing import Any

from keras_entail.cli import flags, output
from keras_entail.data.pairs import Pair
from keras_entail.data.reader import read_pairs, read_records
from keras_entail.errors import InputError
from keras_entail.prediction.base_predictor import BasePredictor
from keras_entail.prediction.predictor import Predictor

_ROWS_AT_ONCE = 4096
_CHARACTERS_AT_ONCE = 2**24

Chunk = list[tuple[Pair, dict[str, Any]]]


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_model(parser, precision=True)
    add_job_flags(parser)


def add_job_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("premise", nargs="?", metavar="PREMISE")
    parser.add_argument("hypothesis", nargs="?", metavar="HYPOTHESIS")
    parser.add_argument("--input", metavar="FILE", help="a file of pairs, or - for standard input")
    flags.add_output(parser)
    flags.add_reading(parser, labelled=False)


def run(arguments: argparse.Namespace) -> None:
    chunks = read(arguments)
    answer(chunks, flags.load_model(arguments), arguments)


def read(arguments: argparse.Namespace) -> Iterator[Chunk]:
    """Reads the first chunk at once, so that a bad file fails before a model is loaded."""
    output.check_output(arguments.output, arguments.input)
    return output.begun(_chunks(_rows(arguments)))


def answer(
    chunks: Iterator[Chunk], model: BasePredictor[Any], arguments: argparse.Namespace
) -> None:
    """Prints the answers a chunk at a time, or writes them to `--output` beside their rows."""

    def answers(chunk: Chunk) -> list[Any]:
        pairs = [pair for pair, _ in chunk]
        if isinstance(model, Predictor):  # a tree model takes the file's own parses
            return model.predict(*model.preprocessor.texts(pairs))
        return model.predict([p.premise for p in pairs], [p.hypothesis for p in pairs])

    answered = (zip(chunk, answers(chunk), strict=True) for chunk in chunks)
    if path := arguments.output:
        output.write_output(path, ((row[1], each) for rows in answered for row, each in rows))
        return
    for rows in answered:
        print("\n".join(json.dumps(dataclasses.asdict(each)) for _, each in rows), flush=True)


def _chunks(rows: Iterator[tuple[Pair, dict[str, Any]]]) -> Iterator[Chunk]:
    chunk: Chunk = []
    size = 0
    for pair, record in rows:
        chunk.append((pair, record))
        size += len(pair.premise) + len(pair.hypothesis) + len(str(record))
        if len(chunk) == _ROWS_AT_ONCE or size > _CHARACTERS_AT_ONCE:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _rows(arguments: argparse.Namespace) -> Iterator[tuple[Pair, dict[str, Any]]]:
    if arguments.input is not None and arguments.premise is None:
        if arguments.output:
            return read_records(arguments.input, flags.reading(arguments))
        pairs = read_pairs(
            arguments.input,
            columns=flags.reading(arguments).columns,
            labelled=False,
            encoding=arguments.encoding,
        )
        return ((pair, {}) for pair in pairs)
    if arguments.input is None and arguments.hypothesis is not None:
        given = {"premise": arguments.premise, "hypothesis": arguments.hypothesis}
        return iter([(Pair(arguments.premise, arguments.hypothesis), given)])
    raise InputError("give either a premise and a hypothesis, or --input FILE")
