"""A sweep's flags: those of its task's own command, and some more."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_entail.cli import runtime
from keras_entail.cli.flags import positive
from keras_entail.errors import InputError
from trainers import denotation, logic, nli, parser, sick, snli
from trainers.cli.flags import flagged_job
from trainers.sweep.space import Space, read_space, searched_models

if TYPE_CHECKING:
    from trainers.kinds.trainer import Trainer

COMMANDS = {
    module.COMMAND.task.name: module.COMMAND for module in (snli, sick, nli, denotation, parser)
} | logic.COMMANDS
ALGORITHMS = ("random", "hyperband", "bayesian")
DEFAULT_TRIALS = 20


def make_parser(kind: Any = runtime.Parser) -> argparse.ArgumentParser:
    top: argparse.ArgumentParser = kind(
        "python -m trainers.sweep",
        description="Search for a task's best settings on dev. TASK --help has the flags.",
    )
    tasks = top.add_subparsers(dest="task", metavar="TASK", required=True)
    for name, command in COMMANDS.items():
        summary = command.task.summary
        task = tasks.add_parser(name, help=summary, description=summary)
        command.add_flags(task)
        _add_search(task)
        task.set_defaults(out=f"runs/sweep-{name}", model=None, strategy=None)
    return top


def _add_search(task: argparse.ArgumentParser) -> None:
    group = task.add_argument_group(
        "sweep", "--model takes several, as A,B. What --set and its like give is not searched."
    )
    group.add_argument(
        "--search",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY[=VALUES]",
        help="search only these: KEY=A,B,C or KEY=LOW..HIGH, or KEY for its usual range; "
        "MODEL.KEY for one model's",
    )
    group.add_argument("--space", type=Path, metavar="FILE", help="the same, in TOML or JSON")
    group.add_argument(
        "--algorithm", choices=ALGORITHMS, default=ALGORITHMS[0], help="default: %(default)s"
    )
    group.add_argument(
        "--trials",
        type=positive(int),
        metavar="N",
        help=f"default without --minutes: {DEFAULT_TRIALS}, or one round of Hyperband's brackets",
    )
    group.add_argument(
        "--minutes", type=positive(float), metavar="M", help="start no trial after this time"
    )
    group.add_argument(
        "--workers",
        type=positive(int),
        metavar="N",
        help="run N trials side by side; with several GPUs, "
        "start a worker for each yourself, with CUDA_VISIBLE_DEVICES",
    )


def prepare(arguments: argparse.Namespace) -> tuple["Trainer", Space]:
    """Checks the flags, and then reads the data."""
    if arguments.strategy == "multi-worker":
        raise InputError("a sweep spreads whole trials over machines; see --workers")
    command = COMMANDS[arguments.task]
    models = arguments.model.split(",") if arguments.model else []
    ranges = read_space(arguments.space) if arguments.space else {}
    for asked in arguments.search:
        key, equals, values = asked.partition("=")
        ranges[key] = values if equals else "auto"
    job = flagged_job(command.task, arguments, searched_models(models, ranges))
    Space.of(job, ranges)  # for its errors, which should not wait for the data
    trainer = command.trainer(job, arguments)
    return trainer, Space.of(trainer.job, ranges)  # the data may change the defaults
