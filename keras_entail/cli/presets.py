"""List the models that have a short name."""

import argparse

from keras_entail.backbones.short_names import SHORT_NAMES
from keras_entail.evaluation.tables import Table
from keras_entail.runs import folder


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name",
        nargs="?",
        choices=[*folder.PRESETS, *SHORT_NAMES],
        metavar="NAME",
        help="print this preset's card",
    )


def run(arguments: argparse.Namespace) -> None:
    if short := SHORT_NAMES.get(arguments.name):
        print(f"{arguments.name} is {short.checkpoint}, for {short.purpose}.")
        print(f"Its card is on Hugging Face. Licence: {short.licence}.")
        return
    if arguments.name:
        print((folder.PRESET_FOLDER / arguments.name / folder.CARD).read_text("utf-8"), end="")
        return
    rows = []
    for name, purpose in folder.PRESETS.items():
        size = (folder.PRESET_FOLDER / name / folder.MODEL).stat().st_size
        rows.append([name, f"{size / 1e6:.0f} MB", purpose, folder.PRESET_LICENCE])
    for name, short in SHORT_NAMES.items():
        rows.append([name, f"{short.megabytes} MB, downloaded", short.purpose, short.licence])
    print(Table(["preset", "size", "purpose", "licence"], rows, numeric=False))
