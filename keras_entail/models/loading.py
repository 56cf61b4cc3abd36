"""Opening the model in a run folder. TensorFlow is imported only once the folder looks sound."""

import importlib
import zipfile
from pathlib import Path
from typing import Any

from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.runs import folder

_CLASSES = {
    folder.CLASSIFIER: "Classifier",
    folder.PROBABILITY_MODEL: "ProbabilityModel",
    folder.GAP_PARSER: "Parser",
    folder.PROVER: "ProverParts",
}


def read_model(run: PathLike, kind: str | None = None) -> Any:
    """Loads a finished run's `Classifier` or `ProbabilityModel`."""
    return open_model(run, folder.read_model_config(run, kind)["kind"])


def open_model(run: PathLike, kind: str) -> Any:
    """Opens the `model.keras` of a run of that kind, in Keras's safe mode."""
    if kind not in _CLASSES:
        raise InputError(f"{run}: holds a {kind}, which this keras_entail cannot open")
    return open_file(folder.locate(run) / folder.MODEL, kind)


def open_file(path: Path, kind: str | None = None) -> Any:
    """Opens a `.keras` file with a model of that kind; by default one that judges pairs."""
    if not zipfile.is_zipfile(path):
        cause = "is cut short or is not a Keras file" if path.exists() else "is missing"
        raise InputError(f"{path}: {cause}")

    import keras

    # It registers the saved classes. They are built on this folder, so it is imported by name.
    importlib.import_module("keras_entail.layers")

    try:
        # Keras would take some relative names for remote ones.
        model = keras.saving.load_model(path.absolute(), compile=False, safe_mode=True)
    except (ValueError, TypeError, KeyError, OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: cannot be loaded: {error!s:.300}") from error
    names = [
        _CLASSES[k] for k in ([kind] if kind else [folder.CLASSIFIER, folder.PROBABILITY_MODEL])
    ]
    if not isinstance(
        model, tuple(keras.saving.get_registered_object(f"keras_entail>{n}") for n in names)
    ):
        advice = "; save Classifier(preprocessor, network, labels)" * ("Classifier" in names)
        raise InputError(f"{path}: is a Keras model, but not keras_entail's {names[0]}{advice}")
    return model
