"""A dependency parser that runs inside the graph: each word picks its head."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from keras_entail.english.syntax import Role, Tag, Word
from keras_entail.frozen import Frozen
from keras_entail.models import blocks
from keras_entail.models.settings import ParserSettings
from keras_entail.numeric.bidirectional_lstm import BidirectionalLSTM
from keras_entail.parsers import MAX_WORDS
from keras_entail.parsers.parses import Parse, tree_from_scores
from keras_entail.pipelines.feeds import map_strings
from keras_entail.pipelines.grouping import fold_groups
from keras_entail.text.lookup import known_words, word_lookup
from keras_entail.text.tokenizer import sanitize, tokenize
from keras_entail.text.vocabulary import FIRST_WORD_ID

_ENDINGS = 1024  # an id is a word's number times this, plus a hash of its last letters
_WORD_DROPOUT = 0.08  # of whole words, so that the ending and the context suffice for a new one
_TABLE_STEPS = 48  # to the largest usual number of the table, which then compresses well
LABELS = len(Role) + len(Tag)


def parser_ids(lookup: keras.layers.Layer, words: tf.Tensor) -> tf.Tensor:
    """Returns the network's id for each of `words`, and 0 for an empty one."""
    endings = tf.strings.substr("   " + words, -3, 3)
    ids = lookup(words) * _ENDINGS + tf.strings.to_hash_bucket_fast(endings, _ENDINGS)
    return tf.cast(tf.where(words == "", tf.zeros_like(ids), ids), tf.int32)


