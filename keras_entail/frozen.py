"""Layers that come with trained weights, which nothing may train or lose."""

import collections
import hashlib
from typing import Any, ClassVar, Self

import keras
import numpy as np

from keras_entail.internals import freeze

# A config cannot hold weights. It has their checksum, and the latest few are kept here under that.
_KEPT: collections.OrderedDict[str, list[np.ndarray]] = collections.OrderedDict()
_MOST_KEPT = 16


class Frozen(keras.layers.Layer):
    """Is never trainable, and has its weights again after `clone_model` or `from_config`.

    Keras gives a clone new weights, which a frozen layer could never learn.
    """

    _parts: ClassVar[tuple[str, ...]] = ()  # the arguments and attributes that hold layers
    _awaited: str | None = None  # the checksum of the weights that a config named

    def __init__(self, *, weights_sha256: str | None = None, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "trainable": False})
        self._awaited = weights_sha256

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, keras.layers.Layer):
            freeze(value)
        super().__setattr__(name, False if name == "trainable" else value)

    def require_weights(self) -> None:
        """Raises if the layer was made from a config, and has not been given its weights."""
        if self._awaited is None or self._restored():
            return
        raise ValueError(
            f"This {type(self).__name__} was made from a config, which does not hold its frozen "
            "weights. Give them to it with `load_weights`, or save the model as a .keras file."
        )

    def _restored(self) -> bool:
        import tensorflow as tf

        with tf.init_scope():
            if self._awaited and self._awaited in _KEPT:
                self.set_weights(_KEPT[self._awaited])
            elif self._awaited != checksum(self.get_weights()):
                return False
        self._awaited = None
        return True

    def get_config(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in self._parts}
        config = {**super().get_config(), **keras.saving.serialize_keras_object(parts)}
        if self._awaited is not None and not self._restored():
            return {**config, "weights_sha256": self._awaited}
        if not (weights := self.get_weights()):
            return config
        _KEPT[key := checksum(weights)] = weights
        _KEPT.move_to_end(key)
        while len(_KEPT) > _MOST_KEPT:
            _KEPT.popitem(last=False)
        return {**config, "weights_sha256": key}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        load = keras.saving.deserialize_keras_object
        parts = {name: load(config[name], custom_objects) for name in cls._parts if name in config}
        layer = cls(**{**config, **parts})
        if (kept := _KEPT.get(layer._awaited or "")) and len(layer.weights) == len(kept):
            layer._restored()
        return layer


def checksum(weights: list[np.ndarray], more: bytes = b"") -> str:
    digest = hashlib.sha256()
    for weight in weights:
        digest.update(weight.tobytes())
    digest.update(more)
    return digest.hexdigest()
