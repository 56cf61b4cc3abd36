"""A classifier as it is saved: strings in, labels out."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf

from keras_entail.data.labels import meanings
from keras_entail.models.features import Decision, FrozenFeature, PerPair
from keras_entail.models.pair_model import PairModel
from keras_entail.pipelines.padding import Features
from keras_entail.runs.folder import CLASSIFIER


@keras.saving.register_keras_serializable(package="keras_entail")
class Classifier(PairModel):
    """Joins a `Preprocessor` and a network into one model from raw sentence pairs to labels.

    This is what a classifier's `model.keras` holds. It computes
    `decision(network(preprocessor(strings)))`, on rows of like length together. It takes
    strings, so XLA cannot compile it; to train, fit its `network` on the preprocessor's outputs.

    Args:
        preprocessor: A `Preprocessor`.
        network: A functional model from any of the preprocessor's outputs, by their names, to
            `[batch, classes]` probabilities.
        labels: The classes' names, in the network's order.
        decision: An optional layer after the network. It is called with the probabilities and
            with the frozen features' tensors for each pair, and may overrule the former.
        traits: What the model's registry entry declares. By default it is inferred.
        about: What the jobs on top of `predict` must know: the `meanings` of labels whose names
            do not say, and the `calibration` of `check`. It is an output too, in JSON.

    Call arguments:
        inputs: `{"premise": ..., "hypothesis": ...}` or a tuple of the two,
            strings of shape `[batch]`.

    Returns:
        `label` and `valid`, `[batch]`; `probabilities` and `classes`, `[batch, classes]`.
        A row that is not valid has an empty label and probabilities of 0.

    Example:

    >>> from keras_entail.layers import MaskedPooling, Preprocessor
    >>> names = ("premise_ids", "hypothesis_ids")
    >>> inputs = {name: keras.Input((None,), dtype="int32", name=name) for name in names}
    >>> embed, pool = keras.layers.Embedding(515, 8), MaskedPooling("max")
    >>> first, second = (pool(embed(ids), keras.ops.not_equal(ids, 0)) for ids in inputs.values())
    >>> network = keras.Model(inputs, keras.layers.Dense(2, "softmax")(first - second))
    >>> model = Classifier(Preprocessor(["a", "dog"]), network, ["yes", "no"])
    >>> answers = model((["A dog", "A dog"], ["dog", ""]))
    >>> tuple(answers["probabilities"].shape), answers["valid"].numpy().tolist()
    ((2, 2), [True, False])
    """

    _head = CLASSIFIER
    _saved_layers = (*PairModel._saved_layers, "decision")

    def __init__(
        self,
        preprocessor: keras.layers.Layer,
        network: keras.Model,
        labels: Sequence[str],
        *,
        decision: Decision | None = None,
        about: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(preprocessor, network, **kwargs)
        if network.output_shape[-1] != len(labels):
            raise ValueError(
                f"Expected a label for each of the network's {network.output_shape[-1]} outputs. "
                f"Received: labels={labels}"
            )
        self.labels = tuple(labels)
        self.decision = decision
        if kwargs.get("traits") is None:  # it was put together by hand
            self.check_network()
        self._about = json.dumps(about or {})

    @property
    def about(self) -> dict[str, Any]:
        about: dict[str, Any] = json.loads(self._about)
        return about

    @property
    def meanings(self) -> dict[str, str]:
        """For each label, whether it is entailment, neutral or contradiction; empty if unknown."""
        return meanings(self.labels, self.about.get("meanings"))

    def check_network(self) -> None:
        """Raises unless it takes the preprocessor's outputs, and gives probabilities."""
        text = keras.KerasTensor((1,), "string")
        given = self.preprocessor.compute_output_spec((text, text))
        inputs = self.network.input
        inputs = inputs if isinstance(inputs, Mapping) else {t.name: t for t in self.network.inputs}
        if unknown := [name for name in inputs if name not in given]:
            raise ValueError(
                f"Expected a network whose inputs are named as the preprocessor's outputs, "
                f"{list(given)}; `keras_entail.model_inputs` makes such. Received: {unknown}"
            )
        if getattr(self.network.layers[-1], "activation", None) is keras.activations.softmax:
            return
        # One word, which is a whole tree with the transition 0.
        one = {
            n: tf.fill([size or 1 for size in given[n].shape], int("transitions" not in n))
            for n in inputs
        }
        outputs = self.network({name: tf.cast(t, given[name].dtype) for name, t in one.items()})
        if tf.reduce_min(outputs) < 0 or not abs(float(tf.reduce_sum(outputs)) - 1) < 0.02:
            raise ValueError(
                "Expected a network that gives probabilities. If it gives logits, "
                f"end it with `keras.layers.Softmax()`. Received: {outputs.numpy().round(3)}"
            )

    def extended(
        self, features: Sequence[FrozenFeature] = (), decision: Decision | None = None
    ) -> "Classifier":
        """Returns a classifier on the same network, with more features and another decision."""
        preprocessor = self.preprocessor.with_features(features) if features else self.preprocessor
        kept: dict[str, Any] = {"traits": self.traits, "about": self.about}
        model = Classifier(preprocessor, self.network, self.labels, decision=decision, **kept)
        model.inference, model.truncate = self.inference, self.truncate
        return model

    def decided(
        self, outputs: tf.Tensor, features: Features, valid: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        if self.decision is None:
            return self.numbers(outputs, valid)
        provided = self.preprocessor.provides().items()
        found = self.decision(
            outputs, {name: features[name] for name, kind in provided if isinstance(kind, PerPair)}
        )
        further = dict(found) if isinstance(found, Mapping) else {"probabilities": found}
        numbers = self.numbers(further.pop("probabilities"), valid)
        for name, tensor in further.items():
            kept = tf.reshape(valid, [-1, *[1] * (tensor.shape.rank - 1)])
            numbers[name] = tf.where(kept, tensor, tf.zeros_like(tensor))
        return numbers

    def numbers(self, outputs: tf.Tensor, valid: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"probabilities": tf.where(valid[:, None], outputs, 0.0), "valid": valid}

    def named(self, numbers: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        names, valid = tf.constant(list(self.labels)), numbers["valid"]
        likeliest = tf.gather(names, tf.argmax(numbers["probabilities"], axis=1))
        return {
            **numbers,
            "label": tf.where(valid, likeliest, ""),
            "classes": tf.tile(names[None], [tf.size(valid), 1]),
            **({"about": tf.fill([tf.size(valid)], self._about)} if self.about else {}),
        }

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "labels": list(self.labels), "about": self.about}
