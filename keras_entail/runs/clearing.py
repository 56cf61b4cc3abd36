"""Taking away or replacing what training wrote, and nothing that it did not."""

import contextlib
import json
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from keras_entail.atomic import PARTIAL, move
from keras_entail.runs import folder

JOB, LOCK = "job.json", ".lock"
NEXT = ".next"  # in a folder that is being overwritten, holds the successor until that is whole
RESULTS = (folder.MODEL, folder.METRICS, folder.REPORT, folder.CROSS_FIT, folder.CONFIG)
SEEDS, FOLDS = "seeds", "folds"
REPEATS = (SEEDS, FOLDS)  # each names a summary, whose key of that name lists the runs
SWEEP, TRIALS, BEST = "sweep.json", "trials", "best"
LEADERBOARD, PLOT, STATE = "leaderboard.csv", "scores.png", "state.json"
SWEEP_RESULTS = (LEADERBOARD, PLOT)


def checkpoint_files(run: Path) -> list[Path]:
    if not (run / folder.CHECKPOINT / JOB).exists():
        return []
    files = filter(Path.is_file, (run / folder.CHECKPOINT).iterdir())
    return [
        f for f in files if f.name in (JOB, *RESULTS) or f.name.startswith(PARTIAL) or _is_state(f)
    ]


def _is_state(file: Path) -> bool:
    if file.suffix != ".npz" or not zipfile.is_zipfile(file):
        return file.name in ("state.npz", "second.npz")  # which may be damaged
    with zipfile.ZipFile(file) as archive:
        return {"history.npy", "state_0.npy"} <= set(archive.namelist())


def log_files(run: Path) -> list[Path]:
    """Returns TensorBoard's files, of the run itself and of each of its stages."""
    patterns = [
        f"{stage}{part}/events.out.tfevents.*"
        for stage in ("", "second/", "fold_[0-9]*/")
        for part in ("train", "validation")
    ]
    return [file for pattern in patterns for file in (run / folder.LOGS).glob(pattern)]


def remove(files: Iterable[Path], within: Path) -> None:
    """Deletes them, and each folder below `within` that this leaves empty."""
    for file in list(files):
        file.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            for parent in file.relative_to(within).parents[:-1]:
                (within / parent).rmdir()


def run_files(run: Path) -> list[Path]:
    """The config comes first, so that a run is never finished and yet without its model."""
    results = [run / name for name in reversed(RESULTS)] * folder.is_run(run)
    ours = [*results, *checkpoint_files(run)]
    return [*ours, *log_files(run)] if ours else []


def repeated_runs(out: Path, what: str) -> list[str] | None:
    """Returns the runs that a summary of ours lists; None if the file is missing or another's."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        summary = json.loads((out / f"{what}.json").read_bytes())
        names = summary[what]
        ours = all(name.startswith(f"{what[:-1]}_") and "/" not in name for name in map(str, names))
        if ours and names and summary.keys() <= {what, "split", "mean", "sd"}:
            return list(names)
    return None


def is_sweep(out: Path) -> bool:
    with contextlib.suppress(OSError, ValueError, TypeError):
        keys = set(json.loads((out / SWEEP).read_bytes()))
        return keys >= {"format_version", "algorithm", "space"}
    return False


def trial_files(out: Path) -> Iterator[Path]:
    trials = out / TRIALS
    yield from (trials / name for name in (STATE, "oracle.json"))
    yield from trials.glob("tuner*.json")
    for trial in trials.glob("trial_*"):
        yield from (*run_files(trial), *log_files(trial), trial / "trial.json", trial / LOCK)


def remove_others(out: Path, keep: str) -> None:
    """Removes what `--overwrite` has replaced, but for `keep`: a run, seeds, folds or a sweep."""
    files = [] if keep == "run" else run_files(out)
    for what in set(REPEATS) - {keep}:
        for name in (names := repeated_runs(out, what)) or ():
            files += [*run_files(out / name), out / name / LOCK]
        files += [out / f"{what}.json"] * bool(names)
    if keep != "sweep" and is_sweep(out):
        files += [*(out / name for name in SWEEP_RESULTS), *trial_files(out)]
        files += [*run_files(out / BEST), out / BEST / LOCK, out / SWEEP]
    remove(files, out)


def move_files(source: Path, target: Path) -> None:
    """Moves all files in and below `source`, each run's config last, and removes that folder."""
    files = [file for file in source.rglob("*") if file.is_file()]
    for file in sorted(files, key=lambda file: file.name == folder.CONFIG):
        (new := target / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        if file.name != LOCK:
            move(file, new)
    remove(files, source.parent)
