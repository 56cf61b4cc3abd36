"""A corpus: its splits, and how `--data` finds them."""

import dataclasses
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from keras_entail.data.pairs import Pair
from keras_entail.data.reader import as_pairs
from keras_entail.data.reading import AS_USUAL, Reading
from keras_entail.errors import InputError
from keras_entail.files import TextFile, archive_members, is_archive

_LOG = logging.getLogger(__name__)

# For each way of grouping, each group's name and rows.
Breakdown = Mapping[str, Mapping[str, Sequence[int]]]

_SPLIT_WORDS = {
    "train": {"train", "training"},
    "dev": {"dev", "development", "val", "valid", "validation", "trial"},
    "test": {"test", "testing"},
}
# SNLI and MultiNLI have each split as this too, and are read in the first of the formats.
_TWINS = re.compile(r"(snli|multinli)_\d\.\d_\w+\.txt")
_FORMATS = (".jsonl", ".ndjson", ".json", ".parquet", ".tsv", ".csv", ".xlsx", ".txt", ".xml")


@dataclasses.dataclass(frozen=True)
class Corpus:
    """Labelled pairs in their splits.

    Attributes:
        name: What results call it.
        train: The training rows, one list for each file.
        dev: The rows that choose the best epoch; if empty, training rows are set aside.
        test: The rows that are scored once, at the end; may be empty.
        labels: The classes, if the corpus fixes them.
        generated: Whether a program wrote the rows. Such a corpus gets no pretrained vectors.
        symbolic: Whether the rows are formulas and not English. Their symbols are taken as they
            stand, with no tokenizer, parser or pretrained vectors.
        breakdown: Groups rows, to be scored by group.
    """

    name: str
    train: Sequence[Sequence[Pair]]
    dev: Sequence[Pair] = ()
    test: Sequence[Pair] = ()
    labels: tuple[str, ...] | None = None
    generated: bool = False
    symbolic: bool = False
    breakdown: Callable[[Sequence[Pair]], Breakdown] | None = None

    def with_splits_of(self, other: "Corpus") -> "Corpus":
        """Returns this corpus with the dev and test rows that `other` has."""
        return dataclasses.replace(self, dev=other.dev or self.dev, test=other.test or self.test)

    def relabelled(self, reading: Reading) -> "Corpus":
        """Returns this corpus after `--label-map`, which reading a file applies by itself."""
        if not reading.label_map:
            return self

        def renamed(pairs: Sequence[Pair]) -> list[Pair]:
            return [dataclasses.replace(pair, label=reading.label(pair.label)) for pair in pairs]

        labels = tuple(dict.fromkeys(filter(None, map(reading.label, self.labels or ()))))
        return dataclasses.replace(
            self,
            train=list(map(renamed, self.train)),
            dev=renamed(self.dev),
            test=renamed(self.test),
            labels=labels or None,
        )


def read_corpus(
    train: Sequence[TextFile],
    dev: Sequence[TextFile],
    test: Sequence[TextFile],
    *,
    reading: Reading = AS_USUAL,
    labelled: bool = True,
) -> Corpus:
    """Reads each split's files."""

    def read(files: Sequence[TextFile], split: str) -> list[list[Pair]]:
        tables = [
            as_pairs(file, split, reading=reading, labelled=labelled, split=split) for file in files
        ]
        for file, pairs in zip(files, tables, strict=True):
            if not pairs:
                raise InputError(f"{file}: has no {split} rows")
            _LOG.info("Read %s rows from %s", f"{len(pairs):,}", file)
        return tables

    return Corpus(
        name=", ".join(file.name for file in train),
        train=read(train, "train"),
        dev=[pair for pairs in read(dev, "dev") for pair in pairs],
        test=[pair for pairs in read(test, "test") for pair in pairs],
    )


def find_splits(place: Path) -> dict[str, list[TextFile]]:
    """Finds at most one file for each split in a folder or archive, by the words in its name."""
    files = [TextFile(place)] if _is_whole_sick(TextFile(place)) else data_files(place)
    whole = list(filter(_is_whole_sick, files))
    if len(whole) == 1 and not files_of_split(files, "train"):
        return dict.fromkeys(_SPLIT_WORDS, whole)
    found = {split: files_of_split(files, split) for split in _SPLIT_WORDS}
    # MultiNLI's test labels are not public, so its mismatched dev set is commonly the test set.
    mismatched = [file for file in found["dev"] if "mismatched" in _words(file)]
    if mismatched and len(found["dev"]) == 2:
        found["dev"] = [file for file in found["dev"] if file not in mismatched]
        found["test"] = mismatched
    if not found["train"]:
        names = ", ".join(file.name for file in files[:10]) or "no data files"
        raise InputError(
            f"{place}: no file has 'train' in its name (it holds {names}); "
            "name the files with --train, --dev and --test"
        )
    for split, candidates in found.items():
        if len(candidates) > 1:
            raise InputError(
                f"{place}: {' and '.join(file.name for file in candidates)} could each be the "
                f"{split} split; name the files with --train, --dev and --test"
            )
    chosen = [file for candidates in found.values() for file in candidates]
    for file in chosen:
        if chosen.count(file) > 1:
            raise InputError(
                f"{file}: its name fits two splits; name the files with --train, --dev and --test"
            )
    return found


def _is_whole_sick(file: TextFile) -> bool:
    """Whether this is SICK's full release: one file, whose rows name their splits."""
    return file.name.lower().removesuffix(".gz") == "sick.txt"


def files_of_split(files: Sequence[TextFile], split: str) -> list[TextFile]:
    return _one_format([file for file in files if _SPLIT_WORDS[split] & _words(file)])


def data_files(place: Path) -> list[TextFile]:
    """Lists the tables in a folder or archive; failing any, those in its one folder or archive."""
    if is_archive(place):
        return [file for file in archive_members(place) if _format(file)]
    if place.is_file():
        raise InputError(f"{place}: --data takes a folder or zip archive; give a file to --train")
    if not place.is_dir():
        raise InputError(f"{place}: no such folder; --data takes a folder, demo or tfds:NAME")
    entries = sorted(
        entry for entry in place.iterdir() if not entry.name.startswith((".", "__", "~$"))
    )
    files = [TextFile(entry) for entry in entries if entry.is_file() and _format(TextFile(entry))]
    inner = [entry for entry in entries if entry.is_dir()] or list(filter(is_archive, entries))
    return data_files(inner[0]) if not files and len(inner) == 1 else files


def _format(file: TextFile) -> str | None:
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    return suffix if suffix in _FORMATS else None


def _words(file: TextFile) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", file.name)}


def _one_format(files: Sequence[TextFile]) -> list[TextFile]:
    """Refuses files that differ only in their endings, but for those that are published so."""
    by_stem: dict[str, TextFile] = {}
    for file in sorted(files, key=lambda file: _FORMATS.index(_format(file) or "")):
        stem = str(Path(str(file).lower().removesuffix(".gz")).with_suffix(""))
        if (first := by_stem.setdefault(stem, file)) != file and not _TWINS.fullmatch(file.name):
            raise InputError(
                f"{first} and {file.name} could each be that split, and one may be older; "
                "name the files with --train, --dev and --test"
            )
    return sorted(by_stem.values(), key=str)
