"""Writes a version's folder: the SavedModel, its warm-up and its manifest."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from keras_entail.prediction.predictor import Predictor
from keras_entail.runs.folder import BUILT_IN_PARSER, BUILT_IN_PROVER, credits_of
from keras_entail.runs.writer import library_versions
from serving import ops
from serving.layout import (
    ACCELERATED,
    CHECKS,
    CLASSIFY,
    CORE,
    DEFAULT,
    EMBED,
    MANIFEST,
    NOTICES,
    PREPARE,
    WARM_UP,
)
from serving.verifying.verification import read_graph
from serving.warm_up import Record, write_records
from serving.writing.signatures import resources, signatures

# Ordinary rows, and one of each kind that takes another way through the graph.
_PAIRS = (
    (b"A man in a red shirt is playing a guitar on a stage.", b"A person makes music."),
    (b"Dogs", b"Animals"),
    (b"( ( a dog ) ( is running ) )", b"( an ( animal moves ) )"),
    (b"( ( a broken ) tree", b"Caf\xc3\xa9 \xff isn't UTF-8."),
    (b"Two children are running on a wide beach. " * 6, b"Nobody is outside."),
    (b"", b"Nothing."),
)


def write_version(
    predictor: Predictor[Any],
    path: Path,
    max_tokens: int,
    notes: Mapping[str, Any] | None = None,
    *,
    core: bool = True,
    classify: Any = None,
) -> None:
    """Writes the folder. `notes` are further entries of the manifest."""
    core = core and predictor.precision == "float32"  # it would bring all weights a second time
    functions = signatures(predictor.model, max_tokens, core, classify)
    # Not Keras's ExportArchive, which would trace each signature a second time. The root holds
    # what a graph session must restore: the tables, and the weights that the signatures read.
    root = tf.Module()
    root.weights = list({id(v): v for f in functions.values() for v in f.variables}.values())
    root.tables = resources(predictor.model)
    options = tf.saved_model.SaveOptions(function_aliases={CORE: functions[CORE]} if core else {})
    tf.saved_model.save(root, str(path), functions, options)

    graph = read_graph(path)
    manifest = {
        "format_version": 1,
        "labels": predictor.labels,
        "signatures": list(functions),
        "function_alias": CORE if core else None,
        "max_tokens": max_tokens,
        "precision": predictor.precision,
        **(notes or {}),
        "oldest_server": ops.oldest_server(graph),
        "ops": sorted({node.op for node in ops.nodes_of(graph)}),
        "versions": library_versions(),
    }
    with tf.device("CPU"):  # where they are checked; a GPU rounds more coarsely
        records = _records(functions)
    # The server optimises a graph for each signature that it warms, which takes seconds.
    for file, warmed in ((WARM_UP, True), (CHECKS, False)):
        own = [r for r in records if (r.signature not in (PREPARE, CORE, ACCELERATED)) == warmed]
        write_records(path, own, file)
    if notices := _notices(predictor):
        (path / NOTICES).write_text("\n\n".join(notices) + "\n", encoding="utf-8")
    (path / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")


def _notices(predictor: Predictor[Any]) -> list[str]:
    """Returns the licences and credits of what the model holds that others made."""
    reader, notices = predictor.preprocessor, list((predictor.config or {}).get("credits", ()))
    notices += [notice for feature in reader.features for notice in getattr(feature, "credits", ())]
    for held, preset in (
        (reader.parser, BUILT_IN_PARSER),
        (reader.feature("logic"), BUILT_IN_PROVER),
    ):
        notices += credits_of(preset) if held is not None else []
    return list(dict.fromkeys(notices))


def _records(functions: dict[str, Any]) -> list[Record]:
    """Returns two requests for each signature, of one row and of several, with their answers."""

    def record(signature: str, **inputs: np.ndarray) -> Record:
        outputs = functions[signature](*map(tf.constant, inputs.values()))
        return Record(signature, inputs, {name: t.numpy() for name, t in outputs.items()})

    premise, hypothesis = np.array(_PAIRS, object).T
    default = record(DEFAULT, premise=premise, hypothesis=hypothesis)
    records = [default]
    if CORE in functions:
        prepared = record(PREPARE, premise=premise, hypothesis=hypothesis)
        # The core is held to the answers of `serving_default`, on the rows that are not too long.
        fitting = prepared.outputs["valid"] == default.outputs["valid"]
        shared = {name: array for name, array in default.outputs.items() if name != "too_long"}
        numbers = {name: array for name, array in shared.items() if array.dtype != object}
        records += [
            prepared,
            Record(CORE, prepared.outputs, numbers).rows(fitting),
            Record(ACCELERATED, default.inputs, shared).rows(fitting),
        ]
    for name in functions:
        if name in (EMBED, CLASSIFY):
            records.append(record(name, text=premise))
        elif name not in (DEFAULT, PREPARE, CORE, ACCELERATED):
            records.append(record(name, premise=premise, hypothesis=hypothesis))
    return [part for whole in records for part in (whole.rows(slice(1)), whole)]
