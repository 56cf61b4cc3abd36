"""The baseline that ignores the tree."""

from typing import Any

import keras


@keras.saving.register_keras_serializable(package="keras_entail")
class SumCell(keras.layers.Layer):
    """`left + right`, so that a root is the sum of its words.

    Args:
        units: Unused; accepted so that all cells are made alike.
    """

    def __init__(self, units: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units

    def call(self, left: Any, right: Any) -> Any:
        return left + right

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}
