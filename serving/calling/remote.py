"""A model on a server, as a `BasePredictor`."""

import contextlib
import dataclasses
import logging
import math
import random
import re
import threading
import time
import urllib.parse
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from keras_entail.errors import InputError
from keras_entail.prediction.answers import Prediction, Probabilities
from keras_entail.prediction.base_predictor import BasePredictor
from serving.calling import transports
from serving.calling.pacing import REST_SECONDS, Pace, estimated_tokens
from serving.calling.transports import NotFound, PassingError, ServerError, TooMuch, TooSlow
from serving.layout import DEFAULT, EXPLAIN, Arrays

_LOG = logging.getLogger("serving.client")
_SCHEMES = ("http", "https", "grpc", "grpcs")
_NO_SUCH_SIGNATURE = re.compile(r"signature (name:|key) \S+ not found")  # over REST, and over gRPC
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 8.0  # seconds
_OUTPUTS = (
    ["classes", *(field.name for field in dataclasses.fields(Prediction))],
    [field.name for field in dataclasses.fields(Probabilities)],
)
TIMEOUT, RETRIES = REST_SECONDS, 3


class _RolloutError(ServerError):
    """The version that a call began with is no longer the one that answers."""


class _Call(threading.local):
    """Whether a thread's requests must go to one version; which that is; and its classes."""

    holds = False
    target: transports.Target | None = None
    classes: Any = None


class Client(BasePredictor[Any]):
    """A served model, with the `predict`, `explain`, `check` and `classify` of a loaded one.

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
        timeout: float = TIMEOUT,
        retries: int = RETRIES,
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
        self._target, self._call = target, _Call()
        self._pace = Pace(min(timeout, REST_SECONDS) if kind is transports.Rest else timeout)
        self._name = f"{model} at {target.url.netloc.rpartition('@')[2]}"

    def close(self) -> None:
        """Closes the connection. A `with` block does so too."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextlib.contextmanager
    def one_version(self) -> Iterator[None]:
        """Sends all requests of this thread, within the block, to the version that gets the first.

        Each call of `predict`, `explain`, `check` and `classify` does so by itself.
        """
        if self._call.holds:
            yield
            return
        self._call.holds = True
        try:
            yield
        finally:
            self._call.holds, self._call.target, self._call.classes = False, None, None

    def _as_one(self, job: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """If a rollout takes the version away, the job starts again on the new one."""
        arguments = tuple(list(a) if isinstance(a, Iterator) else a for a in arguments)
        if not self._call.holds:
            with contextlib.suppress(_RolloutError), self.one_version():
                return job(*arguments, **options)
        with self.one_version():
            return job(*arguments, **options)

    def predict(self, premise: Any, hypothesis: Any) -> Any:
        if isinstance(premise, str) and isinstance(hypothesis, str):  # one request
            return super().predict(premise, hypothesis)
        return self._as_one(super().predict, premise, hypothesis)

    def explanations(self, premises: Sequence[str], hypotheses: Sequence[str]) -> Any:
        return self._as_one(super().explanations, premises, hypotheses)

    def check(self, document: Any, claims: Any, question: Any = None) -> Any:
        return self._as_one(super().check, document, claims, question)

    def classify(self, texts: Any, labels: Any, **options: Any) -> Any:
        return self._as_one(super().classify, texts, labels, **options)

    def _outputs(self, premises: np.ndarray, hypotheses: np.ndarray) -> Arrays:
        outputs = self._ask(premises, hypotheses, self._target.signature)
        if not any(map(set(outputs).issuperset, _OUTPUTS)):
            raise ServerError(f"{self._name} is no keras_entail model: it gives {sorted(outputs)}")
        return outputs

    def _chains(self, premises: np.ndarray, hypotheses: np.ndarray) -> Mapping[str, np.ndarray]:
        """A model that has its own prover, perhaps with a lexicon, has this signature."""
        try:
            return self._ask(premises, hypotheses, EXPLAIN)
        except ServerError as error:
            if not _NO_SUCH_SIGNATURE.search(str(error)):
                raise
        return super()._chains(premises, hypotheses)

    def _ask(self, premises: np.ndarray, hypotheses: np.ndarray, signature: str) -> Arrays:
        tokens = estimated_tokens(premises, hypotheses)

        def in_requests() -> Arrays:
            parts, done = [], 0
            while done < len(tokens):
                outputs, rows = self._send(
                    premises[done:], hypotheses[done:], tokens[done:], signature
                )
                parts.append(
                    {k: column for k, column in outputs.items() if column.shape[:1] == (rows,)}
                )
                done += rows
            return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

        outputs: Arrays = in_requests() if len(tokens) == 1 else self._as_one(in_requests)
        return outputs

    def _send(
        self, premises: np.ndarray, hypotheses: np.ndarray, tokens: np.ndarray, signature: str
    ) -> tuple[Arrays, int]:
        """Asks about as many of the first rows as should be answered in time, and counts them."""
        tries, pause = 0, _FIRST_PAUSE
        while True:
            tries, rows, started = tries + 1, self._pace.rows(tokens), time.monotonic()
            try:
                inputs = {"premise": premises[:rows], "hypothesis": hypotheses[:rows]}
                outputs = self._to_one_version(inputs, signature)
            except _RolloutError:
                raise
            except ServerError as error:
                if isinstance(error, TooSlow):
                    self._pace.timed_out(tokens[:rows], time.monotonic() - started)
                elif isinstance(error, TooMuch):
                    self._pace.refused(tokens[:rows])
                if not isinstance(error, PassingError) or tries > self._retries:
                    count = f" ({tries} tries)" if tries > 1 else ""
                    raise ServerError(f"{self._name}: {error}{count}") from error
                _LOG.info("Trying again after: %s", error)
            else:
                self._pace.answered(tokens[:rows], time.monotonic() - started)
                return outputs, rows
            time.sleep(pause * random.SystemRandom().uniform(0.5, 1))
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _to_one_version(self, inputs: Arrays, signature: str) -> Arrays:
        call = self._call
        if call.holds and call.target is None and not isinstance(self._target.version, int):
            call.target = self._transport.pinned(self._target)
        target = call.target or self._target
        try:
            outputs, version = self._transport.send(
                inputs, dataclasses.replace(target, signature=signature)
            )
        except NotFound as error:
            if target.version == self._target.version:
                raise
            raise _RolloutError(f"{self._name}: version {target.version} was taken away") from error
        if call.holds and version is not None:
            call.target = dataclasses.replace(target, version=version)
        if call.holds and "classes" in outputs:  # for a server that does not tell its versions
            call.classes = call.classes or outputs["classes"][:1].tolist()
            if call.classes != outputs["classes"][:1].tolist():
                raise _RolloutError(
                    f"{self._name}: another version has answered, with other classes"
                )
        return outputs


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
