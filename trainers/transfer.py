"""`--init`: starting from a finished run, whose vocabulary and labels may differ."""

import collections
import dataclasses
import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np

from keras_entail.errors import InputError
from keras_entail.files import PathLike, TextFile
from keras_entail.models.classifier import Classifier
from keras_entail.runs import folder
from keras_entail.text.vectors import read_vectors
from keras_entail.text.vocabulary import Vocabulary

_LOG = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Origin:
    """The run that training starts from."""

    model: Classifier
    pretrained: bool
    sha256: str

    @classmethod
    def at(cls, run: PathLike) -> "Origin":
        model = folder.read_model(run)
        with (Path(run) / folder.MODEL).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return cls(model, folder.read_config(run)["vectors"] is not None, digest)

    def vocabulary(
        self, counts: collections.Counter[str], file: TextFile | None, size: int
    ) -> Vocabulary:
        """Returns the run's words, then up to `size` of the most frequent new ones.

        A new word gets its vector from `file`, or else keeps the one that it was hashed to.
        """
        preprocessor = self.model.preprocessor
        words, (table,) = preprocessor.words, self.model.network.get_layer("words").get_weights()
        new = sorted(counts.keys() - set(words), key=lambda word: (-counts[word], word))[:size]
        rows = table[preprocessor.lookup(new).numpy()] if new else table[:0]
        if file is not None:
            found = read_vectors(file, set(new), others=1)
            if not self.pretrained or found.width != table.shape[1]:
                raise InputError(
                    f"{file}: these are not the vectors that the --init run was trained with; "
                    "leave out --vectors"
                )
            for row, word in enumerate(new):
                rows[row] = found.by_word.get(word, rows[row])
        _LOG.info("%d of the %d training words are new to the --init run", len(new), len(counts))
        return Vocabulary((*words, *new), np.concatenate([table, rows]), self.pretrained)

    def copy_weights(self, network: keras.Model, labels: Sequence[str]) -> None:
        """Copies all weights but the word vectors; in the softmax, those of the shared labels."""
        known = {label.casefold(): column for column, label in enumerate(self.model.labels)}
        for layer in network.layers:
            if not layer.weights or layer.name == "words":
                continue
            weights = self.model.network.get_layer(layer.name).get_weights()
            if layer.name == "probabilities":
                old, weights = weights, layer.get_weights()
                for column, label in enumerate(labels):
                    if label.casefold() in known:
                        for target, source in zip(weights, old, strict=True):
                            target[..., column] = source[..., known[label.casefold()]]
            layer.set_weights(weights)
