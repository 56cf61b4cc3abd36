"""The products and norms of a network, in float32, bfloat16 or int8.

Each method takes Keras weights and returns a function of `[tokens, units]` float32 tensors. Such a
function treats each token alone, so that an answer cannot depend on the rest of its batch. It is
written in forms that TensorFlow's graph optimiser leaves as they are, so that it rounds alike op by
op, in a graph, and on a server of another version.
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
            centred = values - tf.reduce_mean(values, 1, keepdims=True)
            # In float32, Rsqrt rounds a row by its place in the batch, and int8 magnifies that.
            length = tf.cast(tf.math.reduce_euclidean_norm(centred, 1, keepdims=True), tf.float64)
            factors = tf.math.rsqrt(tf.square(length) / values.shape[1] + layer.epsilon)
            return tf.nn.bias_add(centred * int8.outer(tf.cast(factors, tf.float32), gamma), beta)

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
