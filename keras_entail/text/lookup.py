"""The table from tokens to ids."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from keras_entail.text.vocabulary import UNKNOWN_BUCKETS

# No token has a space in it, so none can be mistaken for these. A table cannot be empty.
_UNKNOWN, _PLACEHOLDER = "unknown word", "no word"


def word_lookup(words: Sequence[str]) -> keras.layers.StringLookup:
    return keras.layers.StringLookup(
        # As an array, which Keras does not search for layers.
        vocabulary=np.array(list(words) or [_PLACEHOLDER], object),
        num_oov_indices=UNKNOWN_BUCKETS,
        mask_token="",
        oov_token=_UNKNOWN,
    )


def known_words(lookup: keras.layers.StringLookup) -> list[str]:
    words = map(str, lookup.get_vocabulary(include_special_tokens=False))
    return [word for word in words if word != _PLACEHOLDER]


def word_ids(lookup: keras.layers.StringLookup, tokens: tf.RaggedTensor) -> tf.RaggedTensor:
    return tokens.with_values(tf.cast(lookup(tokens.values), tf.int32))
