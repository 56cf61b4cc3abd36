"""From what the user gave to checked splits. Nothing here imports TensorFlow."""

import contextlib
import dataclasses
import logging
import math
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from keras_entail.corpora.corpus import Corpus
from keras_entail.data.columns import PARTS, Columns
from keras_entail.data.labels import check_labels, infer_labels, with_gold_labels
from keras_entail.data.pairs import Pair, checksum
from keras_entail.data.reader import PairSource, as_pairs, is_rows
from keras_entail.data.reading import Reading
from keras_entail.errors import InputError
from trainers.jobs.job import Job

_LOG = logging.getLogger(__name__)

_DEV_SHARE = 0.1
_MOST_DEV_PAIRS = 5000


def gather(
    train: Corpus | PairSource | Sequence[PairSource],
    dev: PairSource | None,
    test: PairSource | None,
    job: Job,
) -> Corpus:
    """Reads `train()`'s data arguments into one corpus."""
    reading = job.reading
    if isinstance(train, Corpus):
        corpus = train.relabelled(reading)
    else:
        parts = [
            as_pairs(each, "train", reading=reading, split="train") for each in _sources(train)
        ]
        name = ", ".join(Path(part[0].source).name for part in parts if part)
        corpus = Corpus(name, parts)
    given = {"dev": dev, "test": test}
    for split, source in given.items():
        if source is not None:
            pairs: Any = as_pairs(source, split, reading=reading, split=split)
            if not pairs:
                raise InputError(f"{split}: has no rows")
            corpus = dataclasses.replace(corpus, **{split: pairs})
    return corpus


def _sources(given: Any) -> Any:
    several = isinstance(given, list | tuple) and given and all(map(is_rows, given))
    return given if several else [given]


def checked(corpus: Corpus, labels: Sequence[str] | None, folds: int | None = None) -> Corpus:
    """Returns the corpus with its classes settled, only rows with a gold label, and a dev split."""
    named = check_labels(labels) if labels else None
    classes = named or corpus.labels or infer_labels(p for part in corpus.train for p in part)

    def gold(pairs: Sequence[Pair]) -> list[Pair]:
        kept = with_gold_labels(pairs, classes, named)
        if pairs and not kept:
            raise InputError(f"{pairs[0].source}: no row has a gold label")
        return kept

    train, dev, test = [gold(part) for part in corpus.train], gold(corpus.dev), gold(corpus.test)
    if not train or not all(train):
        raise InputError("train: has no rows")
    if folds and dev:
        raise InputError("--folds chooses by the training rows; leave out the dev file, or --folds")
    if folds:  # each row is held out once
        dev = [pair for part in train for pair in part]
    elif not dev:
        train, dev = _set_aside(train)
    return dataclasses.replace(corpus, train=train, dev=dev, test=test, labels=classes)


def fold_numbers(pairs: Sequence[Pair], folds: int) -> dict[tuple[str, ...], int]:
    """Deals the pairs out label by label, by their `likeness`. The seed plays no part."""
    labels = {likeness(pair): pair.label for pair in pairs}
    if len(labels) < 2 * folds:
        raise InputError(f"--folds {folds} needs at least {2 * folds} different rows")
    keys = random.Random(0).sample(sorted(labels), len(labels))
    order = list(dict.fromkeys(labels[key] for key in keys))  # by no name, which may change
    keys.sort(key=lambda key: order.index(labels[key]))
    return {key: number % folds for number, key in enumerate(keys)}


def likeness(pair: Pair) -> tuple[str, ...]:
    """Pairs that differ only in case, spaces or a closing mark have the same."""
    return tuple("".join(side.casefold().split()).rstrip(".!") for side in _sentences(pair))


