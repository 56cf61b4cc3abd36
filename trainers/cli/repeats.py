"""One run for each fold or each seed, with the mean and spread of their scores."""

import json
import logging
import statistics
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_entail.atomic import write_text
from keras_entail.errors import InputError
from keras_entail.evaluation.tables import Table, percent
from keras_entail.runs import clearing, folder
from keras_entail.runs.clearing import SEEDS
from keras_entail.runs.writer import check_destination

if TYPE_CHECKING:
    from trainers.kinds.trainer import Trainer

_LOG = logging.getLogger(__name__)

_KEYS = ("accuracy", "macro_f1", "majority_baseline")

Results = dict[str, dict[str, Any]]  # each run's metrics, by the name of its folder


def holds_seeds(out: Path) -> bool:
    return clearing.repeated_runs(out, SEEDS) is not None


def train_each(
    what: str, makers: Mapping[str, Callable[[], "Trainer"]], out: Path, overwrite: bool
) -> Results:
    """Trains into a folder of `out` for each name, and writes the summary beside them.

    After a kill, the same command keeps the runs that it had finished.

    Args:
        what: `FOLDS` or `SEEDS`, which names the summary.
        makers: For each run, a function that returns its trainer.
        out: The folder of them all.
        overwrite: Whether finished runs may be replaced.
    """
    record = out / f"{what}.json"
    if record.exists() and clearing.repeated_runs(out, what) is None:
        raise InputError(f"{record}: is not a summary of {what}; choose another --out")
    finished = record.exists() and "mean" in folder.read_json(record)
    if finished and not overwrite:
        raise InputError(f"{out}: holds finished {what}; choose another --out, or --overwrite")
    old = clearing.repeated_runs(out, what) or []
    for name in makers:
        if finished or name not in old:
            check_destination(out / name, overwrite=overwrite)
    # Finished runs stay as they are until all of their successors are whole. One may be `--init`.
    replaces = any(folder.is_run(out / name) for name in makers if finished or name not in old)
    work = out / clearing.NEXT if replaces or finished else out
    done = clearing.repeated_runs(work, what) or []
    for number, (name, make) in enumerate(makers.items(), 1):
        trainer = make()

        # Imported only now, so that bad input is refused without waiting for TensorFlow.
        from trainers.engine.memory import release_graphs

        if not (name in done and trainer.has_finished(trainer.job.spec(), work / name)):
            _LOG.info("Training %s, run %d of %d", name, number, len(makers))
            with release_graphs():
                trainer.train(trainer.job.spec(), work / name, overwrite)
            done = [*dict.fromkeys([*done, name])]
            write_text(work / record.name, json.dumps({what: done}))
    results = {name: folder.read_json(work / name / folder.METRICS) for name in makers}
    split, scores = _scores(results)
    for place, names in ((work, done), (out, old)):
        stale = (place / name for name in names if name not in makers)
        clearing.remove(
            (f for run in stale for f in (*clearing.run_files(run), run / clearing.LOCK)), out
        )
    if work != out:
        for name in makers:
            kept = [out / name / file for file in clearing.RESULTS if (work / name / file).exists()]
            clearing.remove(set(clearing.run_files(out / name)) - set(kept), out)
        clearing.move_files(work, out)
    summary = {what: list(results), "split": split, **_spread(list(scores.values()))}
    write_text(record, json.dumps(summary, indent=2) + "\n")
    if overwrite:
        clearing.remove_others(out, keep=what)
    return results


def show(title: str, results: Results, out: Path) -> None:
    """Prints each run's scores, then their mean and standard deviation, also by group."""
    split, scores = _scores(results)
    runs = list(scores.values())
    generated = " (generated)" if all(metrics["generated"] for metrics in results.values()) else ""
    print(f"{title}{generated}, {split} rows")
    rows = {**scores, **_spread(runs)}
    cells = [[name, *(percent(row[key]) for key in _KEYS)] for name, row in rows.items()]
    print(Table(["", "accuracy %", "macro F1 %", "majority %"], cells))
    for grouping, groups in runs[0]["breakdown"].items():
        by_group = {g: [run["breakdown"][grouping].get(g) for run in runs] for g in groups}
        shared = {g: _spread(each) for g, each in by_group.items() if all(each)}
        cells = [[g, *(percent(s[m]["accuracy"]) for m in s)] for g, s in shared.items()]
        print(f"\n{Table([grouping, 'mean accuracy %', 'sd'], cells)}")
    print(f"Run folders: {', '.join(str(out / name) for name in results)}")


def _scores(results: Results) -> tuple[str, Results]:
    """Returns the split that the runs are compared on, and each one's scores there."""
    split = "test" if all("test" in metrics for metrics in results.values()) else "dev"
    return split, {name: metrics[split] for name, metrics in results.items()}


def _spread(runs: Sequence[Mapping[str, Any]]) -> Results:
    return {
        name: {key: measure([scores[key] for scores in runs]) for key in _KEYS}
        for name, measure in {"mean": statistics.mean, "sd": statistics.stdev}.items()
    }
