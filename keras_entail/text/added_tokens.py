"""The words that were added to a checkpoint's tokenizer, each of which is one id."""

import json
from typing import Any, Self

import keras
import tensorflow as tf
import tensorflow_text as tf_text

_CUT = "\ufffe"  # not a character, and so free to mark where a token starts and ends
_LONE_SPACE = "\uffff"  # nor is this one
_SPACES = r"[\s\v\x{85}\p{Z}]*"


@keras.saving.register_keras_serializable(package="keras_entail")
class AddedTokens(keras.layers.Layer):
    """Finds those tokens, and has `inner` read each stretch between them. Returns ragged ids.

    Args:
        inner: A tokenizer.
        tokens: In JSON, for each token its text, its id plus one, and whether it takes the spaces
            to its left and to its right.
        lower: Whether they are sought in the text in lower case.
        strip_accents: Likewise without its combining marks.
        space: The id plus one that a space before such a token has; 0 if it has none.
    """

    def __init__(
        self,
        inner: keras.layers.Layer,
        tokens: str,
        lower: bool = False,
        strip_accents: bool = False,
        space: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False
        self.inner, self.tokens, self.space = inner, tokens, space
        self.lower, self.strip_accents = lower, strip_accents
        texts = [token[0] for token in json.loads(tokens)] + [_LONE_SPACE] * bool(space)
        self.lookup = keras.layers.StringLookup(vocabulary=texts)
        self.built = True

    def call(self, sentences: tf.Tensor) -> tf.RaggedTensor:
        tokens, text = (
            json.loads(self.tokens),
            tf.strings.regex_replace(sentences, f"[{_CUT}{_LONE_SPACE}]", "\ufffd"),
        )
        if self.strip_accents:
            text = tf.strings.regex_replace(tf_text.normalize_utf8(text, "NFD"), r"\p{Mn}", "")
        if self.lower:
            text = tf.strings.lower(tf.strings.regex_replace(text, "\u03a3", "\u03c3"), "utf-8")
        marked = tf.strings.regex_replace(text, f"({_one_of(tokens)})", rf"{_CUT}\1{_CUT}")
        if left := [token for token in tokens if token[2]]:
            marked = tf.strings.regex_replace(
                marked, f"{_SPACES}({_CUT}(?:{_one_of(left)}){_CUT})", r"\1"
            )
        if right := [token for token in tokens if token[3]]:
            marked = tf.strings.regex_replace(
                marked, f"({_CUT}(?:{_one_of(right)}){_CUT}){_SPACES}", r"\1"
            )
        if self.space:
            marked = tf.strings.regex_replace(
                marked, rf"\s({_CUT}(?:{_one_of(tokens)}){_CUT})", rf"{_CUT}{_LONE_SPACE}\1"
            )
            tokens.append([_LONE_SPACE, self.space])
        parts = tf.strings.split(marked, _CUT)
        ids = tf.gather([0, *(token[1] for token in tokens)], self.lookup(parts.values))
        own = tf.RaggedTensor.from_row_lengths(
            tf.boolean_mask(ids, ids > 0), tf.cast(ids > 0, tf.int64)
        )
        both = tf.concat([own, self.inner(tf.where(ids > 0, "", parts.values))], axis=1)
        splits = tf.gather(both.row_splits, parts.row_splits)
        return tf.RaggedTensor.from_row_splits(both.values, splits, validate=False)

    def get_config(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("tokens", "lower", "strip_accents", "space")}
        return {
            **super().get_config(),
            **own,
            "inner": keras.saving.serialize_keras_object(self.inner),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{**config, "inner": keras.saving.deserialize_keras_object(config["inner"])})


def _one_of(tokens: list[list[Any]]) -> str:
    """Of two tokens that start at one place, the longer is meant."""
    texts = sorted((token[0] for token in tokens), key=len, reverse=True)
    return "|".join("".join(rf"\x{{{ord(letter):x}}}" for letter in text) for text in texts)
