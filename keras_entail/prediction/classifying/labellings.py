"""`classify`: texts under labels that the model was never trained on, built on `predict`."""

import itertools
import re
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from keras_entail.errors import InputError
from keras_entail.prediction.answers import Labelling, Prediction, not_valid
from keras_entail.prediction.classifying.neutral_texts import NEUTRAL_TEXTS
from keras_entail.text.passages import LONGEST_CLAIM, PAIR_TOKENS, estimated_tokens, stretches

TEMPLATE = "It is about {} matters."  # which suits a label that is an adjective too
NEUTRAL = "neutral"

_PAIRS_AT_ONCE = 256
_BETWEEN_SUBJECTS = re.compile(r",? (?:and/or|and|or|&) |, |(?<=\w\w) ?/ ?(?=\w\w)", re.IGNORECASE)
_ONE_SUBJECT = 120  # tokens; in a longer stretch, models lose sight of what any one part is about
_LEAST = 1e-7  # a proof may leave a class no probability at all
_MARGIN = 1.0  # by which a label's log-odds must exceed its bias, for a text to have it
_LEAST_ODDS = -5.0  # and what they must reach, however low that bias is
_TRUST_IN_NEUTRAL = 0.5  # the built-in texts are not the user's, and their whole bias overshoots
# For each model, the biases that were measured last.
_BIASES: weakref.WeakKeyDictionary[Any, tuple[Any, np.ndarray, np.ndarray]] = (
    weakref.WeakKeyDictionary()
)


def label_hypotheses(
    labels: Iterable[str] | Mapping[str, str | None], template: str, *, multi_label: bool
) -> dict[str, list[str]]:
    """Returns each label's hypotheses. A description that is a whole sentence is the only one.

    A name such as "science and technology" covers a text about either, where a model would ask for
    both. So each of its subjects has a hypothesis too.
    """
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError(f"labels must be a list of names, not {labels!r:.60}")
    names = list(labels)
    if not all(isinstance(name, str) and name.strip() for name in names):
        raise InputError(f"each label must be a name, and not empty: {names!r:.80}")
    if len(set(names)) < max(len(names), 1 if multi_label else 2):
        raise InputError(
            f"give two or more different labels, or one with --multi-label, not {names!r:.80}"
        )
    if "{}" not in template and "{label}" not in template:
        raise InputError(f"--template needs {{}} where the label goes, as in {TEMPLATE!r}")
    found = {}
    for name in names:
        description = (labels[name] if isinstance(labels, Mapping) else None) or ""
        whole = description[:1].isupper() and description.rstrip().endswith((".", "!", "?"))
        words = description or name.replace("_", " ")
        subjects = dict.fromkeys([words, *filter(None, _BETWEEN_SUBJECTS.split(words))])
        filled = [template.replace("{label}", "{}").replace("{}", each) for each in subjects]
        found[name] = [words] if whole else filled
        if estimated_tokens(found[name][0]) > LONGEST_CLAIM:
            raise InputError(f"the hypothesis for {name!r:.40} is too long for a model to read")
    return found


