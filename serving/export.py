"""`python -m serving.export`"""

import argparse
import sys
from collections.abc import Sequence

from keras_entail.cli import flags, runtime
from serving.exporter import export_model
from serving.layout import DEFAULT_MAX_TOKENS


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
    return runtime.run(parser, _export, argv)


def _export(arguments: argparse.Namespace) -> None:
    print(export_model(arguments.model, arguments.to, max_tokens=arguments.max_tokens))


if __name__ == "__main__":
    sys.exit(main())
