"""The traits of a model that declares none: one of format 1, or one that a user put together."""

import keras

from keras_entail.models.blocks import all_layers
from keras_entail.models.specs import SUBWORDS, TREES, WORDS, Traits


def inferred_traits(preprocessor: keras.layers.Layer, network: keras.Model, head: str) -> Traits:
    """Returns the traits of a model that was saved, or put together by hand, without them."""
    reader = SUBWORDS if preprocessor.subwords else TREES if preprocessor.trees else WORDS
    return Traits(
        reader,
        ("ids", "transitions") if reader == TREES else ("ids",),
        head,
        loops=any(hasattr(layer, "cell") for layer in all_layers(network)),  # LSTMs and trees
    )
