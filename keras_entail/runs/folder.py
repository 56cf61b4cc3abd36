"""The layout of a run folder, and reading a finished one."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from keras_entail.errors import InputError
from keras_entail.files import PathLike

FORMAT_VERSION = 3

CONFIG = "config.json"  # written last: a folder that has it is finished
MODEL = "model.keras"
METRICS = "metrics.json"
REPORT = "report.html"
CROSS_FIT = "cross_fit.npy"
LOGS = "logs"
CHECKPOINT = "checkpoint"

# What a run can hold: the `kind` in its config.
CLASSIFIER, PROBABILITY_MODEL, GAP_PARSER = "classifier", "probability model", "parser"
PROVER = "prover"
OWN_MODEL = "own"  # the `model` of a run whose network the user built

PRESETS = {  # each with what it is for
    "nli-small": "entailment in general English, with natural logic built in",
    "snli-small": "entailment between short descriptions of scenes",
    "denotation-small": "P(hypothesis | premise) and vectors, for phrases and captions",
}
PRESET_LICENCE = "CC BY-SA 4.0"
CARD = "CARD.md"
PRESET_FOLDER = Path(__file__).with_name("presets")
BUILT_IN_PARSER, BUILT_IN_PROVER = PRESET_FOLDER / "parser", PRESET_FOLDER / "prover"
LOGIC_TRUST = BUILT_IN_PROVER / "trust.json"


def locate(run: PathLike) -> Path:
    """Returns a preset's folder for its name, unless that is also the path of a finished run."""
    if os.fspath(run) in PRESETS and not (Path(run) / CONFIG).exists():
        return PRESET_FOLDER / run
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
    if version <= FORMAT_VERSION and not _describes_a_run(config):
        raise InputError(f"{folder / CONFIG}: is not a run's config: it has no model and settings")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{folder}: has format_version {version}, and this keras_entail reads up to "
            f"{FORMAT_VERSION}; upgrade keras_entail"
        )
    # Format 1 did not require a kind.
    return {"kind": GAP_PARSER if config.get("model") == "parser" else CLASSIFIER, **config}


def is_run(path: Path) -> bool:
    try:
        return _describes_a_run(read_json(path / CONFIG))
    except InputError:
        return False


def _describes_a_run(config: dict[str, Any]) -> bool:
    groups = (config.get(name) for name in ("settings", "training"))
    named = isinstance(config.get("model"), str) and "format_version" in config
    return named and all(isinstance(group, dict) for group in groups)


def read_model_config(run: PathLike, kind: str | None = None) -> dict[str, Any]:
    """As `read_config`, for a run that holds a `kind` of model; by default any but a parser."""
    config = read_config(run)
    held = config["kind"]
    if held == GAP_PARSER:
        raise InputError(f"{run}: holds a parser, not an entailment model; give it to --parser")
    if held == PROVER:
        raise InputError(f"{run}: holds the parts of natural logic, not an entailment model")
    if kind not in (None, held):
        raise InputError(f"{run}: holds a {held}, where a {kind} is needed")
    return config


def credits_of(run: PathLike) -> list[str]:
    """Returns the notices that must go with a run's weights: a preset's card, or those it has."""
    place = locate(run)
    if place.parent == PRESET_FOLDER:
        return [(place / CARD).read_text("utf-8")]
    return list(read_config(run).get("credits", []))


def model_digest(run: PathLike) -> str:
    with (locate(run) / MODEL).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected a JSON object")
    return content
