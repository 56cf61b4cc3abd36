"""Flags that several commands have."""

import argparse
import contextlib
import csv
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from keras_entail.data.reading import Reading
from keras_entail.prediction.predictor import PRECISIONS, Predictor, load
from keras_entail.runs.folder import is_run, read_config

_PARTS = "the premise's, hypothesis's and label's columns"
_MODEL = (
    "a run folder, a .keras file, a preset such as nli-small, hf://NAME or a checkpoint's folder"
)


def names_in(text: str) -> list[str]:
    """Splits at commas. A name that holds one is quoted, as in a CSV file."""
    return next(csv.reader([text.replace("\n", " ")], skipinitialspace=True)) or [""]


class _Names(argparse.Action):
    """Takes `a,b,c` as well as `a b c`. Among several words, a comma is part of a name."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None
    ) -> None:
        setattr(namespace, self.dest, names_in(values[0]) if len(values) == 1 else values)


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    """Returns the `type` of a flag that takes an `int` or a `float` above 0."""

    def read(text: str) -> float:
        with contextlib.suppress(ValueError):
            if 0 < kind(text) < math.inf:
                return kind(text)
        wanted = "a whole number of at least 1" if kind is int else "a number above 0"
        raise argparse.ArgumentTypeError(f"expected {wanted}, not {text!r}")

    return read


def add_model(parser: Any, *names: str, precision: bool = False) -> None:
    """Adds the model, or several under these `names`, and the flags that `load_model` reads."""
    for name in names or ["MODEL"]:
        parser.add_argument(name.lower(), metavar=name, help=_MODEL)
    if precision:
        parser.add_argument(
            "--precision",
            choices=PRECISIONS,
            help="the others are faster, and less exact (default: float32; int8 for check-base)",
        )
    parser.add_argument(
        "--logic", action="store_true", help="let a proof by natural logic overrule the model"
    )
    parser.add_argument("--lexicon", metavar="FILE", help="your own word relations, for --logic")
    parser.add_argument(
        "--truncate",
        action="store_true",
        help="cut a pair that is too long for a transformer, which is otherwise not valid",
    )


def load_model(arguments: argparse.Namespace, name: str | None = None) -> Predictor[Any]:
    given = {key: vars(arguments).get(key) for key in ("precision", "logic", "lexicon", "truncate")}
    return load(name or arguments.model, **{key: value for key, value in given.items() if value})


def add_output(parser: Any) -> None:
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="write the input's columns and the answers to this .jsonl, .csv, .tsv or .xlsx file",
    )


def _add_columns(parser: Any, parts: str) -> None:
    parser.add_argument(
        "--columns",
        nargs="+",
        action=_Names,
        metavar="NAME",
        help=f"{parts}, in that order or as PART=NAME; a.b for a nested field; "
        "numbers from 1 for a file without a header",
    )


def add_encoding(parser: Any) -> None:
    parser.add_argument(
        "--encoding", metavar="NAME", help="of text files, such as mac_roman (default: detected)"
    )


def add_reading(parser: Any, *, labelled: bool = True, parts: str = _PARTS) -> None:
    """Adds the flags that `reading` gathers."""
    _add_columns(parser, parts)
    add_encoding(parser)
    if labelled:
        parser.add_argument(
            "--label-map",
            action="append",
            metavar="OLD=NEW,...",
            help="rename labels as they are read, as in neutral=not_entailment",
        )


def reading(arguments: argparse.Namespace) -> Reading:
    given = vars(arguments)
    label_map = ",".join(given.get("label_map") or ()) or None
    own = Reading(given.get("columns"), given.get("encoding"), label_map, given.get("labels"))
    # To a trainer, --model is a kind of model, and to a client the name of a served one.
    run = (
        given.get("init")
        if {"out", "url"} & given.keys()
        else given.get("model") or given.get("run_a")
    )
    return own.with_defaults(read_config(run)) if run and is_run(Path(run)) else own


def add_labels(parser: Any, meaning: str) -> None:
    parser.add_argument("--labels", nargs="+", action=_Names, metavar="NAME", help=meaning)
