"""The one exporter: stage a SavedModel, verify it, then give it its version number."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.predictor import Predictor, answers_in, load
from serving.versions import publish

_PROBE = {
    "premise": ["A man plays a guitar.", "Dogs", ""],
    "hypothesis": ["A person makes music.", "Animals", "Nothing."],
}


def export_model(model: Predictor | PathLike, to: PathLike) -> Path:
    """Publishes a model as the next version under `to`, and returns that version's folder.

    Args:
        model: A run folder, or what `keras_entail.load` returned.
        to: The folder to give TF Serving as `--model_base_path`.
    """
    base = Path(to)
    if base.exists() and not base.is_dir():
        raise InputError(f"{base}: is a file; --to takes a folder")
    predictor = model if isinstance(model, Predictor) else load(model)
    base.mkdir(parents=True, exist_ok=True)
    # The server ignores folders whose names are not numbers.
    with tempfile.TemporaryDirectory(prefix=".staging-", dir=base) as staging:
        staged = Path(staging).absolute() / "model"
        _write(predictor, staged)
        _verify(predictor, staged)
        return publish(staged, base)


def _write(predictor: Predictor, path: Path) -> None:
    import keras
    import tensorflow as tf

    def serve(premise: tf.Tensor, hypothesis: tf.Tensor) -> Any:
        return predictor.model((premise, hypothesis))

    archive = keras.export.ExportArchive()
    # Only the tables need tracking; tracking the network too would store its weights twice.
    archive.track(predictor.preprocessor)
    signature = [tf.TensorSpec([None], tf.string, name) for name in _PROBE]
    archive.add_endpoint("serving_default", serve, input_signature=signature)
    try:
        archive.write_out(str(path), verbose=False)
    except tf.errors.ResourceExhaustedError as error:
        raise OSError(f"{path.parents[1]}: {error.message}") from error


def _verify(predictor: Predictor, path: Path) -> None:
    """An export can load in Python and yet lack a table or variable in the server's session."""
    from serving.session import run_signature

    served = answers_in(run_signature(path, _PROBE))
    expected = predictor.predict(*_PROBE.values())
    if not np.allclose(_numbers(served), _numbers(expected), rtol=0, atol=1e-3):
        raise RuntimeError(f"the export gives {served} where the model gives {expected}")


def _numbers(answers: list[Any]) -> list[list[float]]:
    return [list(getattr(answer, "probabilities", vars(answer)).values()) for answer in answers]
