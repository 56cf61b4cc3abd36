"""How many scored rows the model has been shown before, as it reads them."""

import hashlib
import logging
from collections.abc import Sequence

import tensorflow as tf

from keras_entail.corpora.corpus import Corpus
from keras_entail.data.pairs import Pair
from keras_entail.models.preprocessor import Preprocessor
from keras_entail.pipelines.feeds import map_strings

_LOG = logging.getLogger(__name__)


def overlaps(reader: Preprocessor, corpus: Corpus, *, folded: bool) -> dict[str, dict[str, int]]:
    """Returns for dev and test how many of their rows each earlier split has too."""
    keys = {"train": _keys(reader, [pair for part in corpus.train for pair in part])}
    keys |= {"dev": [] if folded else _keys(reader, corpus.dev), "test": _keys(reader, corpus.test)}
    found: dict[str, dict[str, int]] = {"dev": {}, "test": {}}
    for split, earlier in (("dev", "train"), ("test", "train"), ("test", "dev")):
        seen = set(keys[earlier])
        found[split][earlier] = shared = sum(key in seen for key in keys[split])
        if shared:
            name = "training" if earlier == "train" else earlier
            _LOG.warning(
                "%d of the %d %s pairs are %s pairs too", shared, len(keys[split]), split, name
            )
    return found


def _keys(reader: Preprocessor, pairs: Sequence[Pair]) -> list[bytes]:
    def spelled(*sides: tf.Tensor) -> tf.Tensor:
        if reader.symbolic:  # its brackets are part of a formula
            return tf.strings.regex_replace(tf.strings.join(sides, "\0"), r"\s+", " ")
        ids = (tf.strings.as_string(reader.ids(side)) for side in sides)
        return tf.strings.join([tf.strings.reduce_join(own, 1, separator=" ") for own in ids], ",")

    chunks = map_strings(spelled, *reader.texts(pairs)) if pairs else ()
    return [hashlib.sha256(row).digest()[:12] for chunk in chunks for row in chunk.numpy()]
