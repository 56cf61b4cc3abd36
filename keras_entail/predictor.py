"""`load()` and `predict()`."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

import numpy as np

from keras_entail.data.batching import like_sized
from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.runs.folder import read_model

if TYPE_CHECKING:
    import keras

    from keras_entail.models.pair_model import PairModel
    from keras_entail.models.preprocessor import Preprocessor


@dataclasses.dataclass(frozen=True)
class Prediction:
    """A classifier's answer for one pair.

    Attributes:
        label: The likeliest class; empty if the pair is not valid.
        probabilities: Each class's probability, by name; all 0 if the pair is not valid.
        valid: False if a sentence is empty or has over 512 tokens.
    """

    label: str
    probabilities: dict[str, float]
    valid: bool


@dataclasses.dataclass(frozen=True)
class Probabilities:
    """A probability model's answer for one pair: shares of images that the sentences describe.

    All are 0 if `valid` is false, because a sentence is empty or has over 512 tokens.
    """

    p_premise: float
    p_hypothesis: float
    p_joint: float
    p_hypothesis_given_premise: float
    valid: bool


Answer = TypeVar("Answer", Prediction, Probabilities)


def answers_in(outputs: Mapping[str, np.ndarray]) -> list[Any]:
    """Returns the answer for each row of a model's outputs."""
    if "label" not in outputs:
        columns = (outputs[field.name].tolist() for field in dataclasses.fields(Probabilities))
        return list(map(Probabilities, *columns))
    labels = [name.decode() for name in outputs["classes"][0]]
    columns = (outputs[key].tolist() for key in ("label", "probabilities", "valid"))
    return [
        Prediction(label.decode(), dict(zip(labels, probabilities, strict=True)), valid)
        for label, probabilities, valid in zip(*columns, strict=True)
    ]


class Judge(Generic[Answer]):
    """`predict`, for a model here or on a server: checks the strings, and sends them in batches."""

    def _outputs(self, premises: np.ndarray, hypotheses: np.ndarray) -> Mapping[str, np.ndarray]:
        """Returns what `serving_default` would, for one batch of encoded strings."""
        raise NotImplementedError

    @overload
    def predict(self, premise: str, hypothesis: str) -> Answer: ...  # type: ignore[overload-overlap]

    @overload
    def predict(self, premise: Iterable[str], hypothesis: Iterable[str]) -> list[Answer]: ...

    def predict(
        self, premise: str | Iterable[str], hypothesis: str | Iterable[str]
    ) -> Answer | list[Answer]:
        """Judges one pair of strings, or two equally long lists of them row by row."""
        if isinstance(premise, str) and isinstance(hypothesis, str):
            return self.predict([premise], [hypothesis])[0]
        premises, hypotheses = (
            encoded_strings(premise, "premise"),
            encoded_strings(hypothesis, "hypothesis"),
        )
        if len(premises) != len(hypotheses):
            raise InputError(f"got {len(premises)} premises and {len(hypotheses)} hypotheses")
        answers: dict[int, Answer] = {}
        for rows in like_sized(
            [len(p) + len(h) for p, h in zip(premises, hypotheses, strict=True)]
        ):
            found = answers_in(self._outputs(premises[rows], hypotheses[rows]))
            answers.update(zip(rows, found, strict=True))
        return [answers[row] for row in range(len(premises))]


class Predictor(Judge[Answer]):
    """A trained model that takes raw text. `load` returns one.

    Attributes:
        model: The Keras model from strings to answers, as stored in `model.keras`.
    """

    def __init__(self, model: "PairModel") -> None:
        import tensorflow as tf

        self.model = model
        strings = tf.TensorSpec([None], tf.string)
        self._call = tf.function(
            lambda pair: model(pair), input_signature=[(strings, strings)], autograph=False
        )

    @property
    def preprocessor(self) -> "Preprocessor":
        """The layer from strings to the network's inputs."""
        return self.model.preprocessor

    @property
    def network(self) -> "keras.Model":
        """The functional model from numbers to probabilities. Training it changes `predict`."""
        return self.model.network

    @property
    def labels(self) -> tuple[str, ...]:
        """The classes, in the order of the network's outputs; none for a probability model."""
        return tuple(getattr(self.model, "labels", ()))

    def _outputs(self, premises: np.ndarray, hypotheses: np.ndarray) -> Mapping[str, np.ndarray]:
        return {name: tensor.numpy() for name, tensor in self._call((premises, hypotheses)).items()}


def load(run: PathLike) -> Predictor[Any]:
    """Opens a run folder, or the preset `"snli-small"`.

    Raises:
        InputError: If `run` is not a finished run that this version can read.
    """
    return Predictor(read_model(run))


def encoded_strings(sentences: object, name: str) -> np.ndarray:
    if isinstance(sentences, str | bytes) or not isinstance(sentences, Iterable):
        raise InputError(f"expected a list of strings, one {name} each, not {sentences!r:.60}")
    encoded = []
    for row, sentence in enumerate(sentences):
        if not isinstance(sentence, str):
            raise InputError(f"{name} {row} must be a string, not {sentence!r:.60}")
        encoded.append(sentence.encode(errors="replace"))
    return np.array(encoded, dtype=object)
