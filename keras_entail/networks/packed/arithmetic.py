"""The products and norms of a network, in float32, bfloat16 or int8.

Each method takes Keras weights and returns a function of `[tokens, units]` float32 tensors. Such a
function treats each token alone, so that an answer cannot depend on the rest of its batch.
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_entail.networks.activations import activated
from keras_entail.networks.packed import int8

Function = Callable[[tf.Tensor], tf.Tensor]

# TensorFlow's fused layer norm uses this, whatever the graph says. So we scale its input to match.
_FUSED_EPSILON = 1e-3


@dataclasses.dataclass(frozen=True)
class Affine:
    """`(x @ kernel + bias) * scale`. The weights may have further axes, as for heads."""

    kernel: Any
    bias: Any
    scale: float = 1.0

    @classmethod
    def of(cls, layer: keras.layers.Layer) -> "Affine":
        return cls(layer.kernel, layer.bias)

    def __call__(self, values: tf.Tensor) -> tf.Tensor:
        """Applies the weights as they are now, in float32."""
        bias = tf.reshape(self.bias, [-1])
        kernel = tf.reshape(self.kernel, [-1, bias.shape[0]])
        values = tf.nn.bias_add(tf.matmul(values, kernel), bias)
        return values if self.scale == 1 else values * self.scale


class Float32:
    """Reads the network's own variables, and so follows any further training."""

    frozen = False

    def product(self, *parts: Affine) -> Function:
        """Returns the outputs of `parts`, side by side."""
        return lambda values: tf.concat([part(values) for part in parts], axis=1)

    def feed_forward(self, wide: Affine, activation: str, narrow: Affine) -> Function:
        return lambda values: narrow(activated(wide(values), activation))

    def norm(self, layer: keras.layers.LayerNormalization) -> Function:
        gamma, beta = (w.numpy() if self.frozen else w for w in (layer.gamma, layer.beta))

        def apply(values: tf.Tensor) -> tf.Tensor:
            # In just this form, and with constant weights, TensorFlow makes one op of the rest.
            # That op is faster, and unlike Rsqrt it rounds a row alike in any batch. It is not
            # made after a product, hence the shift, which changes no norm.
            values = values * (_FUSED_EPSILON / layer.epsilon) ** 0.5 + 1e-30
            scale, offset = tf.convert_to_tensor(gamma), tf.convert_to_tensor(beta)
            mean = tf.reduce_mean(values, [1], keepdims=True)
            variance = tf.reduce_mean(tf.math.squared_difference(values, mean), [1], keepdims=True)
            return tf.nn.batch_normalization(values, mean, variance, offset, scale, _FUSED_EPSILON)

        return apply


class Bfloat16(Float32):
    """Products in bfloat16, on copies of the weights. Norms and attention stay in float32."""

    frozen = True

    def product(self, *parts: Affine) -> Function:
        product = self._product(*parts)
        return lambda values: tf.cast(product(tf.cast(values, tf.bfloat16)), tf.float32)

    def feed_forward(self, wide: Affine, activation: str, narrow: Affine) -> Function:
        first, second = self._product(wide), self._product(narrow)
        return lambda values: tf.cast(
            second(activated(first(tf.cast(values, tf.bfloat16)), activation)), tf.float32
        )

    def _product(self, *parts: Affine) -> Function:
        kernel, bias = (array.astype(tf.bfloat16.as_numpy_dtype) for array in _joined(*parts))
        return lambda values: tf.nn.bias_add(tf.matmul(values, tf.constant(kernel)), bias)


class Int8(Float32):
    """Products in int8, on copies of the weights. All else stays in float32."""

    frozen = True

    def product(self, *parts: Affine) -> Function:
        return int8.Product(*_joined(*parts))

    def feed_forward(self, wide: Affine, activation: str, narrow: Affine) -> Function:
        # gelu(x) is u * (1 + erf(u)) / sqrt(2) for u = x / sqrt(2). The weights take both factors.
        activate: Function
        factor, activate = 1.0, functools.partial(activated, activation=activation)
        if activation == "gelu":
            factor, activate = 0.5**0.5, lambda u: (tf.math.erf(u) + 1) * u
        first = self.product(dataclasses.replace(wide, scale=factor))
        kernel, bias = _joined(narrow)
        lowest = 0.0 if activation == "relu" else -0.171 / factor
        second = int8.Product(kernel * factor, bias, lowest)
        return lambda values: second(activate(first(values)))


ARITHMETIC = {"float32": Float32, "bfloat16": Bfloat16, "int8": Int8}


def _joined(*parts: Affine) -> tuple[np.ndarray, np.ndarray]:
    """Returns one kernel and one bias for all `parts`, as their weights are now."""
    biases = [part.bias.numpy().ravel() * part.scale for part in parts]
    kernels = [
        part.kernel.numpy().reshape(-1, len(bias)) * part.scale
        for part, bias in zip(parts, biases, strict=True)
    ]
    return np.concatenate(kernels, axis=1), np.concatenate(biases)
