"""A corpus's classes, and each row's place among them."""

import dataclasses
import logging
import re
from collections.abc import Iterable, Sequence

from keras_entail.data.pairs import Pair, places
from keras_entail.errors import InputError

_LOG = logging.getLogger(__name__)

ENTAILMENT_LABELS = ("entailment", "neutral", "contradiction")
# SNLI and MultiNLI write "-" where the annotators did not agree; TFDS and Hugging Face write -1.
NO_GOLD_LABEL = ("", "-", "-1", "-1.0")
TWO_WAY_LABELS = ("entailment", "not_entailment")
# What two-way corpora call those two, without case or punctuation.
_TWO_WAY_NAMES = {
    **dict.fromkeys(["entailment", "entailed", "entails", "yes", "true"], TWO_WAY_LABELS[0]),
    **dict.fromkeys(
        [
            f"{no}{word}"
            for no in ("not", "non", "no")
            for word in ("entailment", "entailed", "entails")
        ]
        + ["no", "false"],
        TWO_WAY_LABELS[1],
    ),
}
_NUMBER = re.compile(r"\d{1,9}(\.0)?")


def check_labels(labels: Sequence[str]) -> tuple[str, ...]:
    """Returns the names that the user gave, if they can be a model's classes."""
    names = tuple(str(label).strip() for label in labels)
    distinct = {name.casefold() for name in names if name}
    if isinstance(labels, str) or len(distinct) < max(2, len(names)):
        raise InputError(f"--labels needs two or more different names, not {labels!r}")
    if taken := distinct & {*NO_GOLD_LABEL}:
        raise InputError(
            f"--labels cannot have {taken.pop()}, which marks a row without a gold label"
        )
    return names


def infer_labels(pairs: Iterable[Pair]) -> tuple[str, ...]:
    """Returns the classes in `pairs`: entailment, neutral, contradiction, or else sorted."""
    first: dict[str, Pair] = {}
    for pair in pairs:
        if pair.label is not None:
            first.setdefault(pair.label.casefold(), pair)
    if not first:
        raise InputError("the training rows have no gold labels")
    example = next(iter(first.values()))
    if all(_NUMBER.fullmatch(label) for label in first):
        raise _numbered(example)
    if len(first) < 2:
        raise InputError(
            f"{example.source}: every row is labelled {example.label!r}; training needs two labels"
        )
    if first.keys() <= set(ENTAILMENT_LABELS):
        return tuple(label for label in ENTAILMENT_LABELS if label in first)
    if first.keys() > set(ENTAILMENT_LABELS):  # far more often a slip than a fourth class
        stray = next(pair for label, pair in first.items() if label not in ENTAILMENT_LABELS)
        raise _unknown(stray, ENTAILMENT_LABELS)
    return tuple(str(first[label].label) for label in sorted(first))


def with_gold_labels(
    pairs: Sequence[Pair], labels: Sequence[str], numbered: Sequence[str] | None = None
) -> list[Pair]:
    """Drops and counts the rows without a gold label, and spells the others' as `labels` does.

    Args:
        pairs: The rows.
        labels: The classes.
        numbered: What the labels 0, 1, 2 ... mean, if the user has said so.
    """
    spellings = {label.casefold(): label for label in labels}
    kept = []
    for pair in pairs:
        if pair.label is None:
            continue
        name = pair.label
        if name.casefold() not in spellings and _NUMBER.fullmatch(name):
            if numbered is None:
                raise _numbered(pair)
            if int(float(name)) < len(numbered):
                name = numbered[int(float(name))]
        if name.casefold() not in spellings:
            raise _unknown(pair, labels)
        name = spellings[name.casefold()]
        kept.append(pair if name == pair.label else dataclasses.replace(pair, label=name))
    if dropped := [pair for pair in pairs if pair.label is None]:
        _LOG.info("%d of %d rows have no gold label: %s", len(dropped), len(pairs), places(dropped))
    return kept


def two_way_names(names: Iterable[str]) -> dict[str, str] | None:
    """If `names` are two-way labels, returns the one of `TWO_WAY_LABELS` that each means."""
    plain = {name: re.sub(r"[\W_]", "", name.casefold()) for name in names}
    meanings = _TWO_WAY_NAMES
    if "entails" in plain.values():  # SciTail, whose neutral is all that is not entailed
        meanings = {**meanings, "neutral": TWO_WAY_LABELS[1]}
    if {*plain.values()} <= {*ENTAILMENT_LABELS} or not {*plain.values()} <= meanings.keys():
        return None
    return {name: meanings[spelling] for name, spelling in plain.items()}


def _numbered(pair: Pair) -> InputError:
    return InputError(
        f"{pair.place}: the label {pair.label} is a number, and corpora number their classes "
        "differently; name them from 0 up, as in --labels entailment,neutral,contradiction"
    )


def _unknown(pair: Pair, labels: Sequence[str]) -> InputError:
    return InputError(
        f"{pair.place}: unknown label {pair.label!r:.60}; the labels are {', '.join(labels)} "
        "(to train on others, list them all with --labels)"
    )
