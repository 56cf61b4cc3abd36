"""The signature `classify`, for labels that are fixed when a model is exported."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from keras_entail.prediction.classifying import labellings
from keras_entail.prediction.predictor import Predictor
from keras_entail.text.passages import FUNCTION_WORDS
from keras_entail.text.tokenizer import sanitize

Tensors = dict[str, tf.Tensor]
_SPACES = "[" + "".join(rf"\x{{{n:x}}}" for n in range(0x3001) if chr(n).isspace()) + "]+"


@dataclasses.dataclass(frozen=True)
class Labels:
    """The arguments of `Predictor.classify`, but for the texts."""

    labels: Iterable[str] | Mapping[str, str | None]
    template: str
    multi_label: bool
    bias: str | Iterable[str] | None

    def hypotheses(self) -> dict[str, list[str]]:
        return labellings.label_hypotheses(self.labels, self.template, multi_label=self.multi_label)


def classifying(predictor: Predictor[Any], wanted: Labels) -> Callable[[Any, tf.Tensor], Tensors]:
    """Returns a function of `serving_default` and the texts. Their bias is measured now.

    `Predictor.classify` splits a long text between its sentences, which no op can find. Such a text
    is not valid here, so that no answer differs.
    """
    hypotheses = wanted.hypotheses()
    scorer = labellings.Scorer(predictor, list(hypotheses.values()), wanted.multi_label)
    offsets, count = scorer.offsets(wanted.bias).astype(np.float32), len(scorer.sentences)

    def classify(judge: Any, text: tf.Tensor) -> Tensors:
        text = tf.strings.strip(tf.strings.regex_replace(sanitize(text), _SPACES, " "))
        short, rows = _estimated_tokens(text) <= scorer.room, tf.size(text)
        premises = tf.repeat(tf.where(short, text, ""), count)
        answers = judge(premises, tf.tile(scorer.sentences, [rows]))
        valid = tf.reduce_all(tf.reshape(answers["valid"], [rows, count]), axis=1)
        shares = tf.reshape(answers["probabilities"], [rows, count, len(predictor.labels)])
        scores = scorer.of_probabilities(shares, tf.experimental.numpy) - offsets
        found = labellings.probabilities_of(
            scores, tf.experimental.numpy, multi_label=wanted.multi_label
        )
        names = tf.constant(list(hypotheses))
        return {
            "label": tf.where(valid, tf.gather(names, tf.argmax(found, axis=1)), ""),
            "probabilities": tf.where(valid[:, None], tf.cast(found, tf.float32), 0.0),
            "classes": tf.tile(names[None], [rows, 1]),
            "valid": valid,
            "too_long": ~short,
        }

    return classify


def _estimated_tokens(text: tf.Tensor) -> tf.Tensor:
    """As `keras_entail.text.passages.estimated_tokens`."""
    spaced = tf.strings.regex_replace(tf.strings.lower(text, "utf-8"), r"[a-z]+|[0-9]+|\S", r" \0 ")
    pieces = tf.strings.split(spaced)

    def matching(pattern: str) -> tf.RaggedTensor:
        return pieces.with_values(tf.strings.regex_full_match(pieces.values, pattern))

    small = tf.reduce_sum(tf.cast(matching("|".join(sorted(FUNCTION_WORDS))), tf.int64), axis=1)
    letters = tf.gather(tf.where(6 * small >= pieces.row_lengths(), 8, 4), pieces.value_rowids())
    sizes, letters = (
        tf.strings.length(pieces.values),
        tf.where(matching(r"\d+|.{21,}").values, 2, letters),
    )
    tokens = tf.where(matching("[[:ascii:]]+").values, 1 + (sizes - 1) // letters, sizes)
    return tf.reduce_sum(pieces.with_values(tokens), axis=1)