def split_scores(scores: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Returns the network's scores of heads, of roles and of tags. The root is its own head."""
    return scores[..., LABELS:], scores[..., : len(Role)], scores[..., len(Role) : LABELS]


@keras.saving.register_keras_serializable(package="keras_entail")
class DependencyParser(Frozen, keras.Model):
    """Gives each token its head, its role and its tag. The heads always form one tree.

    Args:
        words: The known words, the most frequent first.
        network: A model from `parser_ids` to what `split_scores` takes.

    Call arguments:
        tokens: Strings, `[batch, words]`, padded with empty ones.

    Returns:
        A `Parse`.
    """

    _parts = ("network",)

    def __init__(self, words: Sequence[str], network: keras.Model, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False
        self.lookup = word_lookup(words)
        self.network = network
        self.built = True

    def call(self, tokens: tf.Tensor) -> Parse:
        ids = parser_ids(self.lookup, tokens)
        lengths = tf.reduce_sum(tf.sign(ids), axis=1)

        def parse_group(rows: tf.Tensor, found: tf.Tensor) -> tf.Tensor:
            own = tf.gather(ids, rows)[:, : tf.reduce_max(tf.gather(lengths, rows))]
            arcs, *labels = split_scores(self.network({"ids": own}, training=False))
            parts = [tree_from_scores(arcs, own > 0)]
            parts += [tf.argmax(scores, axis=2, output_type=tf.int32) for scores in labels]
            more = tf.shape(ids)[1] - tf.shape(own)[1]
            padded = tf.pad(tf.stack(parts, axis=2), [[0, 0], [0, more], [0, 0]])
            return tf.tensor_scatter_nd_update(found, rows[:, None], padded)

        blank = tf.zeros([tf.shape(ids)[0], tf.shape(ids)[1], 3], tf.int32)
        heads, roles, tags = tf.unstack(fold_groups(lengths, parse_group, blank), 3, axis=2)
        roles = tf.where(roles == Role.ROOT.value, Role.OTHER.value, roles)
        roles = tf.where(heads == 0, Role.ROOT.value, roles)
        return Parse(tf.where(ids > 0, heads, -1), roles * tf.sign(ids), tags * tf.sign(ids))

    def rarity(self, tokens: tf.Tensor) -> tf.Tensor:
        """Returns a number that is higher for a rarer word."""
        ids = tf.cast(self.lookup(tokens), tf.int32)
        return tf.where(ids < FIRST_WORD_ID, 2**20, ids)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "words": known_words(self.lookup)}


def parse_sentences(parser: DependencyParser, sentences: Sequence[str]) -> list[list[Word]]:
    """Tokenizes and parses raw sentences. Those that are empty or too long are left out."""

    def parse(strings: tf.Tensor) -> tuple[tf.Tensor, Parse]:
        tokens = tokenize(sanitize(strings))
        lengths = tokens.row_lengths()
        tokens = tf.ragged.boolean_mask(tokens, (lengths > 0) & (lengths <= MAX_WORDS)).to_tensor()
        return tokens, parser(tokens)

    return [
        [Word(form.decode(), head, Role(role), Tag(tag)) for form, head, role, tag in own if form]
        for tokens, found in map_strings(parse, sentences)
        for own in map(zip, *(part.numpy().tolist() for part in (tokens, *found)))
    ]


def build(blueprint: blocks.Blueprint, settings: ParserSettings) -> keras.Model:
    """Returns the network as it is trained: word vectors, a narrow projection, and the scorer."""
    ids = keras.Input((None,), dtype="int32", name="ids")
    words = blocks.word_embedding(blueprint)(ids // _ENDINGS)
    words = keras.layers.Dense(settings.word_units, use_bias=False, name="projection")(words)
    return keras.Model({"ids": ids}, _scorer(settings)([words, ids]))


def compact(network: keras.Model) -> keras.Model:
    """Returns a trained network with its projection folded into a table, and all of it rounded."""
    (vectors,), (kernel,) = (network.get_layer(n).get_weights() for n in ("words", "projection"))
    table = vectors @ kernel
    step = 2.0 ** np.round(np.log2(np.quantile(np.abs(table), 0.999) / _TABLE_STEPS))
    table = (np.round(table / step) * step + 0).astype(np.float16)
    ids = keras.Input((None,), dtype="int32", name="ids")
    embed = keras.layers.Embedding(
        *table.shape, "zeros", weights=table, dtype="float16", name="words"
    )
    scorer = network.get_layer("scorer")
    scorer.set_weights([weight.astype(np.float16) for weight in scorer.get_weights()])
    return keras.Model({"ids": ids}, scorer([ops.cast(embed(ids // _ENDINGS), "float32"), ids]))


def _scorer(settings: ParserSettings) -> keras.Model:
    words, ids = keras.Input((None, settings.word_units)), keras.Input((None,), dtype="int32")
    present, units = ops.not_equal(ids, 0), settings.units
    known = ops.expand_dims(ops.cast(ids >= FIRST_WORD_ID * _ENDINGS, "float32"), -1)
    states = keras.layers.Dropout(_WORD_DROPOUT, noise_shape=(None, None, 1))(words * known)
    states = ops.concatenate([states, keras.layers.Embedding(_ENDINGS, 24)(ids % _ENDINGS)], -1)
    states = blocks.sentence_dropout(settings.dropout / 2)(states)
    for _ in range(2):
        states = BidirectionalLSTM(units)(states, present)
        states = blocks.sentence_dropout(settings.dropout)(states)
    as_child, as_head = (keras.layers.Dense(units, "leaky_relu")(states) for _ in range(2))
    arcs = ops.matmul(
        keras.layers.Dense(units, kernel_initializer="zeros")(as_child),
        ops.transpose(as_head, (0, 2, 1)),
    )
    arcs += (ops.expand_dims(ops.cast(present, "float32"), 1) - 1) * 1e4  # [batch, child, head]
    both = ops.concatenate([states, ops.matmul(ops.softmax(arcs), as_head)], axis=-1)
    labels = keras.layers.Dense(LABELS)(keras.layers.Dense(units, "relu")(both))
    return keras.Model([words, ids], ops.concatenate([labels, arcs], axis=-1), name="scorer")
