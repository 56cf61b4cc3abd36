"""Running a function of strings: op by op for a few rows, and as a graph for a long job.

Tracing and optimising a graph takes seconds, which a handful of rows would never earn back.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

# Op by op, Keras sees that a sentence has one word, and takes its attention for a mistake.
warnings.filterwarnings("ignore", "You are using a softmax over axis", module="keras")

_EAGER_CALLS = 3  # as many as one `explain`, `check` or `classify` of a short text makes
_EAGER_ROWS, _EAGER_BYTES = 64, 8192  # in one call


class OnStrings:
    """Calls `function` with arrays of encoded strings, and returns its outputs as arrays."""

    def __init__(self, function: Callable[..., Any], columns: int) -> None:
        self._function, self._eager_calls = function, _EAGER_CALLS
        signature = [tf.TensorSpec([None], tf.string)] * columns
        self._graph = tf.function(function, input_signature=signature, autograph=False)

    def __call__(self, *columns: np.ndarray) -> dict[str, np.ndarray]:
        few = len(columns[0]) <= _EAGER_ROWS and sum(map(len, np.hstack(columns))) <= _EAGER_BYTES
        self._eager_calls = self._eager_calls - 1 if few else -1
        function = self._function if self._eager_calls >= 0 else self._graph
        outputs = function(*(tf.constant(column, tf.string) for column in columns))
        return {name: tensor.numpy() for name, tensor in outputs.items()}
