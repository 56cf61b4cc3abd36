"""What `trainers.snli` and its like do: flags to a corpus, `train`, and the results."""

import argparse
import dataclasses
from collections.abc import Sequence

from keras_entail.cli import runtime
from keras_entail.data.corpus import Corpus, load_corpus, read_corpus
from keras_entail.data.tfds_corpora import official_corpus
from keras_entail.errors import InputError
from keras_entail.evaluation.tables import breakdown_tables, scored_splits, summary_table
from keras_entail.files import PathLike, TextFile
from keras_entail.runs.writer import check_destination
from keras_entail.text.vectors import DOWNLOADS, locate_vectors
from trainers import flags, recipe
from trainers.api import Run, train
from trainers.tasks import Task


def main(task: Task, argv: Sequence[str] | None = None) -> int:
    def job(arguments: argparse.Namespace) -> None:
        check_flags(task, arguments)
        show(
            task,
            arguments,
            train_with_flags(task, arguments, _corpus(task, arguments), arguments.out),
        )

    return runtime.run(flags.trainer_parser(task), job, argv)


def check_flags(task: Task, arguments: argparse.Namespace) -> None:
    """Refuses what it can before a large corpus is read or downloaded."""
    recipe.configure(arguments.model or task.model, flags.changed_settings(arguments))
    recipe.check_seed(arguments.seed)
    check_destination(arguments.out, overwrite=arguments.overwrite)
    if arguments.vectors not in ("auto", "none", *DOWNLOADS):
        locate_vectors(arguments.vectors)


def train_with_flags(
    task: Task, arguments: argparse.Namespace, corpus: Corpus, out: PathLike
) -> Run:
    model = arguments.model or task.model
    return train(
        dataclasses.replace(corpus, labels=corpus.labels or task.labels),
        out=out,
        model=model,
        settings={**task.defaults.get(model, {}), **flags.changed_settings(arguments)},
        vectors=arguments.vectors,
        labels=arguments.labels,
        train_weights=arguments.train_weights,
        seed=arguments.seed,
        overwrite=arguments.overwrite,
    )


def show(task: Task, arguments: argparse.Namespace, run: Run) -> None:
    model, epoch = arguments.model or task.model, run.metrics["best_epoch"]
    print(f"{model} on {run.metrics['corpus']}, at epoch {epoch}")
    print(summary_table(scored_splits(run.metrics)))
    if "test" in run.metrics:
        for table in breakdown_tables(run.metrics["test"]):
            print(f"\n{table}")
    print(f"Run folder: {run.path}")


def named_files(arguments: argparse.Namespace) -> Corpus:
    """Reads the files of `--train`, `--dev` and `--test`."""
    names = (arguments.train, arguments.dev, arguments.test)
    train, dev, test = ([TextFile.at(name) for name in split or ()] for split in names)
    return read_corpus(train, dev, test, columns=arguments.columns)


def _corpus(task: Task, arguments: argparse.Namespace) -> Corpus:
    named = named_files(arguments)
    if named.train:
        return named
    if arguments.data is not None:
        corpus = load_corpus(arguments.data, columns=arguments.columns)
    elif task.builder:
        corpus = official_corpus(task.builder)
    else:
        raise InputError("give the pairs with --train FILE or --data FOLDER, or try --data demo")
    return dataclasses.replace(corpus, dev=named.dev or corpus.dev, test=named.test or corpus.test)
