"""Serve predict, explain, check and classify over HTTP, with a page to try them."""

import argparse
import importlib.util
import ipaddress
import os
import pkgutil

from keras_entail.cli import flags
from keras_entail.errors import InputError

_KEY = "KERAS_ENTAIL_API_KEY"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "MODEL may also be an export's folder, or the URL of a model on TF Serving."
    flags.add_model(parser, precision=True)
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=int, default=8501, metavar="N", help="default: %(default)s")
    parser.add_argument(
        "--name", default="entail", help="in /v1/models/NAME (default: %(default)s)"
    )
    parser.add_argument(
        "--api-key",
        default=os.environ.get(_KEY),
        metavar="KEY",
        help=f"needed on any address but loopback; ${_KEY} keeps it out of the list of processes",
    )


def run(arguments: argparse.Namespace) -> None:
    if not all(map(importlib.util.find_spec, ("fastapi", "uvicorn", "prometheus_client"))):
        raise InputError("serve needs an extra: in the project's folder, pip install '.[serve]'")
    if not (arguments.api_key or is_loopback(arguments.host)):
        raise InputError(
            f"--host {arguments.host} is open to others, so it needs an API key; set {_KEY}"
        )
    if not 0 <= arguments.port < 2**16:
        raise InputError(f"--port must be from 0 to 65535, not {arguments.port}")
    # `serving` is built on this package, so it is imported by name.
    pkgutil.resolve_name("serving.app.server:serve")(arguments)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
