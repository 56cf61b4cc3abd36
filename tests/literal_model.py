"""A model whose answers a test can foresee, with no TensorFlow."""

import re

import numpy as np

from keras_entail.prediction.base_predictor import BasePredictor

IGNORED = {"it", "matters", "is", "about", "the", "a", "not"}


def words(text):
    return set(re.findall(r"\w+", text.decode().lower()))


class Literal(BasePredictor):
    """A premise entails a hypothesis if it has all its words, and contradicts it if one has "not".

    Attributes:
        asked: Each pair that it has judged.
        favourite: A word that makes any hypothesis likelier.
    """

    def __init__(self, labels=("contradiction", "entailment", "neutral"), favourite=None):
        self.labels, self.favourite, self.asked = labels, favourite, []

    def _probabilities(self, premise, hypothesis):
        self.asked.append((premise.decode(), hypothesis.decode()))
        have, wanted = words(premise), words(hypothesis)
        odds = np.ones(3)
        agree = ("not" in have) == ("not" in wanted)
        odds[int(agree) if wanted - IGNORED <= have else 2] = 18
        odds[1] *= 1000 if self.favourite in wanted else 1
        return odds / odds.sum()

    def _outputs(self, premises, hypotheses):
        pairs = list(zip(premises, hypotheses, strict=True))
        valid = np.array([all(0 < len(text.split()) <= 512 for text in pair) for pair in pairs])
        rows = zip(pairs, valid, strict=True)
        probabilities = np.array([self._probabilities(*p) if ok else [0.0] * 3 for p, ok in rows])
        classes = np.array([label.encode() for label in self.labels], object)
        return {
            "classes": classes[None],
            "label": np.where(valid, classes[probabilities.argmax(1)], b""),
            "probabilities": probabilities,
            "valid": valid,
        }
