"""Counting the words of training text, as a preprocessor reads it."""

import collections
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from keras_entail.data.reader import as_pairs, is_file
from keras_entail.pipelines.feeds import map_strings
from keras_entail.text.vocabulary import WordCounts


def count_in_texts(reader: Any, texts: Sequence[str]) -> WordCounts:
    """Counts the tokens that a `Preprocessor` finds in the usable sentences."""

    def joined(sentences: tf.Tensor) -> tf.Tensor:
        tokens, _, valid = reader.read(sentences, parse=False)
        return tf.boolean_mask(tf.strings.reduce_join(tokens, axis=1, separator=" "), valid)

    read = (sentence for chunk in map_strings(joined, texts) for sentence in chunk.numpy())
    counts = WordCounts()
    for sentence, copies in collections.Counter(read).items():
        counts.add(sentence.decode().split(" "), copies)
    if reader.symbolic:  # a formula's symbols are nobody's secret, and each must have its own id
        counts.public |= counts.keys()
    return counts


def texts_in(data: Any) -> list[str]:
    """Returns the sentences of a source of pairs, or of a list, array or dataset of strings."""
    if isinstance(data, tf.data.Dataset):
        leaves = (leaf for element in data for leaf in tf.nest.flatten(element))
        data = [s for leaf in leaves if leaf.dtype == tf.string for s in np.ravel(leaf.numpy())]
    elif not (is_file(data) or hasattr(data, "columns") or isinstance(data, Mapping)):
        data = list(data.numpy() if tf.is_tensor(data) else data)
    if isinstance(data, list) and all(isinstance(item, str | bytes) for item in data):
        return [item.decode(errors="replace") if isinstance(item, bytes) else item for item in data]
    return [
        side for p in as_pairs(data, "data", labelled=False) for side in (p.premise, p.hypothesis)
    ]
