"""A probability model as it is saved: strings in, denotational probabilities out."""

from typing import Any

import keras
import tensorflow as tf

from keras_entail.data.columns import PROBABILITIES
from keras_entail.models.pair_model import PairModel
from keras_entail.numeric.probability_space import OUTPUTS
from keras_entail.runs.folder import PROBABILITY_MODEL


@keras.saving.register_keras_serializable(package="keras_entail")
class ProbabilityModel(PairModel):
    """Joins a `Preprocessor` and a network into one model from raw pairs to their probabilities.

    This is what the `model.keras` of `python -m trainers.denotation` holds. The network embeds
    each sentence as a region of a probability space. The regions' volumes are P(premise) and
    P(hypothesis), that of their intersection is the joint probability, and
    `P(hypothesis | premise) = P(premise, hypothesis) / P(premise)`.

    Args:
        preprocessor: A `Preprocessor`.
        network: A functional model from the preprocessor's outputs to those of
            `OrderEmbeddingProbability` or `BoxEmbeddingProbability`, with the hypothesis as x
            and the premise as y.
        traits: What the model's registry entry declares. By default it is inferred.

    Call arguments:
        inputs: `{"premise": ..., "hypothesis": ...}` or a tuple of the two,
            strings of shape `[batch]`.

    Returns:
        `p_premise`, `p_hypothesis`, `p_joint`, `p_hypothesis_given_premise` and `valid`, each
        `[batch]`. A row that is not valid has probabilities of 0.

    Example:

    >>> from keras_entail.layers import MaskedPooling, OrderEmbeddingProbability, Preprocessor
    >>> names = ("premise_ids", "hypothesis_ids")
    >>> inputs = {name: keras.Input((None,), dtype="int32", name=name) for name in names}
    >>> embed, pool = keras.layers.Embedding(515, 4, "ones"), MaskedPooling("max")
    >>> y, x = (-pool(embed(ids), keras.ops.not_equal(ids, 0)) for ids in inputs.values())
    >>> network = keras.Model(inputs, OrderEmbeddingProbability()(x, y))
    >>> answers = ProbabilityModel(Preprocessor(["a", "dog"]), network)((["a dog"], ["dog"]))
    >>> round(float(answers["p_hypothesis_given_premise"][0]), 2)
    1.0
    """

    _head = PROBABILITY_MODEL

    def numbers(self, outputs: Any, valid: tf.Tensor) -> dict[str, tf.Tensor]:
        names = zip(PROBABILITIES, OUTPUTS, strict=True)
        found = {name: tf.where(valid, tf.exp(outputs[log]), 0.0) for name, log in names}
        return {**found, "valid": valid}
