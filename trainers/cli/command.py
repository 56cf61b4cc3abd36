"""What `trainers.snli` and its like do: flags to a trainer, one run, and the results."""

import argparse
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_entail.cli import runtime
from keras_entail.cli.flags import reading as flagged_reading
from keras_entail.corpora.corpus import Corpus, read_corpus
from keras_entail.corpora.loading import corpus_at
from keras_entail.corpora.tfds_corpora import official_corpus
from keras_entail.errors import InputError
from keras_entail.evaluation.tables import (
    Table,
    before_tables,
    before_verdict,
    breakdown_tables,
    scored_splits,
    summary_table,
)
from keras_entail.files import PathLike
from keras_entail.runs.clearing import SEEDS
from keras_entail.runs.folder import CLASSIFIER
from keras_entail.runs.writer import check_destination
from trainers.api import classifier_trainer
from trainers.cli import flags, repeats
from trainers.jobs.job import Job
from trainers.jobs.tasks import Task

if TYPE_CHECKING:
    from trainers.kinds.trainer import Trainer


@dataclasses.dataclass(frozen=True)
class Command:
    """A classifier's training command. Other kinds replace its steps; a sweep reuses them."""

    task: Task

    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        flags.add_flags(parser, self.task)
        parser.add_argument(
            "--folds",
            type=int,
            metavar="K",
            help="for a small file: cross-validate in K folds, and then train on all of its rows",
        )

    def trainer(self, job: Job, arguments: argparse.Namespace) -> "Trainer":
        """Reads the data that the flags name."""
        return self.trainer_on(job, flagged_corpus(self.task, arguments))

    def trainer_on(self, job: Job, corpus: Corpus) -> "Trainer":
        usual = Corpus("", (), labels=self.task.labels).relabelled(job.reading).labels
        corpus = dataclasses.replace(corpus, labels=corpus.labels or usual)
        return classifier_trainer(job, corpus)

    def tables(self, metrics: Mapping[str, Any]) -> list[Table]:
        groups = breakdown_tables(metrics["test"]) if "test" in metrics else []
        return [summary_table(scored_splits(metrics)), *groups, *before_tables(metrics)]

    def main(self, argv: Sequence[str] | None = None) -> int:
        parser = runtime.Parser(f"python -m trainers.{self.task.name}", self.task.summary)
        self.add_flags(parser)
        if self.task.kind == CLASSIFIER:
            flags.add_seeds(parser)
        return runtime.run(parser, self.run, argv)

    def run(self, arguments: argparse.Namespace) -> None:
        job = self.job(arguments)
        if getattr(arguments, "seeds", 1) > 1:
            self.train_seeds(job, flagged_corpus(self.task, arguments), arguments)
        else:
            self.train_once(self.trainer(job, arguments), arguments)

    def job(self, arguments: argparse.Namespace) -> Job:
        """Makes the job of one run, and so refuses what it can before a large corpus is read."""
        model = getattr(arguments, "model", None)
        job = flags.flagged_job(self.task, arguments, [model] if model else [])
        if not (getattr(arguments, "seeds", 1) > 1 and repeats.holds_seeds(Path(arguments.out))):
            check_destination(arguments.out, overwrite=arguments.overwrite)
        return job

    def train_once(self, trainer: "Trainer", arguments: argparse.Namespace) -> dict[str, Any]:
        """Trains into `--out`, prints the results, and returns the metrics."""
        spec = trainer.job.spec()
        run = trainer.train(spec, arguments.out, arguments.overwrite)
        self.show(spec.name, run.metrics, run.path)
        return run.metrics

    def train_seeds(
        self, job: Job, corpus: Corpus, arguments: argparse.Namespace
    ) -> repeats.Results:
        """Trains once for each of `--seeds`, and prints the mean and the spread."""
        if job.strategy == "multi-worker":
            raise InputError("--strategy multi-worker trains one seed; leave out --seeds")
        jobs = (dataclasses.replace(job, seed=job.seed + n) for n in range(arguments.seeds))
        makers = {f"seed_{j.seed}": functools.partial(self.trainer_on, j, corpus) for j in jobs}
        out = Path(arguments.out)
        results = repeats.train_each(SEEDS, makers, out, arguments.overwrite)
        repeats.show(f"{job.models[0]} on {corpus.name.removesuffix(' (generated)')}", results, out)
        return results

    def show(self, model: str, metrics: Mapping[str, Any], out: PathLike) -> None:
        print(f"{model} on {metrics['corpus']}, at epoch {metrics['best_epoch']}")
        print(*self.tables(metrics), sep="\n\n")
        if verdict := before_verdict(metrics):
            print(verdict)
        print(f"Run folder: {out}")


def named_files(arguments: argparse.Namespace, *, labelled: bool = True) -> Corpus:
    """Reads the files of `--train`, `--dev` and `--test`."""
    reading, names = flagged_reading(arguments), (arguments.train, arguments.dev, arguments.test)
    train, dev, test = ([reading.file(name) for name in split or ()] for split in names)
    return read_corpus(train, dev, test, reading=reading, labelled=labelled)


def flagged_corpus(task: Task, arguments: argparse.Namespace, *, labelled: bool = True) -> Corpus:
    reading, named = flagged_reading(arguments), named_files(arguments, labelled=labelled)
    if named.train:
        return named
    if arguments.data is not None:
        corpus = corpus_at(arguments.data, reading, labelled=labelled)
    elif task.builder:
        corpus = official_corpus(task.builder).relabelled(reading)
    else:
        raise InputError("give the pairs with --train FILE or --data FOLDER, or try --data demo")
    return corpus.with_splits_of(named)
