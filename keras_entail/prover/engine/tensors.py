"""A batch of sentences is the premises, and then their hypotheses, as `[sentences, words]`."""

import tensorflow as tf

from keras_entail.parsers import DOUBLINGS


def at(values: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """Returns each sentence's values at its own `places`. A place of -1 gives the first value."""
    return tf.gather(values, tf.maximum(places, 0), batch_dims=1)


def other_side(tensor: tf.Tensor) -> tf.Tensor:
    """Puts each hypothesis's row in its premise's place, and the reverse."""
    return tf.concat(tf.split(tensor, 2)[::-1], axis=0)


def side_by_side(values: tf.Tensor) -> tf.Tensor:
    """Returns one row for each pair: the premise's values, and then the hypothesis's."""
    return tf.concat(tf.split(values, 2), axis=1)


def followed(pointers: tf.Tensor) -> tf.Tensor:
    """Follows each word's pointer until it comes to a word that points at itself."""
    for _ in range(DOUBLINGS):
        pointers = tf.gather(pointers, pointers, batch_dims=1)
    return pointers


def shifted(tensor: tf.Tensor, by: int, filler: object) -> tf.Tensor:
    """Gives each word the value of the one that stands `by` places before it."""
    padded = tf.pad(tensor, [[0, 0], [max(by, 0), max(-by, 0)]], constant_values=filler)
    return padded[:, :-by] if by > 0 else padded[:, -by:]
