"""An LSTM in each direction over padded sentences."""

from typing import Any

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable(package="keras_entail")
class BidirectionalLSTM(keras.layers.Layer):
    """Reads each sentence forwards and backwards, from its own last word.

    Reversing each row by its length needs no mask, and so fewer ops at each step.

    Args:
        units: The width of each direction.

    Call arguments:
        words: `[batch, words, features]`.
        present: Boolean `[batch, words]`, false on the padding at the end.

    Returns:
        `[batch, words, 2 * units]`; arbitrary on padding.
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        # With cuDNN, a model traced beside a GPU could not be served on a CPU.
        self.forwards, self.backwards = (
            keras.layers.LSTM(
                units, return_sequences=True, use_cudnn=False, dtype=self.dtype_policy
            )
            for _ in range(2)
        )

    def build(self, words_shape: Any, present_shape: Any) -> None:
        self.forwards.build(words_shape)
        self.backwards.build(words_shape)

    def call(self, words: Any, present: Any) -> Any:
        lengths = tf.reduce_sum(tf.cast(present, tf.int32), axis=1)
        back = self.backwards(tf.reverse_sequence(words, lengths, seq_axis=1))
        return tf.concat([self.forwards(words), tf.reverse_sequence(back, lengths, seq_axis=1)], -1)

    def compute_output_shape(self, words_shape: Any, present_shape: Any) -> tuple[Any, ...]:
        return (*words_shape[:2], 2 * self.units)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}
