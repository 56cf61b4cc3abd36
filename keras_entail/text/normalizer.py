"""Tokens to the words that a denotation graph's phrases have, in TensorFlow ops."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf

_NO_WORD = "no word"  # no token has a space in it, and a table cannot be empty


@keras.saving.register_keras_serializable(package="keras_entail")
class PhraseNormalizer(keras.layers.Layer):
    """Turns the tokens of "The men in red hats are running." into `man wear red hat run`.

    The arguments are the fields of `forms.Spelling`.
    """

    def __init__(
        self,
        forms: Mapping[str, str],
        garments: Sequence[str],
        modifiers: Sequence[str],
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False
        # As one string each, since Keras would walk through a long list whenever it tracks layers.
        self._words, self._forms = " ".join(forms), " ".join(forms.values())
        self._garments, self._modifiers = " ".join(garments), " ".join(modifiers)
        self.lookup = keras.layers.StringLookup(
            vocabulary=[*forms, _NO_WORD], oov_token="unknown word"
        )
        self.built = True

    def call(self, tokens: tf.RaggedTensor) -> tf.RaggedTensor:
        rows = self.lookup(tokens.values)  # 0 for a word that stays as it is
        forms = tf.gather(tf.constant(["", *self._forms.split(" ")]), rows)
        words = tf.where(rows > 0, forms, tokens.values)
        words = tf.strings.regex_replace(words, r"^[^\pL\pN]+$", "")
        text = tf.strings.reduce_join(tokens.with_values(words), axis=1, separator=" ")
        text = tf.strings.regex_replace(text, r"(^| )(?:dress|dressed|clad) +in\b", r"\1wear")
        if self._garments:
            outfit = rf"(?: +{_any_of(self._modifiers)})* +{_any_of(self._garments)}(?: |$)"
            text = tf.strings.regex_replace(text, rf"(^| )in({outfit})", r"\1wear\2")
        return tf.strings.split(text)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "forms": dict(zip(self._words.split(), self._forms.split(" "), strict=False)),
            "garments": self._garments.split(),
            "modifiers": self._modifiers.split(),
        }


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(map(re.escape, words.split()))})"