def with_unlabelled(corpus: Corpus, given: Corpus, more: Any, reading: Reading) -> Corpus:
    """Adds rows for a teacher: those of `given` without a gold label, and `more` as further files.

    Pairs of dev and test are left out of them.
    """
    scored = {_sentences(pair) for pair in (*corpus.dev, *corpus.test)}

    def kept(pairs: Sequence[Pair]) -> list[Pair]:
        return [dataclasses.replace(p, label=None) for p in pairs if _sentences(p) not in scored]

    train = [
        [*part, *kept([pair for pair in whole if pair.label is None])]
        for part, whole in zip(corpus.train, given.train, strict=True)
    ]
    for source in () if more is None else _sources(more):
        pairs = _read_unlabelled(source, reading)
        train.append(kept(pairs))
        name = pairs[0].source if pairs else "unlabelled"
        if not train[-1]:
            raise InputError(f"{name}: has no rows that are not in dev or test")
        _LOG.info(
            "%s: %s of %s rows are to be model-labelled",
            name,
            f"{len(train[-1]):,}",
            f"{len(pairs):,}",
        )
    return dataclasses.replace(corpus, train=train)


def _read_unlabelled(source: PairSource, reading: Reading) -> list[Pair]:
    """Such a file has the usual columns, as those made here do, or else the training files'."""
    columns = Columns.parse(reading.columns).named
    named = [f"{part}={name}" for part, name in columns if part in PARTS[:2]]
    rows: Any = list(source) if isinstance(source, Iterator) else source  # it may be read twice

    def read(columns: Sequence[str] | None) -> list[Pair]:
        own = Reading(columns, reading.encoding)
        return as_pairs(rows, "unlabelled", reading=own, labelled=False, split="train")

    if named:
        with contextlib.suppress(InputError):
            return read(None)
    return read(named)


def _sentences(pair: Pair) -> tuple[str, str]:
    return pair.premise, pair.hypothesis


def _set_aside(train: list[list[Pair]]) -> tuple[list[list[Pair]], list[Pair]]:
    """Moves some pairs, with their repeats, to dev. The seed plays no part, so runs compare."""
    # Each file's first pair stays, so that none is left empty. So does a row of each label.
    staying = {_sentences(part[0]) for part in train}
    distinct = sorted({_sentences(pair) for part in train for pair in part} - staying)
    if not distinct:
        raise InputError(f"{train[0][0].source}: too few rows to set any aside; give --dev")
    count = min(math.ceil(_DEV_SHARE * len(distinct)), _MOST_DEV_PAIRS)
    chosen = set(random.Random(0).sample(distinct, count))
    rows = [pair for part in train for pair in part]
    known = {pair.label for pair in rows if _sentences(pair) not in chosen}
    chosen -= set({p.label: _sentences(p) for p in rows if p.label not in known}.values())
    trained = {likeness(pair) for pair in rows if _sentences(pair) not in chosen}
    chosen -= {_sentences(pair) for pair in rows if likeness(pair) in trained}
    if not (dev := [pair for pair in rows if _sentences(pair) in chosen]):
        raise InputError(f"{train[0][0].source}: too few rows to set any aside; give --dev")
    _LOG.info("No dev file: %d training rows are set aside to choose the best epoch", len(dev))
    return [[pair for pair in part if _sentences(pair) not in chosen] for part in train], dev


def check_weights(weights: Sequence[float] | None, corpus: Corpus) -> None:
    if weights is None:
        return
    if len(weights) != len(corpus.train) or not all(0 < w < math.inf for w in weights):
        raise InputError(
            f"--train-weights needs one positive number for each of the {len(corpus.train)} "
            f"training files, not {list(weights)}"
        )


def fingerprint(corpus: Corpus) -> dict[str, Any]:
    """Returns each split's size and checksum."""
    splits = {f"train_{n}" if n > 1 else "train": part for n, part in enumerate(corpus.train, 1)}
    splits |= {"dev": corpus.dev, "test": corpus.test}
    return {
        name: {"rows": len(rows), "sha256": checksum(rows)} for name, rows in splits.items() if rows
    }


def count_unlabelled(corpus: Corpus) -> dict[str, int]:
    train = [pair for part in corpus.train for pair in part]
    splits = {"train": train, "dev": corpus.dev, "test": corpus.test}
    return {name: sum(pair.label is None for pair in rows) for name, rows in splits.items()}
