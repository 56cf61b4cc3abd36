"""TF Serving's REST protocol, in rows and in columns, for clients that speak it."""

import asyncio
import base64
import json
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body, HTTPException, Request, Response

from serving.app.batching import Batched
from serving.app.schemas import MOST_PAIRS
from serving.layout import DEFAULT, EXPLAIN

_SIDES = ("premise", "hypothesis")
_VERSION = "1"
_EXAMPLE = {"instances": [{"premise": "A dog runs.", "hypothesis": "An animal moves."}]}


def json_response(content: Any) -> Response:
    return Response(json.dumps(content, default=bytes.decode), media_type="application/json")


def router(judge: Batched, served: str) -> APIRouter:
    routes = APIRouter(prefix="/v1/models", tags=["TF Serving"])

    def require(name: str, request: Request) -> None:
        version = request.path_params.get("version", _VERSION)
        if (name, version) != (served, _VERSION):
            raise HTTPException(404, f"name: this server has version {_VERSION} of {served}")

    @routes.post("/{name}:predict")
    @routes.post("/{name}/versions/{version}:predict", include_in_schema=False)
    async def predict(
        name: str, request: Request, body: Annotated[dict[str, Any], Body(examples=[_EXAMPLE])]
    ) -> Response:
        """Takes `instances`, a list of rows, or `inputs`, an object of columns."""
        require(name, request)
        signature = body.get("signature_name") or DEFAULT
        if signature not in (DEFAULT, EXPLAIN):
            raise HTTPException(400, f"signature_name: expected {DEFAULT} or {EXPLAIN}")
        queue = judge.pairs if signature == DEFAULT else judge.chains
        outputs = await asyncio.wrap_future(queue.submit(*_columns(body)))
        columns = {name: _plain(column) for name, column in outputs.items()}
        if "inputs" in body:
            return json_response({"outputs": columns})
        rows = zip(*columns.values(), strict=True)
        return json_response(
            {"predictions": [dict(zip(columns, row, strict=True)) for row in rows]}
        )

    @routes.get("/{name}")
    @routes.get("/{name}/versions/{version}", include_in_schema=False)
    async def status(name: str, request: Request) -> dict[str, Any]:
        require(name, request)
        state = {"state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
        return {"model_version_status": [{"version": _VERSION, **state}]}

    return routes


def _columns(body: dict[str, Any]) -> list[np.ndarray]:
    if ("instances" in body) == ("inputs" in body):
        raise HTTPException(400, "body: expected either instances or inputs")
    field = "inputs" if "inputs" in body else "instances"
    given = [body[field]] if field == "inputs" else body[field]
    if not isinstance(given, list) or not all(isinstance(each, dict) for each in given):
        raise HTTPException(400, f"{field}: expected objects with {' and '.join(_SIDES)}")
    for each in given:
        if odd := each.keys() ^ set(_SIDES):
            raise HTTPException(
                400, f"{field}.{min(odd):.100}: expected just {' and '.join(_SIDES)}"
            )
    columns = [
        given[0][side] if field == "inputs" else [row[side] for row in given] for side in _SIDES
    ]
    for side, column in zip(_SIDES, columns, strict=True):
        if not isinstance(column, list) or len(column) != len(columns[0]) or not column:
            raise HTTPException(400, f"{field}.{side}: expected one or more rows, as many of each")
        if len(column) > MOST_PAIRS:
            raise HTTPException(413, f"{field}: is over the limit of {MOST_PAIRS} rows")
    return [
        np.array([_string(value, f"{field}.{side}") for value in column], object)
        for side, column in zip(_SIDES, columns, strict=True)
    ]


def _string(value: Any, field: str) -> bytes:
    try:
        if isinstance(value, str):
            return value.encode(errors="replace")
        return base64.b64decode(value["b64"], validate=True)
    except (TypeError, KeyError, ValueError) as error:
        raise HTTPException(400, f"{field}: expected a string, not {value!r:.40}") from error


def _plain(column: np.ndarray) -> Any:
    """A float32 gets its shortest digits."""
    return (column.astype(str).astype(float) if column.dtype == np.float32 else column).tolist()
