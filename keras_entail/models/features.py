"""Frozen features: strings in, named tensors out. Training computes them once."""

import dataclasses
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import keras
import tensorflow as tf

from keras_entail.data.pairs import Pair
from keras_entail.frozen import Frozen, checksum
from keras_entail.internals import take_strings
from keras_entail.pipelines.padding import SIDES, Features
from keras_entail.text.tokenizer import sanitize, tokenize


class Sentences(NamedTuple):
    """The premises or the hypotheses of a batch. A sentence that cannot be read is a full stop.

    Attributes:
        raw: The strings as they were given, but in valid UTF-8. One may be a bracketed tree.
        text: The tokens joined by spaces, so that a tree has the text of its words. For a model
            that reads subwords, the same as `raw`.
        tokens: Ragged strings, one for each word id; None for a model that reads subwords.
    """

    raw: tf.Tensor
    text: tf.Tensor
    tokens: tf.RaggedTensor | None

    @classmethod
    def of(cls, strings: Any) -> "Sentences":
        """Reads strings as a model of words does."""
        raw = sanitize(tf.reshape(strings, [-1]))
        tokens = tokenize(raw)
        return cls(raw, tf.strings.reduce_join(tokens, axis=1, separator=" "), tokens)

    def rows(self, which: slice) -> "Sentences":
        return Sentences(*(None if part is None else part[which] for part in self))


@dataclasses.dataclass(frozen=True)
class PerPair:
    """Declares a float32 tensor of shape `[batch, width]`.

    Attributes:
        width: Its columns.
        centre: What a classifier subtracts from it.
        scale: What the classifier then multiplies it by.
        joined: Whether it joins the inputs of a classifier's head. If not, only a `Decision`
            reads it.
    """

    width: int
    centre: float = 0.0
    scale: float = 1.0
    joined: bool = True


@dataclasses.dataclass(frozen=True)
class PerToken:
    """Declares two tensors, `premise_NAME` and `hypothesis_NAME`, as ragged as the word ids.

    A network gets them padded with 0, as `[batch, words, *shape]`.
    """

    dtype: str = "int32"
    shape: tuple[int, ...] = ()


Provided = Mapping[str, PerPair | PerToken]


def tensor_specs(provided: Provided, batch: int | None) -> dict[str, keras.KerasTensor]:
    """Returns the names, shapes and types of the tensors, once they are padded."""
    specs = {}
    for name, kind in provided.items():
        if isinstance(kind, PerPair):
            specs[name] = keras.KerasTensor((batch, kind.width), "float32")
        else:
            shape = (batch, None, *kind.shape)
            specs |= {f"{side}_{name}": keras.KerasTensor(shape, kind.dtype) for side in SIDES}
    return specs


def joined_columns(provided: Provided) -> dict[str, PerPair]:
    """Returns the tensors that join a classifier's head, in the order in which they do."""
    return {n: kind for n, kind in provided.items() if isinstance(kind, PerPair) and kind.joined}


class FrozenFeature(Frozen):
    """A part of a `Preprocessor` that computes further inputs for a network from the strings.

    A subclass sets `key`, and writes `provides` and `compute`. It is saved inside the model and
    exported with it, so it must be registered with Keras and use only TensorFlow's ops. It is
    never trained, even when the model that holds it is made trainable.

    Attributes:
        key: The name of its `FeatureSpec`. A preprocessor has at most one feature of each key.
    """

    key: ClassVar[str]

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        take_strings(self)
        self.built = True

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Makes the feature from the value of each option of its `FeatureSpec`."""
        return cls()

    def provides(self) -> Provided:
        """Declares what `compute` returns."""
        raise NotImplementedError

    def compute(self, premise: Sentences, hypothesis: Sentences) -> Features:
        """Returns the tensors by name. A row's values must not depend on the other rows."""
        raise NotImplementedError

    def for_training(self, pairs: Sequence[Pair], tensors: Features) -> Features:
        """Returns what the training pairs get in place of the `tensors` computed for them."""
        return tensors

    def decision(self, labels: Sequence[str]) -> "Decision | None":
        """Returns the step that follows the network of a classifier that is trained with it."""
        return None

    def signatures(self) -> Mapping[str, Callable[[Sentences, Sentences], dict[str, tf.Tensor]]]:
        """Returns further signatures for the export, whose outputs are dense and batch first."""
        return {}

    def record(self) -> dict[str, Any]:
        """Returns its entry in `config.json`. A run resumes only if that has not changed."""
        # Names, also those in the configs of inner layers, differ from one process to the next.
        config = {
            name: value
            for name, value in self.get_config().items()
            if name not in ("name", "weights_sha256")
            and not (isinstance(value, dict) and "class_name" in value)
        }
        return weights_record(self, json.dumps(config, sort_keys=True, default=str).encode())

    def call(self, premise: Any, hypothesis: Any) -> Any:
        self.require_weights()
        return self.compute(Sentences.of(premise), Sentences.of(hypothesis))

    def compute_output_spec(self, premise: Any, hypothesis: Any) -> Any:
        return tensor_specs(self.provides(), premise.shape[0])


class Decision(keras.layers.Layer):
    """A classifier's step after its network, which may overrule it from the frozen features.

    A subclass writes `call(probabilities, features)`, where `features` has each `PerPair` tensor by
    name. It returns the probabilities, or a dict of `probabilities` and further numbers for each
    row. It also runs in the export's core, so XLA must be able to compile it.
    """

    def for_labels(self, labels: Sequence[str]) -> "Decision | None":
        """Returns the decision of a run that starts from this one's; None if it has none."""
        return None

    def respelled(self, labels: Sequence[str], meanings: Mapping[str, str]) -> "Decision | None":
        """Likewise for labels whose `meanings` are known, though their names may not say."""
        return self.for_labels(labels)


def weights_record(layer: keras.layers.Layer, more: bytes = b"") -> dict[str, Any]:
    """Returns a frozen part's checksum, as `config.json` has it."""
    return {"sha256": checksum(layer.get_weights(), more)}