def labellings(
    model: Any,
    texts: Iterable[str],
    sentences: Mapping[str, Sequence[str]],
    bias: str | Iterable[str] | None,
    *,
    multi_label: bool,
) -> Iterator[Prediction | Labelling]:
    """Streams each text's answer. `sentences` has each label's hypotheses."""
    scorer, waiting = Scorer(model, list(sentences.values()), multi_label), iter(texts)
    offsets = scorer.offsets(bias)
    total = len(texts) if isinstance(texts, Sequence) else None
    with tqdm(None, "Classifying", total, False, unit=" texts", disable=None, delay=1) as bar:
        while chunk := list(itertools.islice(waiting, 1 + _PAIRS_AT_ONCE // len(sentences))):
            for scores in scorer.scores(chunk) - offsets:
                yield (_several if multi_label else _one)(list(sentences), scores)
            bar.update(len(chunk))


class Scorer:
    """Scores texts by a model's answers for `sentences`, in stretches of at most `room` tokens."""

    def __init__(self, model: Any, groups: Sequence[Sequence[str]], multi_label: bool) -> None:
        self._model, self._multi_label = model, multi_label
        self.sentences = [sentence for group in groups for sentence in group]
        self._starts = [0, *itertools.accumulate(map(len, groups[:-1]))]  # of each label's own
        self._classes = model.classes()
        self.room = PAIR_TOKENS - max(map(estimated_tokens, self.sentences))
        if multi_label:
            self.room = min(self.room, _ONE_SUBJECT)

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        """Returns `[texts, labels]` scores of entailment; NaN for a text that cannot be read.

        A label has the score of its best hypothesis. A text that is too long for the model gets
        the mean over its stretches, by their length; with several labels to a text, their best.
        """
        found = np.full((len(texts), len(self._starts)), np.nan)
        for room in (self.room, self.room // 3):  # names and figures take more tokens than prose
            rows = np.flatnonzero(np.isnan(found).any(1)).tolist()
            parts = [stretches(" ".join(texts[row].split()), room) for row in rows]
            scores = iter(self._of_stretches([part for each in parts for part in each]))
            for row, each in zip(rows, parts, strict=True):
                if own := list(itertools.islice(scores, len(each))):
                    mean = np.average(own, 0, list(map(len, each)))
                    best = np.max(own, 0) - np.log(len(own))  # each stretch is one more chance
                    found[row] = best if self._multi_label else mean
        return found

    def _of_stretches(self, parts: Sequence[str]) -> np.ndarray:
        premises = [part for part in parts for _ in self.sentences]
        answers = self._model.predict(premises, self.sentences * len(parts))
        shape = len(parts), len(self.sentences), len(self._classes.names)
        shares = np.reshape(
            [[a.probabilities[name] for name in self._classes.names] for a in answers], shape
        )
        valid = np.reshape([answer.valid for answer in answers], shape[:2]).all(1, keepdims=True)
        return np.where(valid, self.of_probabilities(shares, np), np.nan)

    def of_probabilities(self, probabilities: Any, xp: Any) -> Any:
        """From `[texts, hypotheses, classes]` to `[texts, labels]`. `xp` is NumPy, or TensorFlow's.

        A score is the log-odds of entailment; to choose one label, its logit less the mean one.
        """
        shares = xp.maximum(probabilities, _LEAST)
        entailed = self._classes.names.index(self._classes.entailment)
        others = [shares[..., n] for n in range(len(self._classes.names)) if n != entailed]
        rest = xp.log(sum(others)) if self._multi_label else xp.mean(xp.log(shares), axis=2)
        scores = xp.log(shares[..., entailed]) - rest
        groups = itertools.pairwise([*self._starts, len(self.sentences)])
        return xp.stack([xp.max(scores[:, start:end], axis=1) for start, end in groups], axis=1)

    def offsets(self, bias: str | Iterable[str] | None) -> np.ndarray:
        """Returns what to take off each label's score."""
        if bias is None or (isinstance(bias, str) and bias == "none"):
            return np.zeros(len(self._starts))
        if isinstance(bias, str) and bias != NEUTRAL:
            raise InputError(f"bias must be {NEUTRAL!r}, None or a list of texts, not {bias!r:.60}")
        sample = NEUTRAL_TEXTS if isinstance(bias, str) else tuple(t for t in bias if t.strip())
        if not sample:
            raise InputError("the sample that the bias is to be measured on has no texts")
        if self._multi_label:
            return np.maximum(self._mean_scores(sample) + _MARGIN, _LEAST_ODDS)
        return self._mean_scores(sample) * (_TRUST_IN_NEUTRAL if isinstance(bias, str) else 1)

    def _mean_scores(self, sample: Sequence[str]) -> np.ndarray:
        # The first text shows whether the model is still the same: a server may have a newer one.
        first = self.scores(sample[:1])
        key = self.sentences, self._starts, self._multi_label, sample
        known = _BIASES.get(self._model)
        if known and known[0] == key and np.allclose(known[1], first, atol=1e-3):
            return known[2]
        step = 1 + _PAIRS_AT_ONCE // len(self.sentences)
        starts = tqdm(
            range(1, len(sample), step), "Measuring bias", leave=False, disable=None, delay=1
        )
        scores = np.concatenate([first, *(self.scores(sample[n : n + step]) for n in starts)])
        _BIASES[self._model] = key, first, np.nanmean(scores, 0)
        return _BIASES[self._model][2]


def probabilities_of(scores: Any, xp: Any, *, multi_label: bool) -> Any:
    if multi_label:
        return 1 / (1 + xp.exp(-scores))
    shares = xp.exp(scores - xp.max(scores, axis=-1, keepdims=True))
    return shares / xp.sum(shares, axis=-1, keepdims=True)


def _one(names: Sequence[str], scores: np.ndarray) -> Prediction:
    if np.isnan(scores).any():
        return not_valid(names)
    probabilities = dict(
        zip(names, probabilities_of(scores, np, multi_label=False).tolist(), strict=True)
    )
    return Prediction(names[int(scores.argmax())], probabilities, True)


def _several(names: Sequence[str], scores: np.ndarray) -> Labelling:
    if np.isnan(scores).any():
        return Labelling("", dict.fromkeys(names, 0.0), False, [])
    probabilities = dict(
        zip(names, probabilities_of(scores, np, multi_label=True).tolist(), strict=True)
    )
    ranked = sorted(names, key=lambda name: -probabilities[name])
    return Labelling(ranked[0], probabilities, True, [n for n in ranked if probabilities[n] >= 0.5])
