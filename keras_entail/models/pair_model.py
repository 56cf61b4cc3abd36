"""What a run folder's `model.keras` holds: a preprocessor and a network, strings in."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import keras
import tensorflow as tf

from keras_entail.internals import take_strings
from keras_entail.models.blocks import taken_by
from keras_entail.models.migration import inferred_traits
from keras_entail.models.specs import SUBWORDS, Traits
from keras_entail.numeric.pack_pair import PackPair
from keras_entail.pipelines.grouping import LARGE_GROUP, SMALL_GROUP, map_groups
from keras_entail.pipelines.padding import Features


def overlong(network: keras.Model, features: Features) -> tf.Tensor:
    """Says which pairs a cross-encoder cannot read whole. Any other network reads them all."""
    tokens = features["premise_ids"].row_lengths() + features["hypothesis_ids"].row_lengths()
    rooms = [layer.room for layer in network.layers if isinstance(layer, PackPair)]
    return tokens > rooms[0] if rooms else tf.zeros_like(tokens, tf.bool)


class PairModel(keras.Model):
    """Runs `network` on what `preprocessor` makes of the strings. Subclasses name the answers."""

    _head: ClassVar[str]
    _saved_layers: ClassVar[tuple[str, ...]] = ("preprocessor", "network")

    def __init__(
        self,
        preprocessor: keras.layers.Layer,
        network: keras.Model,
        *,
        traits: Traits | Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        take_strings(self)
        self.preprocessor = preprocessor
        self.network = network
        if traits is None:
            traits = inferred_traits(preprocessor, network, self._head)
        self.traits = traits if isinstance(traits, Traits) else Traits(**traits)
        # `load` may set a faster function from the ragged features to the network's outputs.
        self.inference: Callable[[Features], Any] | None = None
        self.truncate = False  # and it may ask for a pair that is too long to be cut
        self.built = True

    def numbers(self, outputs: Any, valid: tf.Tensor) -> dict[str, tf.Tensor]:
        """Turns the network's outputs into those of the model's that are not strings."""
        raise NotImplementedError

    def decided(self, outputs: Any, features: Features, valid: tf.Tensor) -> dict[str, tf.Tensor]:
        """As `numbers`, after any step that follows the network."""
        return self.numbers(outputs, valid)

    def named(self, numbers: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        """Adds the outputs that are strings."""
        return numbers

    def call(self, inputs: Any, training: bool = False) -> dict[str, tf.Tensor]:
        features, valid = self.encode(inputs)
        return self.judge(features, valid, training)

    def encode(self, inputs: Any) -> tuple[Features, tf.Tensor]:
        """As the preprocessor's, where a pair that the network would cut is not valid."""
        if self.truncate:
            return self.preprocessor.encode(inputs, unbounded=True)
        features, valid = self.preprocessor.encode(inputs)
        return features, valid & ~overlong(self.network, features)

    def judge(
        self, features: Features, valid: tf.Tensor, training: bool = False
    ) -> dict[str, tf.Tensor]:
        """Goes on from what `encode` returns."""
        if self.inference is not None and not training:
            outputs = self.inference(features)
        else:
            outputs = map_groups(
                functools.partial(self.network, training=training),
                taken_by(self.network, features),
                self.network.output,
                words=LARGE_GROUP if self.traits.loops else SMALL_GROUP,
                joined=self.traits.reader == SUBWORDS,
            )
        answers = self.named(self.decided(outputs, features, valid))
        if self.traits.reader == SUBWORDS:
            answers["too_long"] = overlong(self.network, features) & ~valid
        return answers

    def get_config(self) -> dict[str, Any]:
        serialize = keras.saving.serialize_keras_object
        return {
            **super().get_config(),
            **{name: serialize(getattr(self, name)) for name in self._saved_layers},
            "traits": dataclasses.asdict(self.traits),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        parts = {
            name: keras.saving.deserialize_keras_object(config.get(name), custom_objects)
            for name in (*cls._saved_layers, "traits")
        }
        return cls(**{**config, **parts})
