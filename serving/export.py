"""`python -m serving.export`"""

import argparse
import sys
from collections.abc import Sequence

from keras_entail.cli import classify, flags, runtime
from keras_entail.prediction.predictor import PRECISIONS
from serving.layout import DEFAULT_MAX_TOKENS
from serving.writing.exporter import export_model


def main(argv: Sequence[str] | None = None) -> int:
    parser = runtime.Parser(
        "python -m serving.export",
        "Publish a model for TF Serving, and print the version's folder.",
    )
    flags.add_model(parser)
    parser.add_argument("--to", metavar="DIR", required=True, help="gets DIR/<next version>/")
    parser.add_argument(
        "--max-tokens",
        type=int,
        default=DEFAULT_MAX_TOKENS,
        metavar="N",
        help="the longest sentence that the core for accelerators takes (default: %(default)s)",
    )
    parser.add_argument(
        "--precision",
        choices=PRECISIONS,
        default=PRECISIONS[0],
        help="of a transformer's or attention's products; the others are faster on recent CPUs, "
        "and have no core (default: %(default)s)",
    )
    parser.add_argument(
        "--sample",
        metavar="FILE",
        help="pairs on which to compare that precision with float32 (default: generated ones)",
    )
    classify.add_label_flags(parser.add_argument_group("a signature classify"), required=False)
    return runtime.run(parser, _export, argv)


def _export(arguments: argparse.Namespace) -> None:
    names = (
        "max_tokens",
        "precision",
        "sample",
        "logic",
        "lexicon",
        "truncate",
        "template",
        "multi_label",
    )
    options = {name: getattr(arguments, name) for name in names}
    if arguments.labels is not None:
        options |= {
            "labels": classify.flagged_labels(arguments),
            "bias": classify.flagged_bias(arguments),
        }
    print(export_model(arguments.model, arguments.to, **options))


if __name__ == "__main__":
    sys.exit(main())
