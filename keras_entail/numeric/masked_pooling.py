"""Pooling over the words of padded sentences."""

from typing import Any

import keras
from keras import ops

_MODES = ("max", "mean", "last")


@keras.saving.register_keras_serializable(package="keras_entail")
class MaskedPooling(keras.layers.Layer):
    """Takes each feature's maximum, mean or last value over the real words.

    Keras's `GlobalMaxPooling1D` ignores masks, so with it a sentence's vector
    would depend on the length of the other sentences in its batch.

    Args:
        mode: `"max"`, `"mean"` or `"last"`.

    Call arguments:
        words: Float `[batch, words, features]`.
        present: Boolean `[batch, words]`, false on the padding, wherever that stands.

    Returns:
        `[batch, features]`; zeros for a row without words.

    Example:

    >>> words = keras.ops.array([[[1.0], [3.0], [9.0]]])
    >>> present = keras.ops.array([[True, True, False]])
    >>> [float(MaskedPooling(mode)(words, present)[0, 0]) for mode in ("max", "mean", "last")]
    [3.0, 2.0, 3.0]
    """

    def __init__(self, mode: str = "max", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if mode not in _MODES:
            raise ValueError(f"`mode` must be one of {_MODES}. Received: mode={mode!r}")
        self.mode = mode

    def call(self, words: Any, present: Any) -> Any:
        if self.mode == "max":  # -1e4 is finite in float16
            weights = ops.cast(present, words.dtype)[..., None]  # [batch, words, 1]
            return ops.max(words + (weights - 1) * 1e4, axis=1) * ops.max(weights, axis=1)
        # In 16 bits, neither a count nor a long sum would be right.
        weights = ops.cast(present, "float64" if words.dtype == "float64" else "float32")
        if self.mode == "last":
            weights *= ops.cast(
                ops.flip(ops.cumsum(ops.flip(weights, 1), 1), 1) == 1, weights.dtype
            )
        total = ops.sum(ops.cast(words, weights.dtype) * weights[..., None], axis=1)
        return ops.cast(total / ops.maximum(ops.sum(weights, 1, keepdims=True), 1), words.dtype)

    def compute_mask(self, words: Any, mask: Any = None) -> None:
        """The words' mask ends here."""

    def compute_output_shape(
        self, words_shape: tuple[int | None, ...], present_shape: tuple[int | None, ...]
    ) -> tuple[int | None, ...]:
        return (words_shape[0], words_shape[-1])

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "mode": self.mode}
