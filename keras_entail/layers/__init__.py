"""Keras layers. Importing this package registers all that a saved model needs.

The numeric layers work on every Keras backend. Those that take strings need TensorFlow, and on
another backend they are left out.
"""

import importlib
from typing import Any

import keras

from keras_entail import losses, metrics  # noqa: F401  (a compiled model saves them)
from keras_entail.numeric.box_embedding_probability import BoxEmbeddingProbability
from keras_entail.numeric.cells import (
    ChildSumGRUCell,
    ChildSumLSTMCell,
    GatedCell,
    SumCell,
    TreeLSTMCell,
    TreeRNNCell,
    TreeRNTNCell,
    WorldsCell,
)
from keras_entail.numeric.child_sum_composition import ChildSumComposition
from keras_entail.numeric.comparison import Comparison
from keras_entail.numeric.cross_attention import CrossAttention
from keras_entail.numeric.masked_pooling import MaskedPooling
from keras_entail.numeric.order_embedding_probability import OrderEmbeddingProbability
from keras_entail.numeric.top_down_composition import TopDownComposition
from keras_entail.numeric.tree_composition import TreeComposition
from keras_entail.numeric.word_similarity import WordSimilarity
from keras_entail.numeric.worlds_comparison import WorldsComparison

__all__ = [
    "BoxEmbeddingProbability",
    "ChildSumComposition",
    "ChildSumGRUCell",
    "ChildSumLSTMCell",
    "Comparison",
    "CrossAttention",
    "GatedCell",
    "MaskedPooling",
    "OrderEmbeddingProbability",
    "SumCell",
    "TopDownComposition",
    "TreeComposition",
    "TreeLSTMCell",
    "TreeRNNCell",
    "TreeRNTNCell",
    "WordSimilarity",
    "WorldsCell",
    "WorldsComparison",
]

# The public layers that take strings, each with its module.
_HOMES = {
    "CPRFeature": "keras_entail.features.cpr",
    "Classifier": "keras_entail.models.classifier",
    "NaturalLogicFeature": "keras_entail.prover.feature",
    "Parser": "keras_entail.parsers.constituency",
    "Preprocessor": "keras_entail.models.preprocessor",
    "ProbabilityModel": "keras_entail.models.probability_model",
    "SentencePreprocessor": "keras_entail.assembly.sentence_preprocessor",
}
# Modules whose layers a saved model may hold, but which are not public.
_INTERNAL = (
    "keras_entail.features.overlap",
    "keras_entail.numeric.bidirectional_lstm",
    "keras_entail.numeric.disentangled_attention",
    "keras_entail.numeric.pack_pair",
    "keras_entail.numeric.stack_rows",
    "keras_entail.text.added_tokens",
    "keras_entail.text.sentence_piece",
    "keras_entail.text.subwords",
)

if keras.backend.backend() == "tensorflow":
    __all__ += _HOMES
    for _module in _INTERNAL:
        importlib.import_module(_module)
    for _name, _module in _HOMES.items():
        globals()[_name] = getattr(importlib.import_module(_module), _name)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        raise ImportError(
            f"`{name}` takes strings, which only TensorFlow has, and the Keras backend is "
            f"{keras.backend.backend()!r}. Set KERAS_BACKEND=tensorflow to use it."
        )
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
