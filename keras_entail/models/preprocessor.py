"""Strings to numbers: the same ops in training and in the export."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf

from keras_entail.data.pipelines import pad_features
from keras_entail.models.blocks import SIDES
from keras_entail.text.tokenizer import MAX_TOKENS, tokenize
from keras_entail.text.vocabulary import UNKNOWN_BUCKETS

_STAND_IN = "."


@keras.saving.register_keras_serializable(package="keras_entail")
class Preprocessor(keras.layers.Layer):
    """Turns raw sentence pairs into a network's inputs.

    It takes strings, so it runs on the host: in a `tf.data` map, or in a model
    that XLA does not compile. A sentence that is empty or has over 512 tokens is
    replaced by a one-word stand-in; `encode` says which rows those are.

    Args:
        words: The known words. Id 0 is padding, unknown words are hashed over
            ids 1 to 512, and these words follow.

    Call arguments:
        inputs: `{"premise": ..., "hypothesis": ...}` or a tuple of the two,
            strings of shape `[batch]`.

    Returns:
        `premise_ids` and `hypothesis_ids`, int32 `[batch, words]`, padded with 0.

    Example:

    >>> preprocessor = Preprocessor(["a", "dog"])
    >>> preprocessor((["A dog", "dog"], ["a", "a"]))["premise_ids"].numpy().tolist()
    [[513, 514], [514, 0]]
    """

    def __init__(self, words: Sequence[str] = (), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False
        # As in Keras's own preprocessing layers, so that lists of strings can be passed.
        self._convert_input_args = False
        self._allow_non_tensor_positional_args = True
        # A table cannot be empty, and no token has a space in it.
        self.lookup = keras.layers.StringLookup(
            vocabulary=list(words) or ["no word"],
            num_oov_indices=UNKNOWN_BUCKETS,
            mask_token="",
            oov_token="unknown word",
        )
        self.built = True

    @property
    def words(self) -> list[str]:
        known = self.lookup.get_vocabulary(include_special_tokens=False)
        return [str(word) for word in known if " " not in word]

    def call(self, inputs: Any) -> dict[str, tf.Tensor]:
        features, _ = self.encode(inputs)
        return pad_features(features)

    def encode(self, inputs: Any) -> tuple[dict[str, tf.RaggedTensor], tf.Tensor]:
        """Returns the features before padding, and `[batch]` booleans for the usable rows."""
        sides = [inputs[side] for side in SIDES] if isinstance(inputs, Mapping) else inputs
        # Both sides go through each op together, which halves the cost of a small request.
        sentences = tf.reshape(tf.stack([tf.reshape(side, [-1]) for side in sides]), [-1])
        tokens, valid = self.read(sentences)
        ids = tokens.with_flat_values(tf.cast(self.lookup(tokens.flat_values), tf.int32))
        batch = tf.size(sentences) // 2
        features = {"premise_ids": ids[:batch], "hypothesis_ids": ids[batch:]}
        return features, valid[:batch] & valid[batch:]

    def read(self, sentences: tf.Tensor) -> tuple[tf.RaggedTensor, tf.Tensor]:
        """Returns each sentence's tokens, or the stand-in's, and whether they are its own."""
        tokens = tokenize(sentences)
        lengths = tokens.row_lengths()
        valid = (lengths > 0) & (lengths <= MAX_TOKENS)
        return _rows_or(tokens, valid, _STAND_IN), valid

    def compute_output_spec(self, inputs: Any) -> dict[str, keras.KerasTensor]:
        batch = keras.tree.flatten(inputs)[0].shape[0]
        return {f"{side}_ids": keras.KerasTensor((batch, None), "int32") for side in SIDES}

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "words": self.words}


def _rows_or(rows: tf.RaggedTensor, keep: tf.Tensor, filler: Any) -> tf.RaggedTensor:
    """Replaces each row that is not to be kept by `[filler]`."""
    values = tf.concat([rows.flat_values, [filler]], axis=0)
    starts = tf.where(keep, rows.row_starts(), rows.row_splits[-1])
    picked = tf.ragged.range(starts, starts + tf.where(keep, rows.row_lengths(), 1))
    return picked.with_flat_values(tf.gather(values, picked.flat_values))
