"""`load()` and `predict()`."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, overload

import numpy as np

from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.runs.folder import read_model

if TYPE_CHECKING:
    import keras

    from keras_entail.models.classifier import Classifier
    from keras_entail.models.preprocessor import Preprocessor

_ROWS_IN_A_BATCH = 256
_BYTES_IN_A_BATCH = 2**16  # as if every row were as long as the batch's longest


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


class Predictor:
    """A trained model that takes raw text. `load` returns one.

    Attributes:
        model: The Keras model from strings to labels, as stored in `model.keras`.
    """

    def __init__(self, model: "Classifier") -> None:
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
        """The classes, in the order of the network's outputs."""
        return tuple(self.model.labels)

    @overload
    def predict(self, premise: str, hypothesis: str) -> Prediction: ...  # type: ignore[overload-overlap]

    @overload
    def predict(self, premise: Iterable[str], hypothesis: Iterable[str]) -> list[Prediction]: ...

    def predict(
        self, premise: str | Iterable[str], hypothesis: str | Iterable[str]
    ) -> Prediction | list[Prediction]:
        """Judges one pair of strings, or two equally long lists of them row by row."""
        if isinstance(premise, str) and isinstance(hypothesis, str):
            return self.predict([premise], [hypothesis])[0]
        premises, hypotheses = (
            encoded_strings(premise, "premise"),
            encoded_strings(hypothesis, "hypothesis"),
        )
        if len(premises) != len(hypotheses):
            raise InputError(f"got {len(premises)} premises and {len(hypotheses)} hypotheses")
        answers: dict[int, Prediction] = {}
        labels = self.labels
        for rows in _batches([len(p) + len(h) for p, h in zip(premises, hypotheses, strict=True)]):
            outputs = self._call((premises[rows], hypotheses[rows]))
            columns = (outputs[key].numpy().tolist() for key in ("label", "probabilities", "valid"))
            for row, label, probabilities, valid in zip(rows, *columns, strict=True):
                by_name = dict(zip(labels, probabilities, strict=True))
                answers[row] = Prediction(label.decode(), by_name, valid)
        return [answers[row] for row in range(len(premises))]


def load(run: PathLike) -> Predictor:
    """Opens a run folder.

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


def _batches(sizes: list[int]) -> Iterator[list[int]]:
    """Groups rows of like size, so that little is padded and long rows come in small batches."""
    rows: list[int] = []
    for row in sorted(range(len(sizes)), key=sizes.__getitem__):
        if rows and (len(rows) == _ROWS_IN_A_BATCH or len(rows) * sizes[row] > _BYTES_IN_A_BATCH):
            yield rows
            rows = []
        rows.append(row)
    if rows:
        yield rows
