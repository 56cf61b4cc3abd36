"""A client of TF Serving, and `python -m serving.client`."""

import argparse
import dataclasses
import functools
import logging
import math
import random
import sys
import time
import urllib.parse
from collections.abc import Sequence
from types import ModuleType
from typing import Any, Self

import numpy as np

from keras_entail.cli import check, classify, predict, runtime
from keras_entail.errors import InputError
from keras_entail.prediction.answers import Prediction, Probabilities
from keras_entail.prediction.judge import Judge
from serving.calling import transports
from serving.calling.pacing import REST_SECONDS, Pace, estimated_tokens
from serving.calling.transports import PassingError, ServerError, TooSlow
from serving.layout import ACCELERATED, DEFAULT, Arrays

__all__ = ["Client", "ServerError"]

_LOG = logging.getLogger("serving.client")
_SCHEMES = ("http", "https", "grpc", "grpcs")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 8.0  # seconds
_OUTPUTS = (
    ["classes", *(field.name for field in dataclasses.fields(Prediction))],
    [field.name for field in dataclasses.fields(Probabilities)],
)
_TIMEOUT, _RETRIES = REST_SECONDS, 3
_JOBS = {"check": check, "classify": classify}


class Client(Judge[Any]):
    """A served model, with the `predict`, `check` and `classify` of a loaded one.

    Long lists are sent in requests of at most 256 rows, and answered in their order. A request
    has as many tokens as the server has lately answered in a quarter of the time allowed.
    `predict` raises `ServerError` if the server refuses, or once the retries are spent.

    Args:
        url: Such as `http://127.0.0.1:8501` or `grpc://127.0.0.1:8500`; `https` and `grpcs` too.
        model: The model's name on the server.
        version: A version's number or label; by default the latest that is served.
        signature: `accelerated` for a model that was converted for a TPU.
        timeout: Seconds to wait for each request. Over REST, the server has a limit of its own,
            `--rest_api_timeout_in_ms`, which is also 30 seconds unless it is raised.
        retries: How often to repeat a request that timed out or found the server away or busy.
    """

    def __init__(
        self,
        url: str,
        model: str,
        *,
        version: int | str | None = None,
        signature: str = DEFAULT,
        timeout: float = _TIMEOUT,
        retries: int = _RETRIES,
    ) -> None:
        if not 0 < timeout < math.inf or retries < 0:
            raise InputError(
                f"timeout must be above 0 and retries at least 0, not {timeout} and {retries}"
            )
        if isinstance(version, str) and version.isdecimal():
            version = int(version)
        target = transports.Target(_split(url), model, version, signature, timeout)
        kind = transports.Rest if target.url.scheme.startswith("http") else transports.Grpc
        self._transport, self._retries = kind(target), retries
        self._pace = Pace(min(timeout, REST_SECONDS) if kind is transports.Rest else timeout)
        self._name = f"{model} at {target.url.netloc.rpartition('@')[2]}"

    def close(self) -> None:
        """Closes the connection. A `with` block does so too."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _outputs(self, premises: np.ndarray, hypotheses: np.ndarray) -> Arrays:
        tokens, parts, done = estimated_tokens(premises, hypotheses), [], 0
        while done < len(tokens):
            outputs, rows = self._send(premises[done:], hypotheses[done:], tokens[done:])
            whole = {
                name: column for name, column in outputs.items() if column.shape[:1] == (rows,)
            }
            if not any(map(set(whole).issuperset, _OUTPUTS)):
                gives = sorted(outputs)
                raise ServerError(f"{self._name} is no keras_entail model: it gives {gives}")
            parts.append(whole)
            done += rows
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _send(
        self, premises: np.ndarray, hypotheses: np.ndarray, tokens: np.ndarray
    ) -> tuple[Arrays, int]:
        """Asks about as many of the first rows as should be answered in time, and counts them."""
        tries, pause = 0, _FIRST_PAUSE
        while True:
            tries, rows, started = tries + 1, self._pace.rows(tokens), time.monotonic()
            try:
                inputs = {"premise": premises[:rows], "hypothesis": hypotheses[:rows]}
                outputs = self._transport.send(inputs)
            except ServerError as error:
                if isinstance(error, TooSlow):
                    self._pace.timed_out(tokens[:rows], time.monotonic() - started)
                if not isinstance(error, PassingError) or tries > self._retries:
                    count = f" ({tries} tries)" if tries > 1 else ""
                    raise ServerError(f"{self._name}: {error}{count}") from error
                _LOG.info("Trying again after: %s", error)
            else:
                self._pace.answered(tokens[:rows], time.monotonic() - started)
                return outputs, rows
            time.sleep(pause * random.SystemRandom().uniform(0.5, 1))
            pause = min(2 * pause, _LONGEST_PAUSE)


def _split(url: str) -> urllib.parse.SplitResult:
    try:
        parts = urllib.parse.urlsplit(url)
        if parts.scheme in _SCHEMES and parts.hostname and parts.port != 0 and "/v1/" not in url:
            return parts
    except ValueError:
        pass
    raise InputError(
        f"expected a server such as http://127.0.0.1:8501 or grpc://127.0.0.1:8500, not {url!r}"
    )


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
        "--timeout", type=float, default=_TIMEOUT, metavar="SECONDS", help="default: %(default)g"
    )
    parser.add_argument(
        "--retries", type=int, default=_RETRIES, metavar="N", help="default: %(default)s"
    )
    return runtime.run(parser, functools.partial(_ask, job), argv)


def _ask(job: ModuleType, arguments: argparse.Namespace) -> None:
    rows = job.read(arguments)
    options = {name: getattr(arguments, name) for name in ("signature", "timeout", "retries")}
    with Client(
        arguments.url, arguments.model, version=arguments.model_version, **options
    ) as client:
        job.answer(rows, client, arguments)


if __name__ == "__main__":
    sys.exit(main())
