"""`python -m serving.check`"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from keras_entail.cli import runtime
from keras_entail.errors import InputError
from keras_entail.networks.onednn import use_onednn
from serving.layout import ExportError
from serving.ops import SERVERS


def main(argv: Sequence[str] | None = None) -> int:
    parser = runtime.Parser(
        "python -m serving.check",
        "Load any SavedModel as TF Serving does, replay its warm-up, and check its ops,\n"
        "its signatures, and that a row's answer does not depend on its batch.",
    )
    parser.add_argument("version", metavar="VERSION_DIR", help="the folder with saved_model.pb")
    parser.add_argument(
        "--server", choices=SERVERS, default=SERVERS[0], help="its version (default: %(default)s)"
    )
    return runtime.run(parser, _check, argv)


def _check(arguments: argparse.Namespace) -> None:
    version = Path(arguments.version)
    if not version.is_dir():
        raise InputError(f"{version}: no such folder")
    use_onednn()  # as our deployment files do

    from serving.verifying.verification import verify

    try:
        print(*verify(version.absolute(), arguments.server), sep="\n")
    except ExportError as error:
        raise ExportError(f"{version}: {error}") from error


if __name__ == "__main__":
    sys.exit(main())
