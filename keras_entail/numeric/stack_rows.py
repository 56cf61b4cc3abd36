"""Two padded batches as one."""

from typing import Any

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable(package="keras_entail")
class StackRows(keras.layers.Layer):
    """Pads batches to one width and puts them one below the other, to share a layer's loop.

    Args:
        padding: The value to pad with.

    Call arguments:
        batches: Tensors of shape `[batch, width, ...]` whose widths may differ.
    """

    def __init__(self, padding: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.padding = padding

    def call(self, batches: Any) -> Any:
        widths = [tf.shape(batch)[1] for batch in batches]
        widest, rest = tf.reduce_max(widths), [[0, 0]] * (len(batches[0].shape) - 2)
        padded = [
            tf.pad(batch, [[0, 0], [0, widest - width], *rest], constant_values=self.padding)
            for batch, width in zip(batches, widths, strict=True)
        ]
        return tf.ensure_shape(tf.concat(padded, axis=0), [None, None, *batches[0].shape[2:]])

    def compute_output_spec(self, batches: Any) -> keras.KerasTensor:
        return keras.KerasTensor((None, None, *batches[0].shape[2:]), batches[0].dtype)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "padding": self.padding}
