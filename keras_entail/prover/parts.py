"""What the prover's run folder holds."""

from typing import Any, Self

import keras

from keras_entail.files import PathLike
from keras_entail.models.loading import open_model
from keras_entail.parsers.dependency import DependencyParser
from keras_entail.prover.lexicon.tables import Lexicon
from keras_entail.runs import folder


@keras.saving.register_keras_serializable(package="keras_entail")
class ProverParts(keras.Model):
    """A dependency parser and a lexicon, in one file. `NaturalLogicFeature` puts them to use."""

    def __init__(self, parser: DependencyParser, tables: Lexicon, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.parser, self.tables = parser, tables
        self.built = True

    def get_config(self) -> dict[str, Any]:
        parts = {"parser": self.parser, "tables": self.tables}
        return {**super().get_config(), **keras.saving.serialize_keras_object(parts)}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        load = keras.saving.deserialize_keras_object
        return cls(**{**config, **{name: load(config[name]) for name in ("parser", "tables")}})


def read_prover(run: PathLike = folder.BUILT_IN_PROVER) -> ProverParts:
    """Loads the dependency parser and the lexicon of natural logic."""
    return open_model(run, folder.PROVER)
