"""Which class of a trained head each of a user's labels is, by how the model answers their rows."""

import dataclasses
import logging
import random
from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment

from keras_entail.models.classifier import Classifier
from keras_entail.prediction.predictor import Predictor
from trainers.starts.start import TrainingText
from trainers.starts.transfer import Pretrained

_LOG = logging.getLogger(__name__)
_ROWS_OF_A_LABEL = 100
_LEAST_LIFT = 0.1  # by which a class must be likelier on a label's rows than on those of the others


def matched(
    head: Pretrained, text: TrainingText, classifier: Callable[[], Classifier | None]
) -> Pretrained:
    """Returns the head with a class for each label that has none by its name, and fits one."""
    named = head.classes_for(text.labels)
    labels = sorted({str(pair.label) for pair in text.pairs} & {*text.labels})
    unknown = [label for label in labels if label not in named]
    free = [name for name in head.labels if name not in named.values()]
    if not (unknown and free and len(labels) > 1 and (model := classifier())):
        return head
    judge, means = Predictor(model), {}
    for label in labels:
        rows = [pair for pair in text.pairs if pair.label == label]
        rows = random.Random(0).sample(rows, min(len(rows), _ROWS_OF_A_LABEL))
        answers = judge.predict(*model.preprocessor.texts(rows))
        means[label] = np.mean([[a.probabilities[name] for name in free] for a in answers], axis=0)
    rest = {k: np.mean([m for other, m in means.items() if other != k], axis=0) for k in unknown}
    lifts = np.array([means[label] - rest[label] for label in unknown])
    chosen = zip(*linear_sum_assignment(lifts, maximize=True), strict=True)
    pairs = {(unknown[row], free[column]): lifts[row, column] for row, column in chosen}
    found = {label: name for (label, name), lift in pairs.items() if lift >= _LEAST_LIFT}
    if len(found) + 1 == len(unknown) == len(free) and found:  # one label is left, and one class
        found = {label: name for (label, name), lift in pairs.items() if lift > 0}
    if found:
        _LOG.warning(
            "By how the model answers the training rows, %s. --label-map OLD=NEW says otherwise",
            ", ".join(f"{label} is {name}" for label, name in found.items()),
        )
    return dataclasses.replace(head, matched=found)
