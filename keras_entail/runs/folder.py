"""The layout of a run folder, and reading a finished one."""

import hashlib
import json
import os
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_entail.errors import InputError
from keras_entail.files import PathLike

if TYPE_CHECKING:
    from keras_entail.models.parser import Parser

FORMAT_VERSION = 1

CONFIG = "config.json"  # written last: a folder that has it is finished
MODEL = "model.keras"
METRICS = "metrics.json"
REPORT = "report.html"
CROSS_FIT = "cross_fit.npy"
LOGS = "logs"
CHECKPOINT = "checkpoint"

CLASSIFIER, PROBABILITY_MODEL = "classifier", "probability model"

PRESETS = ("snli-small",)
_PRESET_FOLDER = Path(__file__).with_name("presets")


def locate(run: PathLike) -> Path:
    """Returns a preset's folder for its name, unless that is also the path of a finished run."""
    if os.fspath(run) in PRESETS and not (Path(run) / CONFIG).exists():
        return _PRESET_FOLDER / run
    return Path(run)


def read_config(run: PathLike) -> dict[str, Any]:
    """Returns a finished run's `config.json`, if this version can open the run."""
    folder = locate(run)
    if not folder.is_dir():
        hint = "; give the folder that holds it" if folder.is_file() else ""
        if not hint and len(folder.parts) == 1:
            hint = f", and the presets are {', '.join(PRESETS)}"
        raise InputError(f"{folder}: no such run folder{hint}")
    if not (folder / CONFIG).exists():
        if (folder / CHECKPOINT).exists():
            raise InputError(f"{folder}: training has not finished; its command will resume it")
        raise InputError(f"{folder}: is not a run folder: it has no {CONFIG}")
    config = read_json(folder / CONFIG)
    version = config.get("format_version")
    if not isinstance(version, int):
        raise InputError(f"{folder / CONFIG}: is not a run's config: it has no format_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{folder}: has format_version {version}, and this keras_entail reads up to "
            f"{FORMAT_VERSION}; upgrade keras_entail"
        )
    return config


def read_model_config(run: PathLike, kind: str | None = None) -> dict[str, Any]:
    """As `read_config`, for a run that holds a `kind` of model; by default any but a parser."""
    config = read_config(run)
    held = config.get("kind", CLASSIFIER)
    if config.get("model") == "parser":
        raise InputError(f"{run}: holds a parser, not an entailment model; give it to --parser")
    if kind not in (None, held):
        raise InputError(f"{run}: holds a {held}, where a {kind} is needed")
    return config


def read_model(run: PathLike, kind: str | None = None) -> Any:
    """Loads a finished run's `Classifier` or `ProbabilityModel`."""
    held = read_model_config(run, kind).get("kind")
    return _load(run, "ProbabilityModel" if held == PROBABILITY_MODEL else "Classifier")


def model_digest(run: PathLike) -> str:
    with (locate(run) / MODEL).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_parser(run: PathLike | None = None) -> "Parser":
    """Loads the parser of a parser's or a tree model's run; by default the built-in one."""
    run = _PRESET_FOLDER / "parser" if run is None else run
    if read_config(run).get("model") == "parser":
        return _load(run, "Parser")
    parser = read_model(run).preprocessor.parser
    if parser is None:
        raise InputError(f"{run}: has no parser")
    return parser


def _load(run: PathLike, kind: str) -> Any:
    """Opens `model.keras` in Keras's safe mode."""
    path = locate(run) / MODEL
    if not zipfile.is_zipfile(path):
        cause = "is cut short or is not a Keras file" if path.exists() else "is missing"
        raise InputError(f"{path}: {cause}")

    import keras

    from keras_entail import layers

    try:
        # Keras would take some relative names for remote ones.
        model = keras.saving.load_model(path.absolute(), compile=False, safe_mode=True)
    except (ValueError, TypeError, KeyError, OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: cannot be loaded: {error!s:.300}") from error
    if not isinstance(model, getattr(layers, kind)):
        raise InputError(f"{path}: is a Keras model, but not keras_entail's {kind}")
    return model


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected a JSON object")
    return content
