"""Streaming metrics between gold probabilities and predicted log-probabilities."""

from typing import Any

import keras
import tensorflow as tf

from keras_entail import losses

__all__ = ["BernoulliKL", "PearsonCorrelation"]


@keras.saving.register_keras_serializable(package="keras_entail")
class BernoulliKL(keras.metrics.Mean):
    """The mean of `keras_entail.losses.BernoulliKL` over all rows so far."""

    def __init__(self, name: str = "kl", dtype: Any = None) -> None:
        super().__init__(name=name, dtype="float32")
        self._direction = "down"
        self._loss = losses.BernoulliKL(reduction=None)

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        super().update_state(self._loss(y_true, y_pred), sample_weight)


@keras.saving.register_keras_serializable(package="keras_entail")
class PearsonCorrelation(keras.metrics.Metric):
    """Pearson's r between the gold p and the predicted `exp(log q)`, over all rows so far.

    Keras's metric of this name averages one r for each batch, which is another number. The
    result is 0 while either side is constant.
    """

    def __init__(self, name: str = "r", dtype: Any = None) -> None:
        # Sums can be added up across devices. They need float64, since r takes their differences.
        super().__init__(name=name, dtype="float64")
        self._direction = "up"
        self.moments = self.add_variable((3, 3), "zeros", "float64", name="moments")

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        gold, log_p = (tf.reshape(tf.cast(y, tf.float64), [-1]) for y in (y_true, y_pred))
        terms = tf.stack([tf.ones_like(gold), gold, tf.exp(log_p)])  # [3, rows]
        weights = (
            1 if sample_weight is None else tf.reshape(tf.cast(sample_weight, gold.dtype), [-1])
        )
        self.moments.assign_add(tf.matmul(terms * weights, terms, transpose_b=True))

    def result(self) -> Any:
        moments = tf.math.divide_no_nan(self.moments.value, self.moments[0, 0])
        means = moments[0, 1:]
        covariance = moments[1:, 1:] - means[:, None] * means
        variances = tf.linalg.diag_part(covariance)
        variances *= tf.cast(variances > 1e-12 * means**2, tf.float64)  # less is rounding
        r = tf.math.divide_no_nan(covariance[0, 1], tf.sqrt(tf.reduce_prod(variances)))
        return tf.cast(r, tf.float32)
