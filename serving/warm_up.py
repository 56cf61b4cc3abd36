"""The requests that the server replays before it takes traffic."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from serving.layout import DEFAULT, WARM_UP, ExportError

_MOST_RECORDS = 1000  # the server's limit


@dataclasses.dataclass(frozen=True)
class Record:
    """A request, and the answer that goes with it, which the server ignores."""

    signature: str
    inputs: Mapping[str, np.ndarray]
    outputs: Mapping[str, np.ndarray]

    def rows(self, rows: Any) -> "Record":
        parts = (self.inputs, self.outputs)
        return Record(self.signature, *({k: v[rows] for k, v in part.items()} for part in parts))


def write_records(version: Path, records: Sequence[Record], file: str = WARM_UP) -> None:
    path = version / file
    path.parent.mkdir(exist_ok=True)
    with tf.io.TFRecordWriter(str(path)) as writer:
        for record in records:
            log = PredictionLog()
            request, response = log.predict_log.request, log.predict_log.response
            request.model_spec.signature_name = record.signature
            for field, part in (
                (request.inputs, record.inputs),
                (response.outputs, record.outputs),
            ):
                for name, values in part.items():
                    field[name].CopyFrom(tf.make_tensor_proto(values))
            writer.write(log.SerializeToString())


def read_records(version: Path, file: str = WARM_UP) -> list[Record]:
    """Returns none without the file, and raises for one that would fail the server's load."""
    path = version / file
    if not path.exists():
        return []
    try:
        stored = tf.data.TFRecordDataset(str(path)).as_numpy_iterator()
        logs = list(map(PredictionLog.FromString, itertools.islice(stored, _MOST_RECORDS + 1)))
        records = [record for log in logs for record in _records(log)]
    except (tf.errors.OpError, DecodeError, ValueError, TypeError, KeyError) as error:
        raise ExportError(f"the warm-up file cannot be read: {error!s:.300}") from error
    if len(logs) > _MOST_RECORDS:
        raise ExportError(f"the warm-up file has over {_MOST_RECORDS} records")
    return records


def _records(log: PredictionLog) -> Iterator[Record]:
    kind = log.WhichOneof("log_type")
    if kind not in ("predict_log", "classify_log", "regress_log", "multi_inference_log"):
        raise ValueError(f"the server does not replay a record with {kind or 'no request'}")
    request = getattr(log, kind).request
    if kind == "predict_log":
        inputs, outputs = (
            {name: tf.make_ndarray(tensor) for name, tensor in tensors.items()}
            for tensors in (request.inputs, log.predict_log.response.outputs)
        )
    else:
        examples = [example.SerializeToString() for example in request.input.example_list.examples]
        inputs, outputs = {"inputs": np.array(examples, object)}, {}
    for task in getattr(request, "tasks", [request]):
        yield Record(task.model_spec.signature_name or DEFAULT, inputs, outputs)
