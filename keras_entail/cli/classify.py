"""Sort texts under labels of your own, with no training, and print JSON Lines."""

import argparse
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from keras_entail.cli import flags, output
from keras_entail.data.documents import read_texts
from keras_entail.errors import InputError
from keras_entail.prediction.base_predictor import BasePredictor
from keras_entail.prediction.classifying.labellings import (
    NEUTRAL,
    TEMPLATE,
    label_hypotheses,
    labellings,
)


class Job(NamedTuple):
    rows: Iterator[tuple[str, dict[str, Any]]]
    hypotheses: dict[str, list[str]]
    bias: str | list[str] | None


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_model(parser, precision=True)
    add_job_flags(parser)


def add_job_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT")
    add_label_flags(parser, required=True)
    parser.add_argument("--input", metavar="FILE", help="rows with a column text; - for a pipe")
    flags.add_output(parser)
    flags.add_reading(parser, labelled=False, parts="the text's column")


def add_label_flags(parser: Any, *, required: bool) -> None:
    parser.add_argument(
        "--labels",
        required=required,
        metavar="A,B,C",
        help='the labels to choose from; write "A, or B" for one with a comma',
    )
    parser.add_argument(
        "--describe",
        action="append",
        default=[],
        metavar="LABEL=TEXT",
        help="words for the template in place of a label's name, or a whole sentence in place of "
        "the template; may be repeated",
    )
    parser.add_argument(
        "--template", default=TEMPLATE, help="the hypothesis for a label (default: %(default)r)"
    )
    parser.add_argument(
        "--multi-label", action="store_true", help="let a text have any number of the labels"
    )
    parser.add_argument(
        "--bias",
        default=NEUTRAL,
        metavar="neutral|none|FILE",
        help="measure how the model favours each label on built-in texts (the default), "
        "not at all, or on the texts in a file",
    )


def run(arguments: argparse.Namespace) -> None:
    job = read(arguments)
    answer(job, flags.load_model(arguments), arguments)


def read(arguments: argparse.Namespace) -> Job:
    """Checks the flags and the first row, so that a mistake shows before a model is loaded."""
    if bool(arguments.texts) == (arguments.input is not None):
        raise InputError("give either texts, or --input FILE")
    if arguments.input == arguments.bias == "-":
        raise InputError("only one of --bias and --input can be standard input")
    output.check_output(arguments.output, arguments.input, arguments.bias)
    labels, bias, reading = (
        flagged_labels(arguments),
        flagged_bias(arguments),
        flags.reading(arguments),
    )
    sentences = label_hypotheses(labels, arguments.template, multi_label=arguments.multi_label)
    if arguments.texts:
        return Job(((text, {"text": text}) for text in arguments.texts), sentences, bias)
    return Job(output.begun(read_texts(arguments.input, reading)), sentences, bias)


def flagged_labels(arguments: argparse.Namespace) -> dict[str, str | None]:
    """Returns each name with its description, if it has one."""
    names = [name.strip() for name in flags.names_in(arguments.labels)]
    label_hypotheses(names, arguments.template, multi_label=arguments.multi_label)  # for its errors
    labels: dict[str, str | None] = dict.fromkeys(names)
    for item in arguments.describe:
        name, equals, description = map(str.strip, item.partition("="))
        if not (equals and name in names):
            raise InputError(f"--describe takes LABEL=TEXT with one of --labels, not {item!r:.60}")
        labels[name] = description
    return labels


def flagged_bias(arguments: argparse.Namespace) -> str | list[str] | None:
    if arguments.bias in (NEUTRAL, "none"):
        return NEUTRAL if arguments.bias == NEUTRAL else None
    return [text for text, _ in read_texts(arguments.bias, flags.reading(arguments))]


def answer(job: Job, model: BasePredictor[Any], arguments: argparse.Namespace) -> None:
    kept, asked = itertools.tee(job.rows)
    texts = (text for text, _ in asked)
    found = labellings(model, texts, job.hypotheses, job.bias, multi_label=arguments.multi_label)
    output.deliver(zip((record for _, record in kept), found, strict=True), arguments.output)
