"""One request to TF Serving, by REST or by gRPC. REST needs no TensorFlow."""

import contextlib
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


class TooMuch(PassingError):
    """The server's queue had no room, or no time, for the request. It may for a smaller one."""


class NotFound(ServerError):
    """The server has no such model or version."""


@dataclasses.dataclass(frozen=True)
class Target:
    url: urllib.parse.SplitResult
    model: str
    version: int | str | None
    signature: str
    timeout: float


class Rest:
    def __init__(self, target: Target) -> None:
        self._session = requests.Session()

    def pinned(self, target: Target) -> Target:
        """Asks which version a request would reach now, since REST's answers do not say."""
        with contextlib.suppress(requests.RequestException, ValueError, LookupError, TypeError):
            route = _route(target) + "/metadata" * (target.version is not None)
            found = self._session.get(route, timeout=target.timeout).json()
            if target.version is not None:  # the status route takes no heed of a label
                return dataclasses.replace(target, version=int(found["model_spec"]["version"]))
            ready = (
                int(v["version"])
                for v in found["model_version_status"]
                if v["state"] == "AVAILABLE"
            )
            return dataclasses.replace(target, version=max(ready))
        return target

    def send(self, inputs: Arrays, target: Target) -> tuple[Arrays, int | None]:
        """Returns the outputs, and the version that gave them if the protocol tells."""
        columns = {
            name: [text.decode(errors="replace") for text in column]
            for name, column in inputs.items()
        }
        try:
            body = {"signature_name": target.signature, "inputs": columns}
            response = self._session.post(
                f"{_route(target)}:predict", json=body, timeout=target.timeout
            )
        except requests.ReadTimeout as error:
            raise TooSlow(f"no answer within {target.timeout:g} s") from error
        except requests.RequestException as error:
            raise PassingError(f"no answer: {_first_cause(error)}") from error
        try:
            content = json.loads(response.content)
            if response.ok:
                return {name: _array(column) for name, column in content["outputs"].items()}, None
            message = content["error"]
        except (ValueError, KeyError, TypeError, AttributeError):
            message = f"not the answer of an entailment model: {response.text:.200}"
        if response.status_code == 504:
            raise TooSlow(
                f"HTTP 504: {message} (whatever the client's timeout, the server ends a REST "
                "request after its --rest_api_timeout_in_ms)"
            )
        kinds = {
            404: NotFound,
            413: TooMuch,
            429: TooMuch,
            **dict.fromkeys((408, 502, 503), PassingError),
        }
        raise kinds.get(response.status_code, ServerError)(
            f"HTTP {response.status_code}: {message}"
        )

    def close(self) -> None:
        self._session.close()


def _route(target: Target) -> str:
    path = ["v1", "models", target.model]
    if target.version is not None:
        path += ["labels" if isinstance(target.version, str) else "versions", str(target.version)]
    quoted = (urllib.parse.quote(part, safe="") for part in path)
    return f"{target.url.geturl().rstrip('/')}/{'/'.join(quoted)}"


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
        self._channel = (
            grpc.secure_channel(address, grpc.ssl_channel_credentials())
            if target.url.scheme == "grpcs"
            else grpc.insecure_channel(address)
        )
        self._stub = PredictionServiceStub(self._channel)

    def pinned(self, target: Target) -> Target:
        """The first answer will say which version gave it."""
        return target

    def send(self, inputs: Arrays, target: Target) -> tuple[Arrays, int | None]:
        import grpc
        import tensorflow as tf
        from tensorflow_serving.apis.predict_pb2 import PredictRequest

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
            kinds = {
                "DEADLINE_EXCEEDED": TooSlow,
                "RESOURCE_EXHAUSTED": TooMuch,
                "NOT_FOUND": NotFound,
            }
            kind = PassingError if code == "UNAVAILABLE" else kinds.get(code, ServerError)
            raise kind(f"{code}: {error.details()}") from error
        outputs = {name: tf.make_ndarray(tensor) for name, tensor in response.outputs.items()}
        return outputs, response.model_spec.version.value if response.model_spec.HasField(
            "version"
        ) else None

    def close(self) -> None:
        self._channel.close()
