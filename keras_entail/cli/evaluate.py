"""Score a model on a file of labelled pairs or claims, or of probabilities."""

import argparse
import dataclasses
import json

from keras_entail.backbones.conversion import as_run
from keras_entail.cli import flags
from keras_entail.data.documents import scored_rows
from keras_entail.data.pairs import Pair
from keras_entail.errors import InputError
from keras_entail.evaluation import tables
from keras_entail.evaluation.scores import evaluate
from keras_entail.prediction.saving import run_of
from keras_entail.runs.folder import PROBABILITY_MODEL, read_model_config


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_model(parser, precision=True)
    add_input_flags(parser)


def add_input_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--input", metavar="FILE", required=True, help="- for standard input")
    parser.add_argument("--json", action="store_true", help="print one JSON object, not tables")
    parser.add_argument(
        "--ignore-parses", action="store_true", help="let a tree model parse every sentence itself"
    )
    parser.add_argument(
        "--documents",
        action="store_true",
        help="score the rows as check does (the default if they have a column document)",
    )
    flags.add_reading(parser)
    flags.add_labels(parser, "what the labels 0, 1, 2 ... mean, if the file's labels are numbers")


def run(arguments: argparse.Namespace) -> None:
    reading = flags.reading(arguments)
    if model_kind(arguments.model) == PROBABILITY_MODEL:
        scores = evaluate(
            flags.load_model(arguments),
            reading.file(arguments.input),
            columns=reading.columns,
            labels=reading.labels,
            label_map=reading.label_map,
        )
        shown = tables.probability_tables({"all": scores})
    else:
        rows = labelled_rows(arguments)
        scores = evaluate(flags.load_model(arguments), rows, labels=reading.labels)
        shown = [tables.summary_table({"all": scores}), *tables.detail_tables(scores)]
    print(json.dumps(scores) if arguments.json else "\n\n".join(map(str, shown)))


def model_kind(name: str) -> str | None:
    return read_model_config(as_run(run_of(name))).get("kind")


def labelled_rows(arguments: argparse.Namespace) -> list[Pair]:
    """Reads `--input` whole, so that a bad file fails before a model is loaded."""
    pairs = scored_rows(arguments.input, flags.reading(arguments), documents=arguments.documents)
    if not pairs:
        raise InputError(f"{arguments.input}: has a header and no rows")
    if arguments.ignore_parses:
        return [dataclasses.replace(p, premise_parse=None, hypothesis_parse=None) for p in pairs]
    return pairs
