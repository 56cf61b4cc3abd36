"""What a trained network becomes before it is scored or saved: calibrated, and with a decision."""

from collections.abc import Sequence

import keras
import numpy as np

from keras_entail.assembly.encoding import ROW
from keras_entail.evaluation.calibration import best_temperature
from keras_entail.models.classifier import Classifier
from keras_entail.models.preprocessor import Preprocessor
from keras_entail.models.specs import ModelSpec
from keras_entail.pipelines.feeds import Examples, outputs_for
from keras_entail.prediction.answers import Prediction
from keras_entail.runs.folder import OWN_MODEL
from trainers.starts.start import Start


def delivered(
    spec: ModelSpec, start: Start, preprocessor: Preprocessor, network: keras.Model
) -> Classifier:
    meant = [start.meanings.get(label, label) for label in start.labels]
    decision = next(filter(None, (each.decision(meant) for each in preprocessor.features)), None)
    if decision and start.meanings:
        decision = decision.respelled(start.labels, start.meanings)
    decision = decision or start.decision()
    about = {"meanings": dict(start.meanings)} if start.meanings else None
    traits = None if spec.name == OWN_MODEL else spec.traits
    return Classifier(
        preprocessor, network, start.labels, decision=decision, traits=traits, about=about
    )


def answers(model: Classifier, examples: Examples) -> dict[int, Prediction]:
    """Returns what the model says of each row, by its place, without reading the text again."""
    valid = np.ones(len(examples), bool)
    outputs = model.decided(outputs_for(model.network, examples), examples.features, valid)
    return {
        row: Prediction(
            model.labels[np.argmax(shares)], dict(zip(model.labels, shares, strict=True)), True
        )
        for row, shares in zip(
            examples.features[ROW].numpy().tolist(),
            outputs["probabilities"].numpy().tolist(),
            strict=True,
        )
    }


def temperature_of(network: keras.Model, dev: Examples) -> float:
    gold = dev.targets.numpy().reshape(len(dev), -1)[:, 0].astype(int)
    return best_temperature(outputs_for(network, dev).numpy(), gold)


def calibrate(network: keras.Model, temperature: float) -> None:
    for weight in network.get_layer("probabilities").weights:
        weight.assign(weight / temperature)


def respelled(model: Classifier, classes: dict[str, str], labels: Sequence[str]) -> Classifier:
    """Returns the model that training started from, under the labels that its classes became."""
    names = {name: label for label, name in classes.items()}
    if len(names) != len(model.labels) or len(labels) != len(names):
        return model
    own = [names[name] for name in model.labels]
    return Classifier(
        model.preprocessor, model.network, own, decision=model.decision, traits=model.traits
    )
