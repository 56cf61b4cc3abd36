"""Writing a run folder so that a kill at any moment loses no finished epoch."""

import contextlib
import importlib.metadata
import json
import platform
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock

import keras_entail
from keras_entail.atomic import move, replacing, write_text
from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.runs import clearing, folder
from keras_entail.runs.clearing import JOB, LOCK, RESULTS


def check_destination(out: PathLike, *, overwrite: bool) -> None:
    """Raises if training into `out` would destroy something unasked."""
    path = Path(out)
    if path.exists() and not path.is_dir():
        raise InputError(f"{path}: is a file; --out takes a folder")
    if (path / folder.CONFIG).exists():
        folder.read_config(path)  # someone else's config.json is never overwritten
        if not overwrite:
            raise InputError(f"{path}: holds a finished run; choose another --out, or --overwrite")
        return
    begun = (path / folder.CHECKPOINT / JOB).exists()
    if begun and (path / folder.CHECKPOINT / folder.CONFIG).exists():
        return  # it was killed as it moved its results into place
    for entry in (
        path / name for name in (*RESULTS, *[folder.LOGS, folder.CHECKPOINT] * (not begun))
    ):
        if entry.is_file() or (entry.is_dir() and any(_visible(entry))):
            raise InputError(
                f"{path}: is not a run that has finished, and its {entry.name} would be replaced; "
                "choose another --out"
            )


def _visible(path: Path) -> Iterator[Path]:
    return (entry for entry in path.iterdir() if not entry.name.startswith("."))


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Makes a folder if need be, and keeps other processes out of it."""
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(path / LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"{path}: another process is training into this folder") from None
    with lock:
        try:
            yield
        finally:
            (path / LOCK).unlink(missing_ok=True)  # filelock sees that, and takes a new file


class RunWriter:
    """A run in progress. A finished run in the same folder stays usable until `finish`."""

    def __init__(self, path: Path, job: Mapping[str, Any]) -> None:
        self.path = path
        self.checkpoint = path / folder.CHECKPOINT
        self.logs = path / folder.LOGS
        if folder.is_run(path):
            self.logs = self.checkpoint / folder.LOGS
        self._overwrites = False
        self._job = json.loads(json.dumps(job))

    @classmethod
    @contextlib.contextmanager
    def open(
        cls, out: PathLike, job: Mapping[str, Any], *, overwrite: bool
    ) -> Iterator["RunWriter"]:
        """Locks `out`, and keeps its checkpoint if that belongs to the same `job`.

        Args:
            out: The run folder.
            job: All that decides the result: settings, seed and data checksums.
            overwrite: Whether a finished run, or another job's checkpoint, may be replaced.
        """
        writer = cls(Path(out), job)
        with locked(writer.path):
            check_destination(out, overwrite=overwrite)
            writer._overwrites = overwrite
            writer._begin(overwrite)
            yield writer

    def _begin(self, overwrite: bool) -> None:
        record = self.checkpoint / JOB
        if record.exists():
            changes = list(differences(folder.read_json(record), self._job))
            if not changes:
                return
            has_progress = any(
                f != record and not f.name.startswith(".")
                for f in clearing.checkpoint_files(self.path)
            )
            if has_progress and not overwrite:
                raise InputError(
                    f"{self.path}: holds an unfinished run with other settings "
                    f"({'; '.join(changes[:6])}); repeat its command to resume it, or --overwrite"
                )
        clearing.remove(clearing.checkpoint_files(self.path), self.path)
        clearing.remove(clearing.log_files(self.checkpoint), self.path)
        self.checkpoint.mkdir(exist_ok=True)
        if not folder.is_run(self.path):  # a finished run keeps its logs until it is replaced
            clearing.remove(clearing.log_files(self.path), self.path)
        write_text(record, _json(self._job))

    def adopt(self, other: Path) -> None:
        """Goes on from the progress of an unfinished run of the same job, if `other` is one."""
        record = other / folder.CHECKPOINT / JOB
        if not record.exists() or any(differences(folder.read_json(record), self._job)):
            return
        if (other / folder.LOGS).exists():
            shutil.copytree(other / folder.LOGS, self.logs, dirs_exist_ok=True)
        for file in (f for f in clearing.checkpoint_files(other) if not f.name.startswith(".")):
            with replacing(self.checkpoint / file.name) as temporary:
                shutil.copyfile(file, temporary)

    def finish(
        self, model: Any, metrics: Mapping[str, Any], report: str | None, **notes: Any
    ) -> None:
        """Writes the results beside the checkpoint, then moves them into place.

        The `notes` go into the config too, though a run that is resumed may have others.
        """
        with replacing(self.checkpoint / folder.MODEL) as temporary:
            model.save(temporary.absolute())
            if self._job.get("settings", {}).get("vector_step"):  # other weights hardly shrink
                _compress(temporary)
        config = {
            "format_version": folder.FORMAT_VERSION,
            **self._job,
            **notes,
            "versions": library_versions(),
        }
        write_text(self.checkpoint / folder.METRICS, _json(metrics))
        if report is not None:
            write_text(self.checkpoint / folder.REPORT, report)
        write_text(self.checkpoint / folder.CONFIG, _json(config))
        (self.path / folder.CONFIG).unlink(missing_ok=True)
        for name in RESULTS:
            if (self.checkpoint / name).exists():
                move(self.checkpoint / name, self.path / name)
            else:
                (self.path / name).unlink(missing_ok=True)
        if (self.checkpoint / folder.LOGS).exists():
            clearing.remove(clearing.log_files(self.path), self.path)
            clearing.move_files(self.checkpoint / folder.LOGS, self.path / folder.LOGS)
        clearing.remove(clearing.checkpoint_files(self.path), self.path)
        if self._overwrites:
            clearing.remove_others(self.path, keep="run")


def _compress(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def differences(old: Any, new: Any, name: str = "") -> Iterator[str]:
    """Names each place in which two JSON values differ.

    A number that only `new` has is no difference while it is 0 or false. So a run that an earlier
    release began can be resumed, with the settings that it did not know switched off. Nor
    did it know a checkpoint's `commit`, whose weights have their checksum anyway.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            if key in old or (new[key] != 0 and key != "commit"):
                yield from differences(old.get(key), new.get(key), f"{name} {key}".strip())
    elif old != new:
        yield f"{name} was {old!s:.40} and is {new!s:.40}"


def _json(content: Mapping[str, Any]) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def library_versions() -> dict[str, str]:
    import keras
    import tensorflow as tf

    return {
        "keras_entail": keras_entail.__version__,
        "python": platform.python_version(),
        "keras": keras.__version__,
        "tensorflow": tf.__version__,
        "tensorflow-text": importlib.metadata.version("tensorflow-text"),
    }
