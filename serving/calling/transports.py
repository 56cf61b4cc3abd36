"""One request to TF Serving, by REST or by gRPC. REST needs no TensorFlow."""

import dataclasses
import json
import urllib.parse
from typing import Any

import numpy as np
import requests

from serving.layout import Arrays


class ServerError(OSError):
    """The server refused a request, or could not be reached. The message has its own words."""


class PassingError(ServerError):
    """One that may be gone at the next try."""


class TooSlow(PassingError):
    """The client or the server stopped waiting for the model. Fewer rows may be in time."""


@dataclasses.dataclass(frozen=True)
class Target:
    url: urllib.parse.SplitResult
    model: str
    version: int | str | None
    signature: str
    timeout: float


class Rest:
    def __init__(self, target: Target) -> None:
        path = ["v1", "models", target.model]
        if target.version is not None:
            path += [
                "labels" if isinstance(target.version, str) else "versions",
                str(target.version),
            ]
        quoted = (urllib.parse.quote(part, safe="") for part in path)
        self._url = f"{target.url.geturl().rstrip('/')}/{'/'.join(quoted)}:predict"
        self._target, self._session = target, requests.Session()

    def send(self, inputs: Arrays) -> Arrays:
        columns = {name: [text.decode() for text in column] for name, column in inputs.items()}
        try:
            body = {"signature_name": self._target.signature, "inputs": columns}
            response = self._session.post(self._url, json=body, timeout=self._target.timeout)
        except requests.ReadTimeout as error:
            raise TooSlow(f"no answer within {self._target.timeout:g} s") from error
        except requests.RequestException as error:
            raise PassingError(f"no answer: {_first_cause(error)}") from error
        try:
            content = json.loads(response.content)
            if response.ok:
                return {name: _array(column) for name, column in content["outputs"].items()}
            message = content["error"]
        except (ValueError, KeyError, TypeError, AttributeError):
            message = f"not the answer of an entailment model: {response.text:.200}"
        if response.status_code == 504:
            raise TooSlow(
                f"HTTP 504: {message} (whatever the client's timeout, the server ends a REST "
                "request after its --rest_api_timeout_in_ms)"
            )
        kind = PassingError if response.status_code in (408, 429, 502, 503) else ServerError
        raise kind(f"HTTP {response.status_code}: {message}")

    def close(self) -> None:
        self._session.close()


def _first_cause(error: BaseException) -> BaseException:
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return error


def _array(column: list[Any]) -> np.ndarray:
    """Returns a JSON column as the model gave it. The server writes a float32's shortest digits."""
    array = np.array(column)
    if array.dtype.kind == "U":
        return np.char.encode(array).astype(object)
    return array if array.dtype == bool else array.astype(np.float32)


class Grpc:
    def __init__(self, target: Target) -> None:
        import grpc
        from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

        address = target.url.netloc
        self._target = target
        self._channel = (
            grpc.secure_channel(address, grpc.ssl_channel_credentials())
            if target.url.scheme == "grpcs"
            else grpc.insecure_channel(address)
        )
        self._stub = PredictionServiceStub(self._channel)

    def send(self, inputs: Arrays) -> Arrays:
        import grpc
        import tensorflow as tf
        from tensorflow_serving.apis.predict_pb2 import PredictRequest

        target = self._target
        spec: dict[str, Any] = {"name": target.model, "signature_name": target.signature}
        if isinstance(target.version, str):
            spec["version_label"] = target.version
        elif target.version is not None:
            spec["version"] = {"value": target.version}
        tensors = {name: tf.make_tensor_proto(column) for name, column in inputs.items()}
        try:
            request = PredictRequest(model_spec=spec, inputs=tensors)
            response = self._stub.Predict(request, timeout=target.timeout)
        except grpc.RpcError as error:
            code = error.code().name
            passing = code in ("UNAVAILABLE", "RESOURCE_EXHAUSTED")
            kind = (
                TooSlow if code == "DEADLINE_EXCEEDED" else PassingError if passing else ServerError
            )
            raise kind(f"{code}: {error.details()}") from error
        return {name: tf.make_ndarray(tensor) for name, tensor in response.outputs.items()}

    def close(self) -> None:
        self._channel.close()
