"""`--init`: starting from a finished run, whose vocabulary and labels may differ."""

import collections
import dataclasses
import logging
from collections.abc import Sequence

import keras
import numpy as np

from keras_entail.errors import InputError
from keras_entail.files import PathLike, TextFile
from keras_entail.models.blocks import all_layers
from keras_entail.models.pair_model import PairModel
from keras_entail.runs import folder
from keras_entail.text.vectors import read_vectors
from keras_entail.text.vocabulary import Vocabulary

_LOG = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Origin:
    """The run that training starts from."""

    model: PairModel
    pretrained: bool
    sha256: str

    @classmethod
    def at(cls, run: PathLike) -> "Origin":
        pretrained = folder.read_config(run)["vectors"] is not None
        return cls(folder.read_model(run), pretrained, folder.model_digest(run))

    def vocabulary(
        self, counts: collections.Counter[str], file: TextFile | None, size: int
    ) -> Vocabulary:
        """Returns the run's words, then up to `size` of the most frequent new ones.

        A new word gets its vector from `file`, or else keeps the one that it was hashed to.
        """
        preprocessor = self.model.preprocessor
        words, (table,) = preprocessor.words, _by_name(self.model.network)["words"].get_weights()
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

    def copy_weights(self, network: keras.Model, labels: Sequence[str] = ()) -> None:
        """Copies the weights of all layers that the run has too, but the word vectors.

        In the softmax, those of the shared labels. CPR, if it is new, starts without effect.
        """
        sources = _by_name(self.model.network)
        for name, layer in _by_name(network).items():
            if name == "words" or name not in sources:
                continue
            weights, fresh = sources[name].get_weights(), layer.get_weights()
            if len(weights[0]) != len(fresh[0]):  # CPR is this layer's last input in just one
                weights[0] = np.pad(weights[0], [(0, 1), (0, 0)])[: len(fresh[0])]
            if name == "probabilities":
                known = {label.casefold(): n for n, label in enumerate(self.model.labels)}
                for column, label in enumerate(labels):
                    if label.casefold() in known:
                        for target, source in zip(fresh, weights, strict=True):
                            target[..., column] = source[..., known[label.casefold()]]
                weights = fresh
            layer.set_weights(weights)


def set_word_vectors(network: keras.Model, vocabulary: Vocabulary) -> None:
    """Undoes what a builder did to vectors that it took for untrained ones."""
    _by_name(network)["words"].set_weights([vocabulary.vectors])


def _by_name(network: keras.Model) -> dict[str, keras.layers.Layer]:
    return {layer.name: layer for layer in all_layers(network) if layer.weights}
