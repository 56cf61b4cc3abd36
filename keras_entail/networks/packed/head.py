"""The end of a network, which is small and runs as it is."""

import keras
import tensorflow as tf

from keras_entail.pipelines.padding import Features


class Head:
    """The part of `network` that follows `start`, with any frozen features that join there."""

    def __init__(self, network: keras.Model, start: keras.KerasTensor) -> None:
        columns = {name: t for name, t in network.input.items() if t.shape[1] is not None}
        self._columns = list(columns)
        # A `Model` would rewrite the history of those inputs, and `network` could not be saved.
        self._function = keras.Function([start, *columns.values()], network.output)

    def __call__(self, values: tf.Tensor, features: Features) -> tf.Tensor:
        return self._function([values, *(features[name] for name in self._columns)])
