"""`python -m trainers.parser`"""

import argparse
import sys
from collections.abc import Sequence

from keras_entail.cli import runtime
from keras_entail.evaluation.tables import bracket_table, scored_splits
from keras_entail.models.registry import PARSER
from keras_entail.runs.writer import check_destination
from trainers import command, flags, recipe, tasks


def main(argv: Sequence[str] | None = None) -> int:
    parser = runtime.Parser(
        "python -m trainers.parser",
        "Train the parser on any corpus with parses; by default on SNLI, which is downloaded.",
    )
    parser.epilog = flags.describe_models({"parser": PARSER})
    flags.add_vectors(flags.add_data(parser, flags.DATA_HELP))
    flags.add_training(parser, "parser")
    return runtime.run(parser, _run, argv)


def _run(arguments: argparse.Namespace) -> None:
    spec = recipe.changed(PARSER, "the parser", flags.changed_settings(arguments))
    recipe.check_seed(arguments.seed)
    check_destination(arguments.out, overwrite=arguments.overwrite)
    corpus = command.flagged_corpus(tasks.SNLI, arguments, labelled=False)
    vectors = recipe.choose_vectors(arguments.vectors, wanted=not corpus.generated)

    from trainers.parser_training import train_parser

    metrics = train_parser(
        corpus, spec, vectors, out=arguments.out, seed=arguments.seed, overwrite=arguments.overwrite
    )
    print(f"parser on {corpus.name}, at epoch {metrics['best_epoch']}")
    print(bracket_table(scored_splits(metrics)))
    print(f"Run folder: {arguments.out}")


if __name__ == "__main__":
    sys.exit(main())
