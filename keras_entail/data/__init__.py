"""Readers for pair files, the generated demo corpus, and `tf.data` pipelines."""

from keras_entail.data.captions import read_captions
from keras_entail.data.corpus import Corpus, load_corpus
from keras_entail.data.demo import demo_corpus
from keras_entail.data.pairs import Pair
from keras_entail.data.reader import read_pairs

__all__ = ["Corpus", "Pair", "demo_corpus", "load_corpus", "read_captions", "read_pairs"]
