"""What a model of your own needs beside its `Preprocessor`: inputs, word vectors and batches."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from keras_entail.assembly.encoding import ROW, encode
from keras_entail.assembly.sentence_preprocessor import SentencePreprocessor
from keras_entail.data.labels import ENTAILMENT_LABELS, check_labels, with_gold_labels
from keras_entail.data.reader import PairSource, as_pairs
from keras_entail.data.reading import LabelMap, Reading
from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.models import blocks
from keras_entail.models.preprocessor import Preprocessor
from keras_entail.pipelines.padding import SIDES
from keras_entail.text.vectors import locate_vectors, read_vectors
from keras_entail.text.vocabulary import vectors_for


def model_inputs(preprocessor: Preprocessor) -> dict[str, keras.KerasTensor]:
    """Returns a `keras.Input` for each of a preprocessor's outputs, under that output's name."""
    text = keras.KerasTensor((None,), "string")
    single = isinstance(preprocessor, SentencePreprocessor)
    specs = preprocessor.compute_output_spec(text if single else dict.fromkeys(SIDES, text))
    return {
        name: keras.Input(spec.shape[1:], dtype=spec.dtype, name=name)
        for name, spec in specs.items()
        if name != "valid"
    }


def word_embedding(
    preprocessor: Preprocessor, vectors: PathLike, *, trainable: bool = False
) -> keras.layers.Embedding:
    """Returns an `Embedding` with a row for each of the preprocessor's ids.

    Args:
        preprocessor: Once it has its words.
        vectors: A GloVe, word2vec or fastText text file, or a name that `--vectors` downloads. A
            word that it lacks gets a random vector of like size.
        trainable: Whether training changes the vectors.
    """
    if not (words := preprocessor.words):
        raise InputError("the preprocessor has no words yet; call its adapt first")
    table = vectors_for(words, read_vectors(locate_vectors(vectors), set(words), others=0), seed=0)
    return blocks.word_embedding(blocks.Blueprint(0, table, True, trainable))


def pair_dataset(
    preprocessor: Preprocessor,
    pairs: PairSource,
    labels: Sequence[str] = ENTAILMENT_LABELS,
    *,
    batch_size: int = 32,
    shuffle: bool = False,
    seed: int | None = None,
    columns: Sequence[str] | None = None,
    label_map: LabelMap | None = None,
) -> tf.data.Dataset:
    """Returns batches of a preprocessor's outputs, with the number of each row's label.

    The text is read once, and so are the frozen features. Rows without a gold label, and those that
    the preprocessor cannot use, are left out and reported.

    Args:
        preprocessor: Once it has its words.
        pairs: A file, a DataFrame, mappings, `Pair`s, or `(premise, hypothesis, label)` tuples.
        labels: The classes, in the order of the network's outputs.
        batch_size: The rows of a batch.
        shuffle: Whether each pass has the rows in a new order.
        seed: Decides those orders.
        columns: As for `keras_entail.data.read_pairs`.
        label_map: Likewise.
    """
    classes, reading = check_labels(labels), Reading(columns, None, label_map)
    # Numbers are labels only if the caller has said in which order.
    numbered = None if labels is ENTAILMENT_LABELS else classes
    rows = with_gold_labels(as_pairs(pairs, "pairs", reading=reading), classes, numbered)
    if not rows:
        raise InputError("pairs: no row has a gold label")
    (examples,) = encode(preprocessor, [rows], classes)
    examples = examples.only(name for name in examples.features if name != ROW)
    order = tf.data.Dataset.from_tensor_slices(np.arange(len(examples)))
    order = order.shuffle(len(examples), seed) if shuffle else order
    return order.batch(batch_size).map(lambda own: examples.batch(own)[:2]).prefetch(2)
