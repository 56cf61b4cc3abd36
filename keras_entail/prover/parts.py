"""What the prover's run folder holds."""

from typing import Any

import keras

from keras_entail.files import PathLike
from keras_entail.frozen import Frozen
from keras_entail.models.loading import open_model
from keras_entail.parsers.dependency import DependencyParser
from keras_entail.prover.lexicon.tables import Lexicon
from keras_entail.runs import folder


@keras.saving.register_keras_serializable(package="keras_entail")
class ProverParts(Frozen, keras.Model):
    """A dependency parser and a lexicon, in one file. `NaturalLogicFeature` puts them to use."""

    _parts = ("parser", "tables")

    def __init__(self, parser: DependencyParser, tables: Lexicon, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.parser, self.tables = parser, tables
        self.built = True


def read_prover(run: PathLike = folder.BUILT_IN_PROVER) -> ProverParts:
    """Loads the dependency parser and the lexicon of natural logic."""
    return open_model(run, folder.PROVER)
