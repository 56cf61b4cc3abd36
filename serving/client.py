"""`python -m serving.client`"""

import argparse
import functools
import sys
from collections.abc import Sequence
from types import ModuleType

from keras_entail.cli import check, classify, predict, runtime
from serving.calling.remote import RETRIES, TIMEOUT, Client
from serving.layout import ACCELERATED, DEFAULT

_JOBS = {"check": check, "classify": classify}


def main(argv: Sequence[str] | None = None) -> int:
    argv = list(sys.argv[1:] if argv is None else argv)
    name = argv.pop(0) if argv and argv[0] in _JOBS else ""  # no URL looks like one of those
    job = _JOBS.get(name, predict)
    parser = runtime.IntermixedParser(
        f"python -m serving.client {name}".strip(),
        job.__doc__
        if name
        else "Ask TF Serving about one pair, or each row of a file, and print JSON Lines.\n"
        f"With {' or '.join(_JOBS)} before the URL, do that job instead.",
    )
    parser.add_argument("url", metavar="URL", help="http://HOST:8501 or grpc://HOST:8500")
    parser.add_argument("model", metavar="MODEL", help="its name on the server")
    job.add_job_flags(parser)
    parser.add_argument("--model-version", metavar="N", help="a number or label (default: latest)")
    parser.add_argument(
        "--signature", choices=(DEFAULT, ACCELERATED), default=DEFAULT, help="default: %(default)s"
    )
    parser.add_argument(
        "--timeout", type=float, default=TIMEOUT, metavar="SECONDS", help="default: %(default)g"
    )
    parser.add_argument(
        "--retries", type=int, default=RETRIES, metavar="N", help="default: %(default)s"
    )
    return runtime.run(parser, functools.partial(_ask, job), argv)


def _ask(job: ModuleType, arguments: argparse.Namespace) -> None:
    rows = job.read(arguments)
    options = {name: getattr(arguments, name) for name in ("signature", "timeout", "retries")}
    with (
        Client(
            arguments.url, arguments.model, version=arguments.model_version, **options
        ) as client,
        client.one_version(),
    ):
        job.answer(rows, client, arguments)


if __name__ == "__main__":
    sys.exit(main())
