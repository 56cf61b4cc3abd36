"""`python -m trainers.logic`: the three experiments of Bowman, Potts and Manning (2015)."""

import argparse
import functools
import logging
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from keras_entail.cli import runtime
from keras_entail.corpora.corpus import Corpus, data_files, files_of_split, read_corpus
from keras_entail.corpora.logic_corpora import generated_corpus, logic_corpus, refuted_share
from keras_entail.errors import InputError
from keras_entail.evaluation.tables import percent
from keras_entail.files import TextFile
from keras_entail.runs.clearing import FOLDS
from trainers.cli import command, flags, repeats
from trainers.jobs.job import Job
from trainers.jobs.logic_tasks import EXPERIMENTS

if TYPE_CHECKING:
    from trainers.kinds.trainer import Trainer

_LOG = logging.getLogger("trainers.logic")
_PLOT = "accuracy_by_size.png"


class _Experiment(command.Command):
    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        flags.add_flags(
            parser,
            self.task,
            data_help="a folder of train and test files, or of folds named train_N and test_N "
            "(default: generated data)",
        )
        parser.add_argument(
            "--folds",
            dest="repeats",
            type=int,
            metavar="N",
            help="repeat on N freshly generated data sets",
        )

    def trainer(self, job: Job, arguments: argparse.Namespace) -> "Trainer":
        (name, corpus), *others = _corpora(job, arguments).items()
        if others:
            _LOG.info("Using only %s of the %d folds", name, len(others) + 1)
        return self.trainer_on(job, corpus)


COMMANDS = {name: _Experiment(task) for name, task in EXPERIMENTS.items()}


def main(argv: Sequence[str] | None = None) -> int:
    parser = runtime.Parser("python -m trainers.logic", "Teach a tree network logic, and test it.")
    experiments = parser.add_subparsers(dest="task", required=True, parser_class=runtime.Parser)
    for name, each in COMMANDS.items():
        summary = each.task.summary
        own = experiments.add_parser(name, help=summary, description=summary)
        each.add_flags(own)
        flags.add_seeds(own)
    return runtime.run(parser, _run, argv)


def _run(arguments: argparse.Namespace) -> None:
    experiment = COMMANDS[arguments.task]
    task = experiment.task
    job = experiment.job(arguments)
    corpora = _corpora(job, arguments)
    if len(corpora) > 1 and job.strategy == "multi-worker":
        raise InputError("--strategy multi-worker trains one fold; name it with --train and --test")
    if len(corpora) > 1 and arguments.seeds > 1:
        raise InputError("--seeds repeats one fold; name it with --train and --test")
    first, out = next(iter(corpora.values())), Path(arguments.out)
    if len(corpora) > 1:
        makers = {n: functools.partial(experiment.trainer_on, job, c) for n, c in corpora.items()}
        results = repeats.train_each(FOLDS, makers, out, arguments.overwrite)
        repeats.show(f"{job.models[0]} on {task.name}", results, out)
    elif arguments.seeds > 1:
        results = experiment.train_seeds(job, first, arguments)
    else:
        trainer = experiment.trainer_on(job, first)
        results = {job.models[0]: experiment.train_once(trainer, arguments)}

    if task.name == "quantifiers" and not any(corpus.generated for corpus in corpora.values()):
        rows = [p for c in corpora.values() for part in (*c.train, c.dev, c.test) for p in part]
        if (share := refuted_share(rows)) is not None:
            print(f"The model checker refutes {percent(share)}% of these files' labels.")
    if task.name == "propositions" and all("test" in metrics for metrics in results.values()):
        from keras_entail.evaluation.plots import accuracy_by_size
        from trainers.engine.devices import Devices

        if not Devices.of(job.strategy, job.precision).is_chief:
            return
        sizes = {name: m["test"]["breakdown"]["operators"] for name, m in results.items()}
        accuracy_by_size(sizes).savefig(out / _PLOT, dpi=120)
        print(f"Plot: {out / _PLOT}")


def _corpora(job: Job, arguments: argparse.Namespace) -> dict[str, Corpus]:
    """Returns each fold's corpus, by the name of its run folder."""
    experiment, named = job.task.name, command.named_files(arguments)
    if arguments.repeats is not None and (
        arguments.repeats < 1 or arguments.train or arguments.data
    ):
        raise InputError("--folds takes a positive number, and repeats on generated data only")
    if arguments.train:
        return {"": logic_corpus(experiment, named)}
    if arguments.data in (None, "demo"):
        seeds = range(job.seed, job.seed + (arguments.repeats or 1))
        made = (generated_corpus(experiment, seed).relabelled(job.reading) for seed in seeds)
        found = {str(number): corpus for number, corpus in enumerate(made, 1)}
    else:
        found = {
            fold: read_corpus(*splits, reading=job.reading)
            for fold, splits in _folds_in(Path(arguments.data), experiment).items()
        }
    if len(found) > 1 and (named.dev or named.test):
        raise InputError("--dev and --test cannot be shared by several folds")
    for fold, corpus in found.items():
        found[fold] = logic_corpus(experiment, corpus.with_splits_of(named))
    return {f"fold_{fold}": corpus for fold, corpus in found.items()}


def _folds_in(folder: Path, experiment: str) -> dict[str, list[list[TextFile]]]:
    """Returns each fold's train, dev and test files. `train_2` names a fold; `train2` does not."""
    files = data_files(folder / experiment if (folder / experiment).is_dir() else folder)
    by_fold: dict[str, list[TextFile]] = {}
    for file in files:
        number = re.search(r"_(\d+)\.", file.name)
        by_fold.setdefault(number[1] if number else "", []).append(file)
    found = {}
    for fold in sorted(by_fold, key=lambda fold: int(fold or 0)):
        train, dev, test = (files_of_split(by_fold[fold], s) for s in ("train", "dev", "test"))
        if (dev or test) and not train:
            raise InputError(f"{(dev or test)[0]}: has no training file to go with it")
        if train:
            found[fold] = [train, dev, test]
    if not found:
        raise InputError(f"{folder}: no file has 'train' in its name; use --train and --test")
    for train, _, test in found.values():
        if len(found) > 1 and not test:
            raise InputError(f"{train[0]}: has no test file to go with it")
    return found


if __name__ == "__main__":
    sys.exit(main())
