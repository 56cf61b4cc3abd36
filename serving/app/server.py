"""From the command's flags to a server that listens."""

import argparse
import logging
import signal
import socket
import sys

import uvicorn

from keras_entail.errors import InputError
from serving.app.backends import open_backend, warm_up
from serving.app.routes import make_app

_LOG = logging.getLogger(__name__)


def serve(arguments: argparse.Namespace) -> None:
    """Takes the port first, so that a mistake shows at once, and listens once the model is warm."""
    try:
        family = socket.getaddrinfo(arguments.host, arguments.port)[0][0]
        listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((arguments.host, arguments.port))
    except OSError as error:
        raise InputError(f"cannot listen on {arguments.host}:{arguments.port}: {error}") from error
    with listener:
        warm_up(backend := open_backend(arguments))
        app = make_app(backend, arguments.name, arguments.api_key or None)
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False))
        listener.listen()
        host = f"[{arguments.host}]" if family == socket.AF_INET6 else arguments.host
        _LOG.info("Serving %s at http://%s:%d/", arguments.name, host, listener.getsockname()[1])
        # uvicorn finishes what is in flight, and then raises the signal again.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        server.run([listener])
