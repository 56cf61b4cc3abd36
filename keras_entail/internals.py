"""The private parts of Keras's `Layer` that we use. `tests/test_private_apis.py` watches them."""

import keras


def take_strings(layer: keras.layers.Layer) -> None:
    """Keeps a layer out of XLA and, as Keras's preprocessing layers do, lets it take lists."""
    layer.supports_jit = False
    layer._convert_input_args = False
    layer._allow_non_tensor_positional_args = True


def sublayers(layer: keras.layers.Layer) -> list[keras.layers.Layer]:
    """Returns the layer and every layer inside it, at any depth."""
    return list(layer._flatten_layers())


def freeze(layer: keras.layers.Layer) -> None:
    """On TensorFlow, `trainable = False` stops at the first layer that has that value already."""
    for each in sublayers(layer):
        each.trainable = False
