"""What is refused before a request is read: no key, another site, too large, or too many."""

import base64
import contextlib
import secrets
import time
import urllib.parse
from typing import Any

import prometheus_client as prometheus
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keras_entail.cli.serve import is_loopback

MOST_BYTES = 4 * 2**20
MOST_WAITING = 128  # requests that have been taken and are not answered yet
_OPEN = ("/", "/health", "/docs", "/openapi.json")  # they hold no answers


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        own: dict[str, Any] = {"namespace": "keras_entail", "registry": registry}
        self.requests = prometheus.Counter("requests", "Requests", ["route", "status"], **own)
        self.seconds = prometheus.Histogram("request_seconds", "Time to answer", ["route"], **own)
        self.waiting = prometheus.Gauge("waiting_requests", "Requests in hand", **own)
        sizes = [2**power for power in range(12)]
        self.batches = prometheus.Histogram("batch_rows", "Pairs in a batch", buckets=sizes, **own)


def refusal(status: int, message: str, **headers: str) -> JSONResponse:
    """Every error has TF Serving's form."""
    text = message.encode(errors="replace").decode()
    return JSONResponse(
        {"error": text}, status, {k.replace("_", "-"): v for k, v in headers.items()}
    )


class Guard:
    def __init__(self, app: ASGIApp, api_key: str | None, metrics: Metrics) -> None:
        self._app, self._key, self._metrics, self._waiting = app, api_key, metrics, 0
        metrics.waiting.set_function(lambda: self._waiting)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.perf_counter()

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")
                self._metrics.requests.labels(route, message["status"]).inc()
                self._metrics.seconds.labels(route).observe(time.perf_counter() - started)
            await send(message)

        if refused := self._refused(scope):
            return await refused(scope, receive, counted)
        if scope["method"] != "POST":
            return await self._app(scope, receive, counted)
        body = bytearray()
        while len(body) <= MOST_BYTES:
            body += (message := await receive()).get("body", b"")
            if not message.get("more_body"):
                break
        # A client that is slow to send its body holds no place in the queue.
        if refused := self._crowded(len(body)):
            return await refused(scope, receive, counted)
        parts: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replayed() -> Message:
            return parts.pop() if parts else await receive()

        # As TF Serving does, it takes JSON whatever the request calls it. `curl -d` says "form".
        kept = [header for header in scope["headers"] if header[0] != b"content-type"]
        scope["headers"] = [*kept, (b"content-type", b"application/json")]
        self._waiting += 1
        try:
            return await self._app(scope, replayed, counted)
        finally:
            self._waiting -= 1

    def _refused(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if self._key is None:
            # A page of another site must not reach a server that trusts whoever is on the machine.
            names = [f"//{headers.get('host', 'localhost')}", headers.get("origin", "//localhost")]
            with contextlib.suppress(ValueError):
                if all(is_loopback(urllib.parse.urlsplit(name).hostname or "") for name in names):
                    names = []
            if names:
                return refusal(403, "Host, Origin: without an API key, only loopback is answered")
        elif scope["path"] not in _OPEN and not secrets.compare_digest(
            _key_in(headers), self._key.encode()
        ):
            return refusal(
                401, "Authorization: expected Bearer and the API key", WWW_Authenticate="Bearer"
            )
        length = headers.get("content-length", "0")
        return (
            self._crowded(int(length)) if scope["method"] == "POST" and length.isdecimal() else None
        )

    def _crowded(self, size: int) -> JSONResponse | None:
        if size > MOST_BYTES:
            return refusal(413, f"body: is over the limit of {MOST_BYTES} bytes")
        if self._waiting >= MOST_WAITING:
            return refusal(429, f"queue: {MOST_WAITING} requests are waiting", Retry_After="1")
        return None


def _key_in(headers: Headers) -> bytes:
    """A URL's password serves too, for a client that takes no more than a URL."""
    scheme, _, given = headers.get("authorization", "").partition(" ")
    with contextlib.suppress(ValueError):
        if scheme.lower() == "basic":
            return base64.b64decode(given).partition(b":")[2]
    return (given if scheme.lower() == "bearer" else headers.get("x-api-key", "")).encode("latin-1")
