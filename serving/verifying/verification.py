"""All that can be learned of a SavedModel without the server. It runs no code of the model's."""

import contextlib
import json
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from google.protobuf.message import DecodeError
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from keras_entail.errors import InputError
from keras_entail.networks.packed import int8
from serving import ops
from serving.layout import CHECKS, CORE, MANIFEST, Arrays, ExportError
from serving.verifying.session import Session
from serving.warm_up import Record, read_records

_LOG = logging.getLogger(__name__)
_TOLERANCE = 1e-4
# Another CPU or release may differ in a last bit, which rounding to fewer bits magnifies.
_ROUNDED_TOLERANCE = 0.1
_MOST_ROWS = 8
_SENTENCES = (b"A man is playing a guitar.", b"Dogs", b"Two small children run on a wide beach.")


def read_graph(version: Path) -> Any:
    """Returns the `GraphDef` that the server would load."""
    binary, text = version / "saved_model.pb", version / "saved_model.pbtxt"
    try:
        if binary.exists():
            saved = SavedModel.FromString(binary.read_bytes())
        elif text.exists():
            saved = text_format.Parse(text.read_bytes(), SavedModel())
        else:
            inner = max(version.glob("*/saved_model.pb"), default=None)
            hint = f"; give one version's folder, such as {inner.parent}" if inner else ""
            raise ExportError(f"there is no {binary.name}{hint}")
    except (DecodeError, text_format.ParseError) as error:
        raise ExportError(f"{binary.name} is cut short or is not a SavedModel") from error
    for graph in saved.meta_graphs:
        if set(graph.meta_info_def.tags) == {"serve"}:
            return graph.graph_def
    raise ExportError("no graph has just the tag serve")


def verify(version: Path, server: str = ops.SERVERS[0]) -> list[str]:
    """Returns a line for each check that passed, or raises `ExportError` with the cause."""
    graph = read_graph(version)
    passed = [f"ops: all in TF Serving {ops.oldest_server(graph, server)}"]
    if any(
        "_XlaMustCompile" in n.attr and n.attr["_XlaMustCompile"].b for n in ops.nodes_of(graph)
    ):
        _LOG.warning("It asks for XLA: start the server with --xla_cpu_compilation_enabled")
    try:
        if int8.require_kernels({node.op for node in ops.nodes_of(graph)}):
            passed.append("int8: it runs on this CPU; the server needs TF_ENABLE_ONEDNN_OPTS=1")
    except InputError as error:
        raise ExportError(str(error)) from error
    records = [*read_records(version), *read_records(version, CHECKS)]
    # Other people's records may hold what an earlier model answered.
    ours = (version / MANIFEST).exists()
    tolerance = _recorded_tolerance(version / MANIFEST) if ours else None
    with _failing_as("it does not load in a graph session"):
        session = Session(version)
    with session:
        if not session.signatures:
            raise ExportError("it has no signature")
        for name, signature in session.signatures.items():
            _check_shapes(name, signature)
        passed.append(f"signatures: {', '.join(sorted(session.signatures))}; dense, batch first")
        for number, record in enumerate(records, 1):
            _replay(session, record, f"warm-up record {number}", tolerance)
        recorded = ", with the recorded answers" if ours else ""
        passed.append(f"warm-up: {len(records)} requests replayed{recorded}")
        for name in session.signatures:
            _check_independence(session, name, [r for r in records if r.signature == name])
        passed.append("batching: each row's answer is the same alone")
        if ours and (cores := [record for record in records if record.signature == CORE]):
            _replay(session, cores[-1], "the core, compiled with XLA,", tolerance, xla=True)
            passed.append("core: compiles with XLA, and gives the recorded answers")
    return passed


def _recorded_tolerance(manifest: Path) -> float:
    with _failing_as("its manifest cannot be read"):
        precision = dict(json.loads(manifest.read_bytes())).get("precision", "float32")
    return _TOLERANCE if precision == "float32" else _ROUNDED_TOLERANCE


@contextlib.contextmanager
def _failing_as(what: str) -> Iterator[None]:
    try:
        yield
    except (tf.errors.OpError, ValueError, TypeError, KeyError, OSError, RuntimeError) as error:
        cause = " ".join(str(getattr(error, "message", error)).split())
        raise ExportError(f"{what}: {cause:.400}") from error


