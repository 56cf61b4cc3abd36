"""What a run folder's `model.keras` holds: strings in, labels out."""

from collections.abc import Sequence
from typing import Any, Self

import keras
import tensorflow as tf

from keras_entail.data.pipelines import pad_features


@keras.saving.register_keras_serializable(package="keras_entail")
class Classifier(keras.Model):
    """A preprocessor, a network and the names of its classes.

    Args:
        preprocessor: A `Preprocessor`.
        network: A model from the preprocessor's outputs to `[batch, classes]` probabilities.
        labels: The classes' names, in the network's order.

    Call arguments:
        inputs: As for `Preprocessor`.

    Returns:
        `label` and `valid`, `[batch]`; `probabilities` and `classes`, `[batch, classes]`.
        A row that is not valid has an empty label and probabilities of 0.
    """

    def __init__(
        self,
        preprocessor: keras.layers.Layer,
        network: keras.Model,
        labels: Sequence[str],
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if network.output_shape[-1] != len(labels):
            raise ValueError(
                f"Expected a label for each of the network's {network.output_shape[-1]} outputs. "
                f"Received: labels={labels}"
            )
        self.supports_jit = False
        self._convert_input_args = False
        self._allow_non_tensor_positional_args = True
        self.preprocessor = preprocessor
        self.network = network
        self.labels = tuple(labels)
        self.built = True

    def call(self, inputs: Any, training: bool = False) -> dict[str, tf.Tensor]:
        features, valid = self.preprocessor.encode(inputs)
        probabilities = self.network(pad_features(features), training=training)
        names = tf.constant(list(self.labels))
        return {
            "label": tf.where(valid, tf.gather(names, tf.argmax(probabilities, axis=1)), ""),
            "probabilities": tf.where(valid[:, None], probabilities, 0.0),
            "classes": tf.tile(names[None], [tf.size(valid), 1]),
            "valid": valid,
        }

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "preprocessor": keras.saving.serialize_keras_object(self.preprocessor),
            "network": keras.saving.serialize_keras_object(self.network),
            "labels": list(self.labels),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        parts = {
            name: keras.saving.deserialize_keras_object(config[name], custom_objects)
            for name in ("preprocessor", "network")
        }
        return cls(**{**config, **parts})
