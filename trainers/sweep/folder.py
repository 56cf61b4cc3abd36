"""A sweep's folder. Nothing here imports TensorFlow."""

import contextlib
import dataclasses
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from keras_entail.atomic import write_text
from keras_entail.errors import InputError
from keras_entail.runs import clearing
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
            if version == _FORMAT_VERSION and not clearing.is_sweep(self.path):
                raise InputError(f"{self.record}: is not a sweep's record; choose another --out")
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

    record = property(lambda self: self.path / clearing.SWEEP)
    trials = property(lambda self: self.work / clearing.TRIALS)
    state = property(lambda self: self.trials / clearing.STATE)
    best = property(lambda self: self.path / clearing.BEST)
    plot = property(lambda self: self.path / clearing.PLOT)
    leaderboard = property(lambda self: self.path / clearing.LEADERBOARD)  # marks a finished sweep

    @property
    def work(self) -> Path:
        """Holds the trials. A sweep that overwrites another keeps them apart until it has won."""
        staged = self.path / clearing.NEXT
        return staged if (staged / clearing.SWEEP).exists() else self.path

    def _results(self) -> list[Path]:
        return [self.leaderboard, self.plot, self.path / clearing.TRIALS, self.best]

    def trial(self, name: str) -> Path:
        path: Path = self.trials / f"trial_{name}"
        return path

    @contextlib.contextmanager
    def open(self, request: Mapping[str, Any], *, overwrite: bool) -> Iterator[None]:
        """Locks the folder, and keeps its trials if they were run for the same `request`."""
        record = json.loads(json.dumps({"format_version": _FORMAT_VERSION, **request}))

        def changes_in(place: Path) -> list[str]:
            file = place / clearing.SWEEP
            return list(differences(read_json(file), record)) if file.exists() else []

        with locked(self.path):
            if self.work == self.path or changes_in(self.work):
                changes = changes_in(self.path)
                holds = (
                    self.path / clearing.TRIALS / clearing.STATE
                ).exists() or self.best.exists()
                if changes and holds and not overwrite:
                    raise InputError(
                        f"{self.path}: holds a sweep with other settings "
                        f"({'; '.join(changes[:6])}); "
                        "repeat its command to resume it, or --overwrite"
                    )
                staged = self.path / clearing.NEXT
                clearing.remove([*clearing.trial_files(staged), staged / clearing.SWEEP], self.path)
                replaces = holds and (changes or (overwrite and self.leaderboard.exists()))
                (place := staged if replaces else self.path).mkdir(exist_ok=True)
                write_text(place / clearing.SWEEP, json.dumps(record, indent=2) + "\n")
            self.trials.mkdir(exist_ok=True)
            yield
            if (staged := self.work) != self.path:
                clearing.remove(clearing.trial_files(self.path), self.path)
                clearing.move_files(staged, self.path)
            if overwrite:
                clearing.remove_others(self.path, keep="sweep")

    def has_weights(self, name: str) -> bool:
        return any((self.trial(name) / CHECKPOINT).glob("*.npz"))

    def drop_weights(self, name: str) -> None:
        clearing.remove(clearing.checkpoint_files(self.trial(name)), self.trial(name))
