"""A fixed table from strings to row numbers, in constants, which needs no initialising."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import tensorflow as tf

from keras_entail.prover.lexicon.tables import term_keys


class Rows:
    """Any string that is not among the `keys` gets row 0. `reduced` may make less of each hash."""

    def __init__(self, keys: Iterable[str], reduced: Callable[[Any], Any] = lambda x: x) -> None:
        self._keys, self._reduced = list(keys), reduced

    @functools.cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        with tf.init_scope():
            hashes = self._reduced(term_keys(self._keys).numpy())
        return np.sort(hashes), np.argsort(hashes)

    def __call__(self, strings: tf.Tensor) -> tf.Tensor:
        return self.of_hashes(term_keys(strings))

    def of_hashes(self, hashes: tf.Tensor) -> tf.Tensor:
        (known, rows), flat = self._sorted, tf.reshape(hashes, [-1])
        places = tf.minimum(tf.searchsorted(known, flat), len(rows) - 1)
        found = tf.gather(rows, places) * tf.cast(tf.gather(known, places) == flat, tf.int64)
        return tf.reshape(found, tf.shape(hashes))
