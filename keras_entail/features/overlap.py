"""Which of a hypothesis's words the premise has, letter for letter, and in what order."""

import keras
import tensorflow as tf

from keras_entail.models.features import FrozenFeature, PerPair, Provided, Sentences
from keras_entail.pipelines.padding import Features

_SMALL = r"\pP+|an?|the|is|are|was|were|be|been|being|of|to|in|on|at|by|and|that|it|'s"
_WIDTH = 10
_PLACES = 2**10  # more than a sentence has words


@keras.saving.register_keras_serializable(package="keras_entail")
class OverlapFeature(FrozenFeature):
    """Counts what word vectors blur: a changed number, another rare name, two words swapped.

    It compares the words themselves, so it does not depend on a vocabulary.
    """

    key = "overlap"

    def provides(self) -> Provided:
        return {"overlap": PerPair(_WIDTH, scale=3.0)}

    def compute(self, premise: Sentences, hypothesis: Sentences) -> Features:
        sides = [s if s.tokens is not None else Sentences.of(s.raw) for s in (premise, hypothesis)]
        first, second = (side.tokens[:, : _PLACES - 1] for side in sides)  # type: ignore[index]
        rows, batch = second.value_rowids(), second.nrows()

        def count(mask: tf.Tensor, ids: tf.Tensor = rows) -> tf.Tensor:
            return tf.math.unsorted_segment_sum(tf.cast(mask, tf.float32), ids, batch)

        # One search in the premises' words, sorted by row and word, serves the whole batch.
        places = tf.ragged.range(first.row_lengths()).values
        known = tf.sort(tf.concat([_keys(first) + places, [2**63 - 1]], axis=0))
        start, end = (tf.searchsorted(known, _keys(second) + more) for more in (0, _PLACES))
        found, content = end > start, ~tf.strings.regex_full_match(second.values, _SMALL)
        number = tf.strings.regex_full_match(second.values, r".*\d.*")
        missing = count(content & ~found)

        # Where the hypothesis's words stand in the premise, of those that stand there once.
        once = content & (end - start == 1)
        place, own = tf.gather(known, start)[once] % _PLACES, rows[once]
        step, neighbours = place[1:] - place[:-1], own[1:] == own[:-1]
        back = count(neighbours & (step < 0), own[1:])
        agents = [count(side.values == "by", side.value_rowids()) for side in (first, second)]
        turned = tf.abs(tf.sign(agents[0]) - tf.sign(agents[1]))
        whole = 1 - tf.sign(missing)
        columns = [
            count(content & found) / tf.maximum(count(content), 1),
            whole,
            tf.cast(missing == 1, tf.float32),
            1 - tf.sign(count(content & found)),
            tf.sign(count(number & ~found)),
            tf.sign(count(number & found)),
            tf.sign(back) * whole,
            tf.cast(back > 1, tf.float32) * whole,
            turned * whole,
            turned * tf.sign(back) * whole,
        ]
        return {"overlap": tf.stack(columns, axis=1)}


def _keys(tokens: tf.RaggedTensor) -> tf.Tensor:
    """Rows are told apart by hashing, so that a batch may have any number of them."""
    salted = tf.strings.as_string(tokens.value_rowids()) + " " + tokens.values
    return tf.strings.to_hash_bucket_fast(salted, 2**52) * _PLACES
