"""Which models have a packed form, and giving one to a loaded model."""

from collections.abc import Callable, Mapping
from typing import Any

import keras
import tensorflow as tf

from keras_entail.errors import InputError
from keras_entail.models.transformer_architecture import Architecture
from keras_entail.networks.attention.packed import PackedAttention
from keras_entail.networks.packed import int8
from keras_entail.networks.packed.arithmetic import ARITHMETIC, Float32
from keras_entail.networks.transformer.packed import PackedTransformer
from keras_entail.pipelines.padding import Features

_Function = Callable[[Features], tf.Tensor]


def _attention(network: keras.Model, _: Mapping[str, Any], arithmetic: Float32) -> _Function:
    return PackedAttention(network, arithmetic)


def _transformer(network: keras.Model, config: Mapping[str, Any], arithmetic: Float32) -> _Function:
    shape = Architecture(**config["backbone"]["architecture"])
    return PackedTransformer(network, shape, arithmetic)


FORMS = {"attention": _attention, "transformer": _transformer}  # by the model in a run's config


class Form:
    """A faster function from a preprocessor's features to the outputs of a run's network.

    Attributes:
        config: The run's.
        precision: Of its products.
    """

    def __init__(self, network: keras.Model, config: Mapping[str, Any], precision: str) -> None:
        self.config, self.precision = config, precision
        self._function = FORMS[config["model"]](network, config, ARITHMETIC[precision]())
        # Traced once, so that an export holds constant weights once for all its signatures.
        self._traced = tf.function(self._run, autograph=False, reduce_retracing=True)

    def __call__(self, features: Features) -> tf.Tensor:
        # oneDNN's int8 kernels take their weights only as a graph's constants.
        eager = tf.executing_eagerly() and self.precision != "int8"
        return self._run(features) if eager else self._traced(dict(features))

    def _run(self, features: Features) -> tf.Tensor:
        if self.precision != "int8":
            return self._function(features)
        with tf.device("CPU"):  # no GPU has the op
            return self._function(int8.guarded(features))


def in_form(model: Any, config: Mapping[str, Any] | None, precision: str | None) -> Any:
    """Returns a twin of `model` with the same weights and a packed form, or else `model` itself.

    Where `config` or `precision` is None, that of the form which `model` has is kept.

    Raises:
        InputError: If the model or this machine cannot use the precision.
    """
    if isinstance(had := model.inference, Form):
        if config is None and precision is None:
            return model
        config, precision = config or had.config, precision or had.precision
    if config and config.get("model") in FORMS:
        model = model.extended(decision=model.decision)
        model.inference = Form(model.network, config, precision or "float32")
    elif precision not in (None, "float32"):
        raise InputError(
            f"--precision {precision} is for runs of the models {' and '.join(FORMS)}, whose time "
            "goes into large products; this one works in float32 only"
        )
    return model
