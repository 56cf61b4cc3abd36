"""What stands behind the server: a loaded model, an export's folder, or TF Serving."""

import argparse
import contextlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from keras_entail.cli import flags
from keras_entail.errors import InputError
from keras_entail.networks.onednn import use_onednn
from keras_entail.prediction.base_predictor import BasePredictor
from serving.calling.remote import Client
from serving.calling.transports import PassingError
from serving.layout import EXPLAIN, MANIFEST

_URL = re.compile(
    r"((?:https?|grpcs?)://[^/]+)(?:(?:/v1/models)?/([^/:]+))?"
    r"(?:/(?:versions|labels)/([^/:]+))?(?::predict)?/?"
)


class Exported(BasePredictor[Any]):
    """One version of an export, run as TF Serving would run it."""

    def __init__(self, version: Path) -> None:
        if json.loads((version / MANIFEST).read_bytes()).get("precision") == "int8":
            use_onednn()

        from serving.verifying.session import Session

        self._session = Session(version)

    def _outputs(self, premises: np.ndarray, hypotheses: np.ndarray) -> Mapping[str, np.ndarray]:
        return self._session.run({"premise": premises, "hypothesis": hypotheses})

    def _chains(self, premises: np.ndarray, hypotheses: np.ndarray) -> Mapping[str, np.ndarray]:
        if EXPLAIN not in self._session.signatures:
            return super()._chains(premises, hypotheses)
        return self._session.run({"premise": premises, "hypothesis": hypotheses}, EXPLAIN)


def open_backend(arguments: argparse.Namespace) -> BasePredictor[Any]:
    url, version = _URL.fullmatch(arguments.model), _version_in(Path(arguments.model))
    if not (url or version):
        return flags.load_model(arguments)
    for flag in ("precision", "logic", "lexicon", "truncate"):
        if getattr(arguments, flag):
            raise InputError(f"--{flag} is fixed when a model is exported; leave it out here")
    if url:
        return Client(url[1], url[2] or arguments.name, version=url[3])
    assert version is not None
    return Exported(version)


def warm_up(backend: BasePredictor[Any]) -> None:
    """Has a loaded model make its graph. A server that is still away may come later."""
    with contextlib.suppress(PassingError):
        backend.predict(["A dog runs."] * 65, "An animal moves.")


def _version_in(folder: Path) -> Path | None:
    """Returns the folder if it is a version, or else its latest."""
    versions = [path for path in folder.glob("[0-9]*") if path.name.isdecimal()]
    found = [folder, *sorted(versions, key=lambda path: -int(path.name))]
    return next((path for path in found if (path / MANIFEST).exists()), None)
