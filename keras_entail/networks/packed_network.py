"""Giving a loaded model the packed twin of its network, if its registry entry declares one."""

from collections.abc import Mapping
from typing import Any

import keras
import tensorflow as tf

from keras_entail.errors import InputError
from keras_entail.models.registry import MODELS
from keras_entail.networks.packed import int8
from keras_entail.networks.packed.arithmetic import ARITHMETIC
from keras_entail.pipelines.padding import Features


class PackedNetwork:
    """A faster function from a preprocessor's features to the outputs of a run's network.

    Attributes:
        config: The run's.
        precision: Of its products.
    """

    def __init__(self, network: keras.Model, config: Mapping[str, Any], precision: str) -> None:
        self.config, self.precision = config, precision
        self._function = MODELS[config["model"]].pack(network, config, ARITHMETIC[precision]())
        # Traced once, so that an export holds constant weights once for all its signatures.
        self._traced = tf.function(self._run, autograph=False, reduce_retracing=True)

    def __call__(self, features: Features) -> tf.Tensor:
        # Only in a graph is bfloat16 rounded alike each time.
        eager = tf.executing_eagerly() and self.precision != "bfloat16"
        return self._run(features) if eager else self._traced(dict(features))

    def _run(self, features: Features) -> tf.Tensor:
        if self.precision != "int8":
            return self._function(features)
        with tf.device("CPU"):  # no GPU has the op
            return self._function(int8.guarded(features))


def with_packed_network(model: Any, config: Mapping[str, Any] | None, precision: str | None) -> Any:
    """Returns a twin of `model` with the same weights and a packed network, or else `model` itself.

    Where `config` or `precision` is None, that of the packed network which `model` has is kept.

    Raises:
        InputError: If the model or this machine cannot use the precision.
    """
    if isinstance(had := model.inference, PackedNetwork):
        if config is None and precision is None:
            return model
        config, precision = config or had.config, precision or had.precision
    packed = [name for name, spec in MODELS.items() if spec.packed]
    if config and config.get("model") in packed:
        model = model.extended(decision=model.decision)
        model.inference = PackedNetwork(model.network, config, precision or "float32")
    elif precision not in (None, "float32"):
        raise InputError(
            f"--precision {precision} is for runs of the models {' and '.join(packed)}, whose time "
            "goes into large products; this one works in float32 only"
        )
    return model
