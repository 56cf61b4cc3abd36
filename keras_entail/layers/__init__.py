"""Keras layers. Importing this package registers all that a saved model needs."""

import importlib

from keras_entail._lazy import lazy_exports
from keras_entail.layers.cross_attention import CrossAttention
from keras_entail.layers.masked_pooling import MaskedPooling
from keras_entail.layers.word_similarity import WordSimilarity

# Layers that take strings live in `models/`, and are built from the layers here. One of their
# modules may therefore be half imported at this point, so their names are looked up later.
_HOMES = {
    "Classifier": "keras_entail.models.classifier",
    "Preprocessor": "keras_entail.models.preprocessor",
}
for _home in _HOMES.values():
    importlib.import_module(_home)

__all__ = ["Classifier", "CrossAttention", "MaskedPooling", "Preprocessor", "WordSimilarity"]
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
