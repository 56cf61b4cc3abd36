"""A sentence's vector, for a model that reads each sentence by itself."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from keras_entail.models.blocks import sentence_encoder, taken_by
from keras_entail.models.pair_model import PairModel
from keras_entail.pipelines.grouping import map_groups


def embedder(
    model: PairModel, encode: Callable[..., Any] | None = None
) -> Callable[..., Any] | None:
    """Returns the function from strings to `embedding` and `valid`; None if there are no vectors.

    `encode` takes premises and hypotheses, in place of the preprocessor's own.
    """
    if not (encoder := sentence_encoder(model.network)):
        return None

    def embed(text: tf.Tensor) -> dict[str, tf.Tensor]:
        sides = text, tf.fill(tf.shape(text), ".")
        features, valid = encode(*sides) if encode else model.preprocessor.encode(sides)
        vectors, _ = map_groups(encoder, taken_by(encoder, features), encoder.output)
        return {"embedding": tf.where(valid[:, None], vectors, 0.0), "valid": valid}

    return embed
