"""Print the binary tree of a sentence, or of each line of a file."""

import argparse
import itertools
import logging

from keras_entail.cli import flags
from keras_entail.errors import InputError
from keras_entail.files import TextFile
from keras_entail.prediction.parsing import load_parser

_LOG = logging.getLogger(__name__)
_UNUSABLE = "the sentence is empty or over 512 tokens"
_LINES_AT_ONCE = 4096


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sentence", nargs="?", metavar="SENTENCE")
    parser.add_argument("--input", metavar="FILE", help="one sentence a line; - for standard input")
    parser.add_argument("--parser", metavar="RUN", help="a run folder (default: the built-in one)")
    flags.add_encoding(parser)


def run(arguments: argparse.Namespace) -> None:
    if (arguments.input is None) == (arguments.sentence is None):
        raise InputError("give either a sentence, or --input FILE")
    if arguments.input is None:
        (tree,) = load_parser(arguments.parser)([arguments.sentence])
        if not tree:
            raise InputError(f"cannot parse: {_UNUSABLE}")
        print(tree)
        return
    file = TextFile.at(arguments.input, arguments.encoding)
    lines = file.lines()
    chunk = list(
        itertools.islice(lines, _LINES_AT_ONCE)
    )  # a bad file fails before the parser loads
    parse = load_parser(arguments.parser)
    while chunk:
        trees = parse(text for _, text in chunk)
        for (number, text), tree in zip(chunk, trees, strict=True):
            if text.strip() and not tree:
                _LOG.warning("%s:%d: left empty, as %s", file, number, _UNUSABLE)
        print("\n".join(trees), flush=True)
        chunk = list(itertools.islice(lines, _LINES_AT_ONCE))
