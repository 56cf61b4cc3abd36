"""From pairs to a vocabulary and to encoded examples."""

import itertools
import logging
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from keras_entail.data.pairs import UNUSABLE, Pair, places
from keras_entail.errors import InputError
from keras_entail.models.features import tensor_specs
from keras_entail.models.preprocessor import Preprocessor
from keras_entail.pipelines.counting import count_in_texts
from keras_entail.pipelines.feeds import Examples, map_strings
from keras_entail.pipelines.padding import SIDES
from keras_entail.text.vocabulary import WordCounts

_LOG = logging.getLogger(__name__)

ROW = "row of its part"


def count_tokens(reader: Preprocessor, pairs: Sequence[Pair]) -> WordCounts:
    premises, hypotheses = reader.texts(pairs)
    total = count_in_texts(reader, premises + hypotheses)
    if not total:
        raise InputError(f"{pairs[0].source}: in every row {UNUSABLE}")
    return total


def encode(
    preprocessor: Preprocessor,
    parts: Sequence[Sequence[Pair]],
    labels: Sequence[str],
    teacher: Callable[[Sequence[Pair], Sequence[str]], np.ndarray] | None = None,
    teach_labelled: bool = True,
    room: int | None = None,
) -> list[Examples]:
    """Runs the preprocessor once over all parts; skips and reports the rows that it cannot use.

    The last part is dev, which gets neither the features' `for_training` nor a teacher's answers.
    Without `teach_labelled`, the teacher is asked only about the rows that have no gold label.
    A cross-encoder has `room` for so many ids. The feature `ROW` is each row's place in its part.
    """
    pairs = [pair for part in parts for pair in part]
    mapped = map_strings(lambda *sides: preprocessor.encode(sides), *preprocessor.texts(pairs))
    chunks, valids = zip(
        *tqdm(mapped, "Preprocessing", unit=" chunks", leave=False, disable=None), strict=True
    )
    features = {name: tf.concat([chunk[name] for chunk in chunks], axis=0) for name in chunks[0]}
    trained = len(pairs) - len(parts[-1])
    for feature in preprocessor.features:
        own = {name: features[name][:trained] for name in tensor_specs(feature.provides(), None)}
        for name, rows in feature.for_training(pairs[:trained], own).items():
            features[name] = tf.concat(
                [tf.cast(rows, own[name].dtype), features[name][trained:]], 0
            )
    numbers = {label: number for number, label in enumerate(labels)}
    gold = np.array([-1 if p.label is None else numbers[p.label] for p in pairs], np.int32)
    targets = tf.constant(gold)
    if teacher:
        taught = np.zeros((len(pairs), len(labels)), np.float32)
        if asked := np.flatnonzero((gold[:trained] < 0) | teach_labelled).tolist():
            taught[asked] = teacher([pairs[row] for row in asked], labels)
        targets = tf.constant(np.column_stack([gold, taught]), tf.float32)
    valid, start, encoded = np.concatenate(valids), 0, []
    if room:
        valid &= np.sum([features[f"{side}_ids"].row_lengths() for side in SIDES], 0) <= room
    features[ROW] = tf.concat([tf.range(len(part)) for part in parts], axis=0)
    for part in parts:
        usable = valid[start : start + len(part)]
        if not usable.any():
            raise InputError(f"{part[0].source}: in every row {UNUSABLE}")
        if skipped := list(itertools.compress(part, ~usable)):
            _LOG.warning("Skipped %d rows in which %s: %s", len(skipped), UNUSABLE, places(skipped))
        encoded.append(Examples(features, targets).select(start + np.flatnonzero(usable)))
        start += len(part)
    return encoded
