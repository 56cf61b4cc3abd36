"""Single sentences to ids and trees."""

from typing import Any

import keras
import tensorflow as tf

from keras_entail.models.preprocessor import Preprocessor
from keras_entail.pipelines.padding import pad_features


@keras.saving.register_keras_serializable(package="keras_entail")
class SentencePreprocessor(Preprocessor):
    """Turns single raw sentences into ids and trees, for sentiment, tagging and the like.

    It reads a sentence as `Preprocessor` does, and has its `adapt` and `vocabulary_size`. A model
    that starts with it can be served from strings by Keras's own `model.export()`.

    Args:
        words: As for `Preprocessor`.
        trees: Whether to give transitions too. Text then gets its tree from the built-in parser,
            unless you give another as `parser`.

    Call arguments:
        inputs: Strings, `[batch]` or `[batch, 1]`.

    Returns:
        `ids`, int32 `[batch, words]`, padded with 0; with `trees`, `transitions`, padded with -1;
        and `valid`, `[batch]`, which is false for a sentence that is empty or has over 512 tokens.

    Example:

    >>> outputs = SentencePreprocessor(["a", "dog"], trees=True)(["A dog", "dog"])
    >>> outputs["ids"].numpy().tolist(), tuple(outputs["transitions"].shape)
    ([[513, 514], [514, 0]], (2, 3))
    """

    def __init__(self, words: Any = (), trees: bool = False, **kwargs: Any) -> None:
        if kwargs.get("features") or kwargs.get("cpr"):
            raise ValueError("Expected no frozen features, which are computed from pairs.")
        if trees and not kwargs.get("symbolic"):
            kwargs.setdefault("parser", "built-in")
        super().__init__(words, trees, **kwargs)

    def call(self, inputs: Any) -> dict[str, tf.Tensor]:
        sentences = tf.convert_to_tensor(inputs)
        if (sentences.shape.rank or 0) > 1 and sentences.shape[1] not in (1, None):
            raise ValueError(f"Expected strings of shape [batch]. Received: {sentences.shape}")
        found, _, valid = self._sequences(tf.reshape(sentences, [-1]))
        padded = pad_features({f"premise_{name}": rows for name, rows in found.items()})
        return {**{name: padded[f"premise_{name}"] for name in found}, "valid": valid}

    def compute_output_spec(self, inputs: Any) -> dict[str, keras.KerasTensor]:
        names, batch = ["ids", "transitions"] if self.trees else ["ids"], inputs.shape[0]
        spec = {name: keras.KerasTensor((batch, None), "int32") for name in names}
        return {**spec, "valid": keras.KerasTensor((batch,), "bool")}
