"""Check claims against a document, and print each one's label and evidence as JSON Lines."""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from keras_entail.atomic import write_text
from keras_entail.cli import flags, output
from keras_entail.data.documents import read_claims
from keras_entail.data.passages import Document
from keras_entail.errors import InputError
from keras_entail.prediction.answers import Verdict
from keras_entail.prediction.base_predictor import BasePredictor
from keras_entail.prediction.checking import verdicts

Row = tuple[tuple[Document, str, str], dict[str, Any]]  # document, claim and question; their cells


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_model(parser, precision=True)
    add_job_flags(parser)


def add_job_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("claims", nargs="*", metavar="CLAIM", help="one sentence, or several")
    parser.add_argument("--document", metavar="FILE", help="text or Markdown; - for standard input")
    parser.add_argument(
        "--input",
        metavar="FILE",
        help="rows with the columns document and claim, or with --document just claim",
    )
    parser.add_argument("--question", default="", help="what the claims answer, unless a row says")
    flags.add_output(parser)
    parser.add_argument(
        "--report", type=Path, metavar="FILE", help="write a page that shows the evidence"
    )
    flags.add_reading(parser, labelled=False, parts="the document's and the claim's columns")


def run(arguments: argparse.Namespace) -> None:
    rows = read(arguments)
    answer(rows, flags.load_model(arguments), arguments)


def read(arguments: argparse.Namespace) -> Iterator[Row]:
    """Reads the first row at once, so that a bad file fails before a model is loaded."""
    if bool(arguments.claims) == (arguments.input is not None) or (
        arguments.claims and arguments.document is None
    ):
        raise InputError("give either --document FILE and claims, or --input FILE")
    if arguments.input == arguments.document == "-":
        raise InputError("only one of --document and --input can be standard input")
    sources = arguments.input, arguments.document
    output.check_output(arguments.output, *sources)
    output.check_destination("--report", arguments.report, *sources, arguments.output)
    reading, document = flags.reading(arguments), None
    if arguments.document is not None:
        file = reading.file(arguments.document)
        if not (document := file.text()).strip():
            raise InputError(f"{file}: is empty")
    if document is not None and arguments.claims:
        return (((document, claim, ""), {"claim": claim}) for claim in arguments.claims)
    return output.begun(read_claims(arguments.input, reading, document))


def answer(rows: Iterator[Row], model: BasePredictor[Any], arguments: argparse.Namespace) -> None:
    checked: list[tuple[Document, str, Verdict]] = []
    documents: dict[Document, Document] = {}  # each once, however many rows repeat it

    def answered() -> Iterator[output.Answered]:
        kept, asked = itertools.tee(rows)
        own = (
            verdicts.Row(text, claim, question or arguments.question)
            for (text, claim, question), _ in asked
        )
        found = verdicts.verdicts(model, own)
        for ((document, claim, _), record), verdict in zip(kept, found, strict=True):
            if arguments.report:
                checked.append((documents.setdefault(document, document), claim, verdict))
            yield record, verdict

    output.deliver(answered(), arguments.output)
    if arguments.report:
        from keras_entail.evaluation.claims_report import render_claims

        write_text(arguments.report, render_claims(checked, model.classes()))
