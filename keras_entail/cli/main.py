"""The `keras-entail` command."""

import argparse
from collections.abc import Sequence

import keras_entail
from keras_entail.cli import (
    check,
    classify,
    compare,
    embed,
    evaluate,
    explain,
    parse,
    predict,
    presets,
    runtime,
    serve,
)

# Each has `add_flags` and `run`. Its name is the command's, and its docstring the help.
_COMMANDS = (predict, check, classify, explain, embed, evaluate, compare, parse, serve, presets)


def main(argv: Sequence[str] | None = None) -> int:
    parser = runtime.Parser("keras-entail", "Use a trained entailment model.")
    parser.add_argument("--version", action="version", version=keras_entail.__version__)
    commands = parser.add_subparsers(
        required=True, metavar="COMMAND", parser_class=runtime.IntermixedParser
    )
    for module in _COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_flags(command)
        command.set_defaults(job=module.run)
    return runtime.run(parser, _dispatch, argv)


def _dispatch(arguments: argparse.Namespace) -> None:
    arguments.job(arguments)
