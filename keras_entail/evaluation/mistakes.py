"""A classifier's mistakes, with their proofs and the trees or alignments by which it saw them."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from keras_entail.data.pairs import Pair
from keras_entail.models.blocks import taken_by
from keras_entail.numeric.cross_attention import CrossAttention
from keras_entail.pipelines.padding import pad_features
from keras_entail.prediction.answers import Prediction
from keras_entail.prediction.predictor import Predictor
from keras_entail.trees.forest import SHIFT

_SHOWN = 10
_MOST_WORDS = 60  # a longer sentence is shown as text alone


@dataclasses.dataclass
class Mistake:
    """One pair.

    Attributes:
        trees: Each sentence's: a word, or a list of two trees.
        words: The premise's and the hypothesis's tokens.
        alignment: For each word of the hypothesis, its weight on each of the premise.
        proof: What `explain` shows, if the model has logic and that proves a relation.
    """

    pair: Pair
    answer: Prediction
    trees: Sequence[Any] = ()
    words: Sequence[Sequence[str]] = ()
    alignment: Sequence[Sequence[float]] = ()
    proof: str = ""


def explained(model: Predictor[Any], wrong: Sequence[tuple[Pair, Prediction]]) -> list[Mistake]:
    """Returns the first few."""
    mistakes, reader = [Mistake(*each) for each in wrong[:_SHOWN]], model.preprocessor
    if reader.feature("logic"):  # without it, the prover would have to be loaded just for this
        for mistake in mistakes:
            found = model.explain(mistake.pair.premise, mistake.pair.hypothesis)
            mistake.proof = "" if found.relation == "#" else str(found)
    aligners = (layer for layer in model.network.layers if isinstance(layer, CrossAttention))
    aligner = None if reader.trees else next(aligners, None)  # a tree model aligns nodes, not words
    if not mistakes or not (aligner or reader.trees):
        return mistakes
    texts = reader.texts([mistake.pair for mistake in mistakes])
    tokens, trees, _ = reader.read(tf.constant([*texts[0], *texts[1]]))
    words = [[word.decode() for word in row] for row in tokens.to_list()]
    if aligner:
        first, second, _, _, similarity = aligner.input
        inside = keras.Model(model.network.input, [[first, second], similarity])
        scores = aligner.scores(
            *inside(taken_by(model.network, pad_features(reader.encode(texts)[0])))
        )
    for row, mistake in enumerate(mistakes):
        sides = row, row + len(mistakes)
        mistake.words = premise, hypothesis = [words[side] for side in sides]
        if max(len(premise), len(hypothesis)) > _MOST_WORDS:
            continue
        if trees is not None:
            mistake.trees = [_nested(words[side], trees[side].numpy()) for side in sides]
        if aligner:
            own = tf.transpose(scores[row, : len(premise), : len(hypothesis)])
            mistake.alignment = tf.nn.softmax(own).numpy().tolist()
    return mistakes


def _nested(words: Sequence[str], transitions: Sequence[int]) -> Any:
    stack: list[Any] = []
    waiting = iter(words)
    for transition in transitions:
        stack.append(next(waiting) if transition == SHIFT else [stack.pop(-2), stack.pop()])
    return stack[0]
