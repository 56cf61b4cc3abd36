"""A sweep's folder. Nothing here imports TensorFlow."""

import contextlib
import dataclasses
import json
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from keras_entail.atomic import write_text
from keras_entail.errors import InputError
from keras_entail.runs.folder import CHECKPOINT, read_json
from keras_entail.runs.writer import differences, locked

_FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True)
class SweepFolder:
    path: Path

    def __post_init__(self) -> None:
        """Raises if a sweep would destroy something that is not a sweep's."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path}: is a file; --out takes a folder")
        if self.record.exists():
            version = read_json(self.record).get("format_version")
            if version != _FORMAT_VERSION:
                raise InputError(
                    f"{self.record}: has format_version {version}, and this keras_entail reads "
                    f"{_FORMAT_VERSION}; upgrade keras_entail, or choose another --out"
                )
        elif taken := next((path for path in self._results() if path.exists()), None):
            raise InputError(
                f"{self.path}: is not a sweep, and its {taken.name} would be replaced; "
                "choose another --out"
            )

    record = property(lambda self: self.path / "sweep.json")
    trials = property(lambda self: self.path / "trials")
    state = property(lambda self: self.trials / "state.json")
    best = property(lambda self: self.path / "best")
    plot = property(lambda self: self.path / "scores.png")
    leaderboard = property(lambda self: self.path / "leaderboard.csv")  # marks a finished sweep

    def _results(self) -> list[Path]:
        return [self.leaderboard, self.plot, self.trials, self.best]

    def trial(self, name: str) -> Path:
        path: Path = self.trials / f"trial_{name}"
        return path

    @contextlib.contextmanager
    def open(self, request: Mapping[str, Any], *, overwrite: bool) -> Iterator[None]:
        """Locks the folder, and keeps its trials if they were run for the same `request`."""
        record = json.loads(json.dumps({"format_version": _FORMAT_VERSION, **request}))
        with locked(self.path):
            old = read_json(self.record) if self.record.exists() else record
            changes = list(differences(old, record))
            if changes and (self.state.exists() or self.best.exists()) and not overwrite:
                raise InputError(
                    f"{self.path}: holds a sweep with other settings ({'; '.join(changes[:6])}); "
                    "repeat its command to resume it, or --overwrite"
                )
            if changes or (overwrite and self.leaderboard.exists()):
                self.state.unlink(missing_ok=True)
                for path in filter(Path.exists, self._results()):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
            write_text(self.record, json.dumps(record, indent=2) + "\n")
            self.trials.mkdir(exist_ok=True)
            yield

    def has_weights(self, name: str) -> bool:
        return any((self.trial(name) / CHECKPOINT).glob("*.npz"))

    def drop_weights(self, name: str) -> None:
        shutil.rmtree(self.trial(name) / CHECKPOINT, ignore_errors=True)
