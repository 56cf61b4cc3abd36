"""Keras layers. Importing this package registers all that a saved model needs."""

import importlib

from keras_entail import losses, metrics  # noqa: F401  (a compiled model saves them)
from keras_entail._lazy import lazy_exports
from keras_entail.layers import (  # noqa: F401  (internal, but saved)
    bidirectional_lstm,
    pack_pair,
    stack_rows,
)
from keras_entail.layers.box_embedding_probability import BoxEmbeddingProbability
from keras_entail.layers.cells import (
    GatedCell,
    SumCell,
    TreeLSTMCell,
    TreeRNNCell,
    TreeRNTNCell,
    WorldsCell,
)
from keras_entail.layers.comparison import Comparison
from keras_entail.layers.cross_attention import CrossAttention
from keras_entail.layers.masked_pooling import MaskedPooling
from keras_entail.layers.order_embedding_probability import OrderEmbeddingProbability
from keras_entail.layers.tree_composition import TreeComposition
from keras_entail.layers.word_similarity import WordSimilarity
from keras_entail.layers.worlds_comparison import WorldsComparison
from keras_entail.text import subwords  # noqa: F401  (likewise)

# Layers that take strings live in `models/`, and are built from the layers here. One of their
# modules may therefore be half imported at this point, so their names are looked up later.
_HOMES = {
    "CPRFeature": "keras_entail.models.cpr",
    "Classifier": "keras_entail.models.classifier",
    "Parser": "keras_entail.models.parser",
    "Preprocessor": "keras_entail.models.preprocessor",
    "ProbabilityModel": "keras_entail.models.probability_model",
}
for _home in _HOMES.values():
    importlib.import_module(_home)

__all__ = [
    "BoxEmbeddingProbability",
    "CPRFeature",
    "Classifier",
    "Comparison",
    "CrossAttention",
    "GatedCell",
    "MaskedPooling",
    "OrderEmbeddingProbability",
    "Parser",
    "Preprocessor",
    "ProbabilityModel",
    "SumCell",
    "TreeComposition",
    "TreeLSTMCell",
    "TreeRNNCell",
    "TreeRNTNCell",
    "WordSimilarity",
    "WorldsCell",
    "WorldsComparison",
]
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
