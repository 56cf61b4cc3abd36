"""A model in memory as a run folder."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from keras_entail.backbones.conversion import as_run
from keras_entail.backbones.short_names import short_name
from keras_entail.models.loading import open_file
from keras_entail.runs import folder
from keras_entail.runs.writer import RunWriter


def save_run(model: Any, path: Path, config: Mapping[str, Any] | None, *, overwrite: bool) -> Path:
    """Keeps what `config` says of the model's making, and no scores: it may have changed."""
    kind = folder.CLASSIFIER if hasattr(model, "labels") else folder.PROBABILITY_MODEL
    job = {"model": folder.OWN_MODEL, "settings": {}, "training": {}, "data": {}, **(config or {})}
    job = {k: v for k, v in job.items() if k not in ("format_version", "versions")}
    job |= {"kind": kind, **({"labels": model.labels} if kind == folder.CLASSIFIER else {})}
    with RunWriter.open(path, job, overwrite=overwrite) as writer:
        writer.finish(model, {}, None)
    return path


def run_of(model: Any) -> Any:
    """Returns a run folder for a `Predictor`, a `.keras` file or a short name; else `model`."""
    if (
        isinstance(model, str | os.PathLike)
        and Path(model).suffix == ".keras"
        and Path(model).is_file()
    ):
        if folder.is_run(Path(model).parent) and Path(model).name == folder.MODEL:
            return Path(model).parent
        run = save_run(open_file(Path(model)), _scratch(), None, overwrite=False)
        shutil.copyfile(model, run / folder.MODEL)  # a job that resumes must find the same bytes
        return run
    if isinstance(model, str | os.PathLike):
        return as_run(model) if short_name(model) else model
    return model if model is None else model.save(_scratch())


def _scratch() -> Path:
    path = tempfile.mkdtemp(prefix="keras-entail-")
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return Path(path)
