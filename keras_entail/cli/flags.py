"""Flags that several commands have."""

import argparse
import contextlib
import math
from collections.abc import Callable
from typing import Any


class _Names(argparse.Action):
    """Takes `a,b,c` as well as `a b c`. Among several words, a comma is part of a name."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None
    ) -> None:
        setattr(namespace, self.dest, values[0].split(",") if len(values) == 1 else values)


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    """Returns the `type` of a flag that takes an `int` or a `float` above 0."""

    def read(text: str) -> float:
        with contextlib.suppress(ValueError):
            if 0 < kind(text) < math.inf:
                return kind(text)
        wanted = "a whole number of at least 1" if kind is int else "a number above 0"
        raise argparse.ArgumentTypeError(f"expected {wanted}, not {text!r}")

    return read


def add_model(parser: Any) -> None:
    parser.add_argument("model", metavar="MODEL", help="a run folder, or the preset snli-small")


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
