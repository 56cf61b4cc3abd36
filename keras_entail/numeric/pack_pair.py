"""Two sentences as the one sequence that a cross-encoder reads."""

from typing import Any

import keras
import tensorflow as tf

from keras_entail.trees.backends import is_compiling


@keras.saving.register_keras_serializable(package="keras_entail")
class PackPair(keras.layers.Layer):
    """Gives `start premise separator... hypothesis separator`, padded with 0.

    Args:
        start: The id that comes first.
        separator: The id that comes after each sentence.
        separators: How often it stands between them.
        most: The longest sequence. Of a longer pair, the longer sentence is cut first.
        left: Whether a sentence that is cut loses its start, and not its end.

    Call arguments:
        premise, hypothesis: Ids, `[batch, words]`, padded with 0.

    Returns:
        The ids, their positions, and 1 where they belong to the hypothesis; all `[batch, width]`.
    """

    def __init__(
        self,
        start: int,
        separator: int,
        separators: int,
        most: int,
        left: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.start, self.separator, self.separators, self.most = start, separator, separators, most
        self.left = left

    @property
    def room(self) -> int:
        """How many ids the two sentences may have together, without being cut."""
        return self.most - self.separators - 2

    def call(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> tuple[tf.Tensor, ...]:
        marks, room = self.separators + 2, self.room
        m, n = whole = tuple(
            tf.math.count_nonzero(ids, 1, keepdims=True, dtype=tf.int32)
            for ids in (premise, hypothesis)
        )
        shorter = tf.minimum(tf.minimum(m, n), room // 2)
        longer = tf.minimum(tf.maximum(m, n), room - shorter)
        m, n = tf.where(m <= n, shorter, longer), tf.where(m <= n, longer, shorter)
        if is_compiling():
            words = tf.minimum(tf.shape(premise)[1] + tf.shape(hypothesis)[1], room)
        else:
            words = tf.maximum(tf.reduce_max(m + n), 0)
        at = tf.range(words + marks)[None] + tf.zeros_like(m)
        second = 1 + m + self.separators
        packed = tf.where(at == 0, self.start, tf.where(at <= second + n, self.separator, 0))
        for ids, first, length, had in (
            (premise, 1, m, whole[0]),
            (hypothesis, second, n, whole[1]),
        ):
            own = tf.clip_by_value(
                at - first + (had - length if self.left else 0), 0, tf.shape(ids)[1] - 1
            )
            inside = (at >= first) & (at < first + length)
            packed = tf.where(inside, tf.gather(ids, own, batch_dims=1), packed)
        return packed, at, tf.cast(at >= second, tf.int32)

    def compute_output_spec(self, premise: Any, hypothesis: Any) -> tuple[keras.KerasTensor, ...]:
        return tuple(keras.KerasTensor((premise.shape[0], None), "int32") for _ in range(3))

    def get_config(self) -> dict[str, Any]:
        names = ("start", "separator", "separators", "most", "left")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
