"""Flags that several commands have."""

import argparse
from typing import Any


class _Names(argparse.Action):
    """Takes `a,b,c` as well as `a b c`. Among several words, a comma is part of a name."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None
    ) -> None:
        setattr(namespace, self.dest, values[0].split(",") if len(values) == 1 else values)


def add_columns(parser: Any) -> None:
    parser.add_argument(
        "--columns",
        nargs="+",
        action=_Names,
        metavar="NAME",
        help="the premise's, hypothesis's and label's columns, in that order or as PART=NAME; "
        "numbers from 1 for a file without a header",
    )


def add_labels(parser: Any, meaning: str) -> None:
    parser.add_argument("--labels", nargs="+", action=_Names, metavar="NAME", help=meaning)
