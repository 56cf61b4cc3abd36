"""A parser that runs inside the graph: it scores the gaps between words."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from keras_entail.frozen import Frozen
from keras_entail.models import blocks
from keras_entail.models.settings import ParserSettings
from keras_entail.numeric.bidirectional_lstm import BidirectionalLSTM
from keras_entail.pipelines.grouping import fold_groups
from keras_entail.text.lookup import known_words, word_ids, word_lookup
from keras_entail.trees.gaps import transitions_from_gaps


@keras.saving.register_keras_serializable(package="keras_entail")
class Parser(Frozen, keras.Model):
    """Gives tokens an unlabelled binary tree, inside the graph, for `TreeComposition` to follow.

    The network gives a score `s[i]` to the gap after each word. The sentence is split at
    `argmax(s)`, and each part again at its own best gap, until single words are left. The layer is
    frozen. `keras_entail.load_parser().model` is a trained one for English.

    Args:
        words: The known words, as for `Preprocessor`.
        network: A model from `{"ids": [batch, words]}`, padded with 0, to `[batch, words]` scores.

    Call arguments:
        tokens: Ragged strings in lower case, `[batch, (words)]`.

    Returns:
        Ragged int32 transitions, `[batch, (2 * words - 1)]`, in which 0 shifts a word and 1 joins
        the last two nodes. A row without tokens has none.

    Example:

    >>> import keras_entail
    >>> parser = keras_entail.load_parser().model
    >>> parser(tf.ragged.constant([["a", "dog", "runs"]])).to_list()
    [[0, 0, 1, 0, 1]]
    """

    _parts = ("network",)

    def __init__(self, words: Sequence[str], network: keras.Model, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False
        self.lookup = word_lookup(words)
        self.network = network
        self.built = True

    def call(self, tokens: tf.RaggedTensor) -> tf.RaggedTensor:
        self.require_weights()
        ids = word_ids(self.lookup, tokens)
        lengths = ids.row_lengths()
        counts = tf.maximum(2 * lengths - 1, 0)
        splits = tf.pad(tf.cumsum(counts), [[1, 0]])

        def parse_group(rows: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
            scores = self.network({"ids": tf.gather(ids, rows).to_tensor()}, training=False)
            trees = transitions_from_gaps(scores, tf.gather(lengths, rows))
            places = tf.ragged.range(tf.gather(splits, rows), tf.gather(splits, rows + 1)).values
            return tf.tensor_scatter_nd_update(values, places[:, None], trees.values)

        values = fold_groups(lengths, parse_group, tf.zeros([splits[-1]], tf.int32))
        return tf.RaggedTensor.from_row_splits(values, splits, validate=False)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "words": known_words(self.lookup)}


def build(blueprint: blocks.Blueprint, settings: ParserSettings) -> keras.Model:
    """Returns the network as it is trained: word vectors, a narrow projection, and the scorer."""
    ids = keras.Input((None,), dtype="int32", name="ids")
    words = keras.layers.Dropout(settings.dropout)(blocks.word_embedding(blueprint)(ids))
    words = keras.layers.Dense(settings.word_units, use_bias=False, name="projection")(words)
    return keras.Model({"ids": ids}, _scorer(settings)([words, ops.not_equal(ids, 0)]))


def compact(network: keras.Model) -> keras.Model:
    """Returns a trained network with its projection folded into a table of float16."""
    (vectors,), (kernel,) = (network.get_layer(n).get_weights() for n in ("words", "projection"))
    table = (vectors @ kernel).astype(np.float16)
    ids = keras.Input((None,), dtype="int32", name="ids")
    embed = keras.layers.Embedding(
        *table.shape, "zeros", weights=table, dtype="float16", name="words"
    )
    scores = network.get_layer("scorer")([ops.cast(embed(ids), "float32"), ops.not_equal(ids, 0)])
    return keras.Model({"ids": ids}, scores)


def _scorer(settings: ParserSettings) -> keras.Model:
    words = keras.Input((None, settings.word_units))
    present = keras.Input((None,), dtype="bool")
    states = words
    for _ in range(2):
        states = BidirectionalLSTM(settings.units)(states, present)
        states = keras.layers.Dropout(settings.dropout)(states)
    # A window of two, padded on the right, sees the words on both sides of a gap.
    gaps = keras.layers.Conv1D(settings.units, 2, padding="same", activation="relu")(states)
    scores = keras.layers.Dense(1, use_bias=False, dtype="float32")(gaps)
    return keras.Model([words, present], ops.squeeze(scores, -1), name="scorer")
