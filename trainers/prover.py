"""`python -m trainers.prover`"""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_entail.english.syntax import Word, role_of, tag_of
from keras_entail.english.wordnet import WordNet
from keras_entail.errors import InputError
from keras_entail.evaluation.tables import Table, attachment_table, scored_splits
from keras_entail.parsers import MAX_WORDS
from keras_entail.trees import from_conllu
from trainers.cli import flags
from trainers.cli.command import Command
from trainers.jobs.job import Job
from trainers.jobs.tasks import PROVING

if TYPE_CHECKING:
    from trainers.kinds.trainer import Trainer


class _Prover(Command):
    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        parser.epilog = flags.describe_models(self.task)
        data = parser.add_argument_group("data")
        for split in ("train", "dev", "test"):
            data.add_argument(
                f"--{split}",
                type=Path,
                required=split != "test",
                metavar="FILE",
                help="English trees in CoNLL-U, with Penn tags",
            )
        data.add_argument(
            "--wordnet", type=Path, required=True, metavar="DIR", help="WordNet 3.0's dict folder"
        )
        flags.add_vectors(data)
        flags.add_training(parser, self.task.name)

    def trainer(self, job: Job, arguments: argparse.Namespace) -> "Trainer":
        files = {split: getattr(arguments, split) for split in ("train", "dev", "test")}
        splits = {split: _sentences(file) for split, file in files.items() if file}
        net = WordNet.read(arguments.wordnet)

        from trainers.kinds.prover.trainer import ProverTrainer

        return ProverTrainer(job, arguments.train.name, splits, net)

    def tables(self, metrics: Mapping[str, Any]) -> list[Table]:
        return [attachment_table(scored_splits(metrics))]


def _sentences(file: Path) -> list[list[Word]]:
    found = [
        list(
            map(Word, tree.forms, tree.heads, map(role_of, tree.relations), map(tag_of, tree.xpos))
        )
        for tree in from_conllu(file)
        if len(tree) < MAX_WORDS
    ]
    if not found:
        raise InputError(f"{file}: has no sentence of under {MAX_WORDS} words")
    return found


COMMAND = _Prover(PROVING)

if __name__ == "__main__":
    sys.exit(COMMAND.main())
