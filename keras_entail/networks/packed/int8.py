"""A matrix product in 8-bit integers, on the ops for it that a stock TensorFlow has.

That is a quantised convolution of one pixel. The op for matrices rearranges its weights on every
call, and without VNNI it runs in reference code. Without VNNI, the convolution adds neighbouring
products in 16 bits, so there the weights are scaled to keep those sums in range.
"""

import functools
from collections.abc import Collection
from typing import Any

import numpy as np
import tensorflow as tf

from keras_entail.errors import InputError
from keras_entail.pipelines.padding import Features

# Rows go in as images of one size, since oneDNN lays out the weights by that size, and TensorFlow
# keeps only the first layout.
_PIXELS = 8
_VNNI_CPUS = "x86-64 with VNNI or AMX: Intel from Cascade Lake or Alder Lake on, AMD from Zen 4 on"
_AVX2_CPUS = "x86-64 with AVX2"
_NO_VNNI = (
    "this int8 export was made for CPUs with VNNI, and this one has none; export it again on this "
    "kind of CPU, or with ONEDNN_MAX_CPU_ISA=AVX2"
)


class Product:
    """`values @ kernel + bias`, with a scale for each row of `values` and each column of `kernel`.

    The kernel is a constant of the graph, since the op rearranges a variable on every call.

    Args:
        kernel: `[inputs, outputs]`.
        bias: `[outputs]`.
        lowest: A bound a little below 0 that no value passes, as after an activation. Most of
            the 256 steps then go to the positive values.
    """

    def __init__(self, kernel: np.ndarray, bias: np.ndarray, lowest: float | None = None) -> None:
        largest = np.abs(kernel).max(axis=0)
        if not has_vnni():
            neighbours = np.add.reduceat(kernel, np.arange(0, len(kernel), 2))
            largest = np.maximum(largest, np.abs(neighbours).max(axis=0))
        self._scales = np.maximum(largest, 1e-20) / np.float32(127)
        self._kernel = np.rint(kernel / self._scales).astype(np.int8)
        self._bias, self._lowest = bias, lowest
        self._zero = 128 if lowest is None else 32 if lowest else 0  # the step that stands for 0
        self._offsets = -self._zero * self._kernel.sum(axis=0, dtype=np.float32)

    def __call__(self, values: tf.Tensor) -> tf.Tensor:
        steps = 255 - self._zero
        least = -self._lowest * steps / self._zero if self._lowest else 1e-20
        sizes = tf.reduce_max(values, 1, keepdims=True)  # [rows, 1]
        if self._lowest is None:  # `abs` would write a copy
            sizes = tf.maximum(sizes, -tf.reduce_min(values, 1, keepdims=True))
        sizes = tf.maximum(sizes, least)
        rounded = tf.cast(values * (steps / sizes) + (self._zero + 0.5), tf.uint8)
        if tf.executing_eagerly():  # the ops need a graph; these sums are the same whole numbers
            centred = tf.cast(rounded, tf.float32) - self._zero
            sums = tf.matmul(centred, tf.cast(self._kernel, tf.float32))
        else:
            sums = _convolve(rounded, self._kernel, self._offsets)
        return tf.nn.bias_add(sums * outer(sizes, self._scales / np.float32(steps)), self._bias)


def outer(of_rows: tf.Tensor, of_columns: Any) -> tf.Tensor:
    """Multiplies `[rows, 1]` by `[columns]`. Two broadcasts in a row might be made in any order."""
    return tf.matmul(of_rows, of_columns[None])


@functools.cache
def has_vnni() -> bool:
    """Says whether oneDNN uses VNNI here. Raises `InputError` if it has no int8 kernel at all."""
    try:
        with tf.init_scope(), tf.device("CPU"):
            return bool(tf.function(_sums_are_exact, autograph=False)())
    except tf.errors.OpError as error:
        raise InputError(
            "int8 cannot run: TensorFlow has no kernel for it here. It needs "
            f"{_AVX2_CPUS}, and TF_ENABLE_ONEDNN_OPTS=1 set before TensorFlow is imported. "
            "Elsewhere, use --precision float32"
        ) from error


def cpus() -> str:
    """Names the CPUs that can run what is converted in this process."""
    return _VNNI_CPUS if has_vnni() else _AVX2_CPUS


def guarded(features: Features) -> Features:
    """Makes a graph for VNNI fail at once on a CPU without it, and with it a server's warm-up."""
    if tf.executing_eagerly() or not has_vnni():
        return features
    with tf.control_dependencies([tf.debugging.Assert(_sums_are_exact(), [_NO_VNNI])]):
        return dict(tf.nest.map_structure(tf.identity, features, expand_composites=True))


def require_kernels(ops: Collection[str]) -> bool:
    """Says whether a graph of these ops is in int8. Raises `InputError` if no kernel is here."""
    if quantised := any(op.startswith("QuantizedConv2D") for op in ops):
        has_vnni()
    return quantised


def _sums_are_exact() -> tf.Tensor:
    largest = tf.fill([2, 64], tf.constant(255, tf.uint8))
    sums = _convolve(largest, np.full((64, 16), 127, np.int8), np.ones(16, np.float32))
    return sums[0, 0] == 64 * 255 * 127 + 1


def _convolve(values: tf.Tensor, kernel: np.ndarray, offsets: np.ndarray) -> tf.Tensor:
    """Returns `values @ kernel + offsets` in float32: these ranges make the op's own scales 1."""
    rows = tf.shape(values)[0]
    filled = tf.pad(values, rows * tf.constant([[0, -1], [0, 0]]) % _PIXELS)
    sums, _, _ = tf.raw_ops.QuantizedConv2DWithBias(
        input=tf.bitcast(tf.reshape(filled, [-1, 1, _PIXELS, kernel.shape[0]]), tf.quint8),
        filter=tf.bitcast(kernel[None, None], tf.qint8),  # a constant of qint8 is slower to load
        bias=offsets,
        min_input=0.0,
        max_input=255.0,
        min_filter=-127.0,
        max_filter=127.0,
        strides=[1, 1, 1, 1],
        padding="VALID",
    )
    return tf.cast(tf.reshape(tf.bitcast(sums, tf.int32), [-1, kernel.shape[1]])[:rows], tf.float32)
