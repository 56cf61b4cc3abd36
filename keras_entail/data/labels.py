"""A corpus's classes, and each row's place among them."""

import dataclasses
import logging
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from keras_entail.data.pairs import Pair, places
from keras_entail.errors import InputError

_LOG = logging.getLogger(__name__)

ENTAILMENT_LABELS = ("entailment", "neutral", "contradiction")
TWO_WAY_LABELS = ("entailment", "not_entailment")
ENTAILMENT, NEUTRAL, CONTRADICTION, NOT_ENTAILMENT = *ENTAILMENT_LABELS, TWO_WAY_LABELS[1]
# SNLI and MultiNLI write "-" where the annotators did not agree; TFDS and Hugging Face write -1.
# The others are how R, pandas, Excel and databases write a missing value.
_NO_GOLD_LABEL = {"", "-", "-1", "-1.0", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"}
_ENTAILED = ("entailment", "entailed", "entails", "entail", "supports", "supported", "support")
# What corpora call the classes, without case or punctuation.
_SPELLINGS = {
    ENTAILMENT: (*_ENTAILED, "e", "yes", "y", "true", "consistent", "faithful"),
    NEUTRAL: (
        *("neutral", "n", "unknown", "uncertain", "nei", "noinfo", "maybe", "neither"),
        *("undetermined", "unverifiable"),
        *("notenoughinfo", "notenoughinformation"),
    ),
    CONTRADICTION: (
        *("contradiction", "c", "contradictory", "contradicts", "contradict", "contradicted"),
        *("refutes", "refuted", "refute"),
    ),
    NOT_ENTAILMENT: (
        *(no + word for no in ("not", "non", "no", "un") for word in _ENTAILED),
        *("no", "false", "partiallysupported", "inconsistent", "unfaithful"),
    ),
}
_MEANINGS = {word: meaning for meaning, words in _SPELLINGS.items() for word in words}
_NUMBER = re.compile(r"\d{1,9}(\.0)?")


def check_labels(labels: Sequence[str]) -> tuple[str, ...]:
    """Returns the names that the user gave, if they can be a model's classes."""
    names = tuple(str(label).strip() for label in labels)
    distinct = {name.casefold() for name in names if name}
    if isinstance(labels, str) or len(distinct) < max(2, len(names)):
        raise InputError(f"--labels needs two or more different names, not {labels!r}")
    if taken := distinct & _NO_GOLD_LABEL:
        raise InputError(
            f"--labels cannot have {taken.pop()}, which marks a row without a gold label"
        )
    return names


def infer_labels(pairs: Iterable[Pair]) -> tuple[str, ...]:
    """Returns the classes in `pairs`: entailment, neutral, contradiction, or else sorted.

    They keep their spelling, unless several spellings mean the same.
    """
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
    meant = _known_meanings(first)
    classes = [label for label in (*ENTAILMENT_LABELS, NOT_ENTAILMENT) if label in meant.values()]
    if first.keys() <= set(ENTAILMENT_LABELS):
        return tuple(classes)
    if {*classes} >= {*ENTAILMENT_LABELS}:  # another is far more often a slip than a fourth class
        for label, pair in first.items():
            if meant.get(label) not in ENTAILMENT_LABELS:
                raise _unknown(pair, ENTAILMENT_LABELS)
    if len(meant) == len(first) > len(classes) > 1:  # files that spell them differently
        return tuple(classes)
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
    names = {pair.label: pair.label for pair in pairs if pair.label is not None}
    spellings = {label.casefold() for label in labels}
    numbers = {n for n in names if n.casefold() not in spellings and _NUMBER.fullmatch(n)}
    for number in numbers:
        if numbered and int(float(number)) < len(numbered):
            names[number] = numbered[int(float(number))]
    classes = same_labels([*names.values(), *(numbered or () if numbers else ())], labels)
    kept = []
    for pair in pairs:
        if pair.label is None:
            continue
        if (name := classes.get(names[pair.label])) is None:
            unnamed = pair.label in numbers and numbered is None
            raise _numbered(pair) if unnamed else _unknown(pair, labels)
        kept.append(pair if name == pair.label else dataclasses.replace(pair, label=name))
    if dropped := [pair for pair in pairs if pair.label is None]:
        _LOG.info("%d of %d rows have no gold label: %s", len(dropped), len(pairs), places(dropped))
    return kept


def meanings(names: Iterable[str], stored: Mapping[str, str] | None = None) -> dict[str, str]:
    """Returns what each name means: one of `ENTAILMENT_LABELS`, or `not_entailment`.

    The names are judged together, and if one is of another kind the result is empty. So
    `c` is contradiction among `e, n, c`, and nothing among `a, b, c`. A model whose names
    say nothing, such as `Tick, Ask, Flag`, may have `stored` what they mean.
    """
    if stored:
        return dict(stored)
    plain = {name: _plain(name) for name in names}
    words = set(plain.values())
    if not words <= _MEANINGS.keys():
        return {}
    table = dict(_MEANINGS)
    if "y" in words:
        table["n"] = NOT_ENTAILMENT
    meant = {table[word] for word in words}
    denials = [word for word in words if table[word] == NOT_ENTAILMENT]
    if meant >= {NEUTRAL, NOT_ENTAILMENT} and CONTRADICTION not in meant:  # true, neutral, false
        table |= dict.fromkeys({*denials} & {"n", "no", "false", "inconsistent"}, CONTRADICTION)
    elif meant == {ENTAILMENT, CONTRADICTION, NOT_ENTAILMENT} and len(words) == 3:
        table |= dict.fromkeys({*denials} - {"no", "false", "notentailment"}, NEUTRAL)
    elif "entails" in words and CONTRADICTION not in meant:  # SciTail
        table["neutral"] = NOT_ENTAILMENT
    return {name: table[word] for name, word in plain.items()}


def same_labels(names: Iterable[str], classes: Sequence[str]) -> dict[str, str]:
    """Returns the class for each of `names` that is, or means the same as, one of `classes`."""
    names = list(names)
    spelled = {label.casefold(): label for label in classes}
    theirs = meanings(classes)
    ours = _known_meanings(names)
    # Classes that mean the same, such as "yes" and "true", are told apart by their names alone.
    meant = {m: label for label, m in theirs.items() if [*theirs.values()].count(m) == 1}
    found = {n: spelled.get(n.casefold()) or meant.get(ours.get(n, "")) for n in names}
    return {name: label for name, label in found.items() if label}


def _known_meanings(names: Collection[str]) -> dict[str, str]:
    """One slip must not hide what the others mean, yet a letter among strangers means nothing."""
    known = [name for name in names if _plain(name) in _MEANINGS]
    return meanings(name for name in known if len(name) > 1 or 2 * len(known) > len(names))


def is_numbered(label: str | None) -> bool:
    return _NUMBER.fullmatch(label or "") is not None


def is_no_label(text: str) -> bool:
    return text.casefold() in _NO_GOLD_LABEL


def looks_like_label(text: str) -> bool:
    return _plain(text) in _MEANINGS or _NUMBER.fullmatch(text.strip()) is not None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _numbered(pair: Pair) -> InputError:
    return InputError(
        f"{pair.place}: the label {pair.label} is a number, and corpora number their classes "
        "differently; name them from 0 up, as in --labels entailment,neutral,contradiction"
    )


def _unknown(pair: Pair, labels: Sequence[str]) -> InputError:
    return InputError(
        f"{pair.place}: unknown label {pair.label!r:.60}; the labels are {', '.join(labels)} "
        "(say what it means with --label-map OLD=NEW; to train on it, list all with --labels)"
    )
