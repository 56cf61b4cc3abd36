"""The flags that the trainers share, and the part of `--help` that the registry writes."""

import argparse
import dataclasses
import textwrap
from collections.abc import Sequence
from typing import Any

from keras_entail.backbones.hub import DEFAULT_BACKBONE
from keras_entail.cli import flags
from keras_entail.models.registry import feature_options
from keras_entail.text.vectors import DEFAULT_VECTORS, DOWNLOADS
from trainers.jobs.job import PRECISIONS, STRATEGIES, TEACHER_PRECISIONS, Job
from trainers.jobs.tasks import Task

DATA_HELP = (
    "a folder or zip archive whose files are named after their splits, "
    "demo (a generated corpus), or tfds:NAME"
)


def add_flags(parser: argparse.ArgumentParser, task: Task, data_help: str = DATA_HELP) -> None:
    """Adds all that a classifier's trainer takes."""
    parser.epilog = describe_models(task)
    data = add_data(parser, data_help)
    data.add_argument(
        "--train-weights",
        nargs="+",
        type=float,
        metavar="W",
        help="each --train and then --unlabelled file's share of an epoch (default: its size)",
    )
    flags.add_labels(data, "the classes in their order; also what the labels 0, 1, 2 ... mean")
    model = add_model(parser, task.model)
    model.add_argument("--parser", metavar="RUN", help="a parser in place of the built-in one")
    for option in feature_options().values():
        takes: Any = {"metavar": option.metavar} if option.metavar else {"action": "store_true"}
        model.add_argument(option.flag, help=option.help.replace("%", "%%"), **takes)
    model.add_argument(
        "--backbone",
        metavar="NAME",
        help=f"for transformer, a folder or a name on Hugging Face (default: {DEFAULT_BACKBONE})",
    )
    model.add_argument(
        "--teacher", metavar="RUN", help="learn the probabilities of this run or hf://NAME too"
    )
    model.add_argument(
        "--teacher-precision",
        choices=TEACHER_PRECISIONS,
        default=TEACHER_PRECISIONS[0],
        help="in which a transformer labels the pairs (default: %(default)s)",
    )
    data.add_argument(
        "--unlabelled",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="pairs for the teacher to label",
    )
    add_training(parser, task.name)
    add_devices(parser)


def add_model(parser: argparse.ArgumentParser, default: str) -> Any:
    model = parser.add_argument_group("model")
    model.add_argument("--model", help=f"one of those below (default: {default})")
    add_vectors(model)
    model.add_argument(
        "--init",
        metavar="RUN",
        help="start from this run, hf://NAME or checkpoint's folder, with its model and words",
    )
    return model


def add_data(parser: argparse.ArgumentParser, data_help: str) -> Any:
    data = parser.add_argument_group("data")
    source = data.add_mutually_exclusive_group()
    source.add_argument("--data", help=data_help)
    files: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "FILE"}
    source.add_argument("--train", **files, help="CSV, TSV, JSON, .xlsx or Parquet")
    data.add_argument("--dev", **files, help="chooses the best epoch (default: training rows)")
    data.add_argument("--test", **files, help="scored once, at the end")
    flags.add_reading(data)
    return data


def add_vectors(group: Any) -> None:
    group.add_argument(
        "--vectors",
        default="auto",
        help=f"a GloVe, word2vec or fastText text file, none, or {' or '.join(DOWNLOADS)} to "
        f"download (default: {DEFAULT_VECTORS}, and none for generated data or logic)",
    )


def add_training(parser: argparse.ArgumentParser, name: str) -> None:
    group = parser.add_argument_group("training")
    group.add_argument(
        "--set",
        nargs="+",
        action="extend",
        type=assignment,
        default=[],
        metavar="KEY=VALUE",
        help="change any of the settings below",
    )
    group.add_argument("--epochs", type=int, metavar="N")
    group.add_argument("--batch-size", type=int, metavar="N")
    group.add_argument("--learning-rate", type=float, metavar="RATE")
    group.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    group.add_argument(
        "--out", default=f"runs/{name}", metavar="FOLDER", help="default: %(default)s"
    )
    group.add_argument("--overwrite", action="store_true", help="replace a finished run")


def add_seeds(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seeds",
        type=flags.positive(int),
        default=1,
        metavar="N",
        help="train N times from --seed up, into OUT/seed_*, and give the mean and the spread",
    )


def add_devices(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("devices")
    group.add_argument(
        "--strategy",
        choices=STRATEGIES,
        help="this machine's GPUs, the workers in TF_CONFIG, or a TPU, which needs "
        "TensorFlow's build for TPUs (default: one device)",
    )
    group.add_argument(
        "--precision", choices=PRECISIONS, default=PRECISIONS[0], help="default: %(default)s"
    )


def flagged_job(task: Task, arguments: argparse.Namespace, models: Sequence[str] = ()) -> Job:
    options = {name: value for name, value in vars(arguments).items() if name in Job.keywords()}
    options |= {"settings": dict(arguments.set), "label_map": flags.reading(arguments).label_map}
    return Job.of(task, models, **options)


def assignment(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    return key.strip().replace("-", "_"), value


def describe_models(task: Task) -> str:
    lines = ["models, with their default settings:"]
    meanings: dict[str, str] = {}
    for spec in map(Job(task).spec, task.models):
        values = []
        for group in (spec.settings, spec.training):
            for field in dataclasses.fields(group):
                values.append(f"{field.name}={str(getattr(group, field.name)).lower()}")
                meanings.setdefault(field.name, field.metadata["doc"])
        lines.append(f"  {spec.name}: {spec.summary}")
        lines += textwrap.wrap(
            " ".join(values), 96, initial_indent=" " * 6, subsequent_indent=" " * 6
        )
    lines += ["", "settings:", *(f"  {key:<20}{doc}" for key, doc in meanings.items())]
    return "\n".join(lines)