def _check_shapes(name: str, signature: Any) -> None:
    for key, tensor in (*signature.inputs.items(), *signature.outputs.items()):
        shape = tensor.tensor_shape
        if tensor.WhichOneof("encoding") != "name":
            raise ExportError(f"{key} of {name} is ragged or sparse, which the server cannot carry")
        if not shape.unknown_rank and (not shape.dim or shape.dim[0].size != -1):
            raise ExportError(
                f"{key} of {name} has the shape {tf.TensorShape(shape)}; "
                "batching needs a free first dimension"
            )


def _replay(
    session: Session, record: Record, what: str, tolerance: float | None, xla: bool = False
) -> None:
    if record.signature not in session.signatures:
        raise ExportError(f"{what} asks for the signature {record.signature}, which is missing")
    wanted = session.signatures[record.signature].inputs
    types = {name: tf.as_dtype(tensor.dtype).name for name, tensor in sorted(wanted.items())}
    given = {name: tf.as_dtype(array.dtype).name for name, array in sorted(record.inputs.items())}
    if given != types:
        raise ExportError(f"{what} gives {given}, where {record.signature} takes {types}")
    with _failing_as(f"{what} fails"):
        outputs = session.run(record.inputs, record.signature, xla)
    expected = dict(record.outputs)
    if tolerance == _ROUNDED_TOLERANCE:
        expected.pop("label", None)  # it can change at a near tie
    if tolerance and (name := _differing(expected, outputs, tolerance)):
        raise ExportError(
            f"{what} gives {outputs.get(name)!s:.200} for {name} of {record.signature}, "
            f"where the model gave {record.outputs[name]!s:.200}"
        )


def _check_independence(session: Session, signature: str, records: list[Record]) -> None:
    def run(inputs: Mapping[str, np.ndarray], rows: slice) -> Arrays:
        with _failing_as(f"{signature} fails on rows that are {source}"):
            return session.run({name: array[rows] for name, array in inputs.items()}, signature)

    if not session.signatures[signature].inputs:
        raise ExportError(f"{signature} has no input, and so cannot be batched")
    inputs, source = _joined(records), "from its warm-up"
    if not _rows(inputs):
        inputs, source = _made_up(session.signatures[signature]), "made up, for lack of a warm-up"
    elif _rows(inputs) == 1:
        inputs = {name: np.repeat(array, 2, axis=0) for name, array in inputs.items()}
    rows = min(_rows(inputs), _MOST_ROWS)
    together = run(inputs, slice(rows))
    for name, array in together.items():
        if array.shape[:1] != (rows,):
            raise ExportError(f"{name} of {signature} has the shape {array.shape} for {rows} rows")
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise ExportError(f"{name} of {signature} is not finite, which REST's JSON cannot say")
    for row in (slice(start, start + 1) for start in range(rows)):
        if moved := _differing({k: array[row] for k, array in together.items()}, run(inputs, row)):
            raise ExportError(f"{moved} of {signature} depends on the other rows of its batch")


def _rows(inputs: Mapping[str, np.ndarray]) -> int:
    return min((array.shape[0] if array.ndim else 0 for array in inputs.values()), default=0)


def _joined(records: list[Record]) -> Arrays:
    """Batches the largest request with those that the server could, the largest first."""
    found = sorted((r.inputs for r in records if _rows(r.inputs)), key=_rows, reverse=True)
    alike = [i for i in found if all(a.shape[1:] == found[0][k].shape[1:] for k, a in i.items())]
    return {name: np.concatenate([i[name] for i in alike]) for name in (alike[0] if alike else ())}


def _made_up(signature: Any) -> Arrays:
    rng, inputs = np.random.default_rng(0), {}
    for name, tensor in sorted(signature.inputs.items()):
        shape = [
            len(_SENTENCES),
            *(d.size if d.size >= 0 else 4 for d in tensor.tensor_shape.dim[1:]),
        ]
        dtype = tf.as_dtype(tensor.dtype)
        if dtype == tf.string:
            inputs[name] = np.resize(np.array(_SENTENCES, object), shape)
        else:
            values = rng.random(shape) if dtype.is_floating else rng.integers(2, size=shape)
            inputs[name] = values.astype(dtype.as_numpy_dtype)
    return inputs


def _differing(
    expected: Mapping[str, np.ndarray], found: Arrays, tolerance: float = _TOLERANCE
) -> str | None:
    """Names an output that is missing or not the same."""
    for name, array in expected.items():
        if name not in found or found[name].shape != array.shape:
            return name
        if array.dtype.kind == "f":
            if (np.abs(found[name] - array) <= tolerance * np.maximum(np.abs(array), 1)).all():
                continue
        elif (found[name] == array).all():
            continue
        return name
    return None
