"""The routes of the four jobs, and the app that holds all routes."""

import asyncio
import dataclasses
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import prometheus_client as prometheus
from fastapi import APIRouter, Body, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException

import keras_entail
from keras_entail.errors import InputError
from keras_entail.prediction.answers import (
    Labelling,
    Prediction,
    Probabilities,
    Verdict,
    answers_in,
)
from keras_entail.prediction.base_predictor import BasePredictor, encoded_strings
from keras_entail.prediction.checking.verdicts import Row, verdicts
from keras_entail.prediction.explanations import Explanation
from serving.app import protocol, schemas
from serving.app.batching import Batched
from serving.app.guards import Guard, Metrics, refusal
from serving.calling.transports import ServerError

_PAGE = Path(__file__).with_name("page.html")
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
    "connect-src 'self'; img-src data:; frame-ancestors 'none'"
)
_REFUSALS: Any = {
    status: {"model": schemas.Error} for status in (400, 401, 403, 404, 413, 422, 429)
}


def make_app(
    backend: BasePredictor[Any], name: str = "entail", api_key: str | None = None
) -> FastAPI:
    """Returns the app. Without a key, it answers only requests that are addressed to loopback."""
    metrics = Metrics()
    judge, page = Batched(backend, metrics.batches.observe), _PAGE.read_text("utf-8")
    app = FastAPI(title="keras-entail", version=keras_entail.__version__, redoc_url=None)
    app.add_middleware(Guard, api_key=api_key, metrics=metrics)
    for router in (_jobs(judge), protocol.router(judge, name)):
        app.include_router(router, responses=_REFUSALS)
    for kind in (RequestValidationError, HTTPException, InputError, ServerError):
        app.add_exception_handler(kind, _as_refusal)

    @app.get("/", include_in_schema=False)
    async def index() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": _POLICY})

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Asks the model itself."""
        await asyncio.wrap_future(judge.pairs.submit(*[encoded_strings(["."], "premise")] * 2))
        return {"status": "ok", "model": name}

    @app.get("/metrics", response_class=Response)
    @app.get("/monitoring/prometheus/metrics", include_in_schema=False)
    async def measured() -> Response:
        return Response(
            prometheus.generate_latest(metrics.registry), media_type=prometheus.CONTENT_TYPE_LATEST
        )

    return app


def _jobs(judge: Batched) -> APIRouter:
    router = APIRouter()

    def job(path: str, answer: Any) -> Callable[..., Any]:
        return router.post(path, response_model=answer | list[answer])

    def body(kind: Any, most: int = schemas.MOST_JOBS) -> Any:
        return Annotated[schemas.one_or_many(kind, schemas.listed(kind, most)), Body()]

    pairs, few_pairs = body(schemas.PairRequest, schemas.MOST_PAIRS), body(schemas.PairRequest)
    claims, texts = body(schemas.CheckRequest), body(schemas.ClassifyRequest)

    @job("/predict", Prediction | Probabilities)
    async def predict(given: pairs) -> Response:  # type: ignore[valid-type]
        """Says whether the premise entails the hypothesis."""
        if not _rows(given):
            return JSONResponse([])
        sides = (encoded_strings(side, "sentence") for side in _sides(given))
        outputs = await asyncio.wrap_future(judge.pairs.submit(*sides))
        return _reply(given, list(map(vars, answers_in(outputs))))

    @job("/explain", Explanation)
    def explain(given: few_pairs) -> Response:  # type: ignore[valid-type]
        """Gives the proof by natural logic, or else the words that mattered."""
        return _reply(given, list(map(dataclasses.asdict, judge.explanations(*_sides(given)))))

    @job("/check", Verdict)
    def check(given: claims) -> Response:  # type: ignore[valid-type]
        """Says whether a document supports a claim, and by which passages."""
        rows = [
            Row(
                r.document if isinstance(r.document, str) else tuple(r.document),
                r.claim,
                r.question or "",
            )
            for r in _rows(given)
        ]
        return _reply(given, list(map(dataclasses.asdict, verdicts(judge, rows, progress=False))))

    @job("/classify", Prediction | Labelling)
    def classify(given: texts) -> Response:  # type: ignore[valid-type]
        """Sorts a text under labels of your own."""
        found = (
            judge.classify(r.text, r.labels, template=r.template, multi_label=r.multi_label)
            for r in _rows(given)
        )
        return _reply(given, list(map(dataclasses.asdict, found)))

    return router


def _rows(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


def _sides(given: Any) -> tuple[list[str], list[str]]:
    return [row.premise for row in _rows(given)], [row.hypothesis for row in _rows(given)]


def _reply(given: Any, answers: Sequence[Any]) -> Response:
    return protocol.json_response(answers if isinstance(given, list) else answers[0])


def _as_refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, **(error.headers or {}))
    if isinstance(error, RequestValidationError):
        return refusal(422, "; ".join(map(_worded, error.errors()[:5])))
    if isinstance(error, ServerError):
        return refusal(502, f"the server behind this one failed: {error}")
    return refusal(
        422, re.sub(r"--(\w+)-?", lambda flag: flag[1] + "_" * flag[0].endswith("-"), str(error))
    )


def _worded(error: Any) -> str:
    place = [str(part) for part in error["loc"][1:] if part not in (schemas.ONE, schemas.MANY)]
    field = "body" if error["type"] == "json_invalid" else ".".join(place) or "body"
    return f"{field:.100}: {error['msg']}"
