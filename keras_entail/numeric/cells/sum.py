"""The baseline that ignores the tree."""

from typing import Any

import keras


@keras.saving.register_keras_serializable(package="keras_entail")
class SumCell(keras.layers.Layer):
    """`left + right`: the cell `"sum"` of all tree layers, which has no weights.

    Going up, a root is the sum of its words, which makes a baseline that ignores the tree. Going
    down, a node is the sum of the path from the root.

    Args:
        units: Unused; accepted so that all cells are made alike.

    Call arguments:
        left, right: `[nodes, units]`.

    Returns:
        `[nodes, units]`.

    Example:

    >>> total = SumCell()(keras.ops.array([[1.0, 2.0]]), keras.ops.array([[4.0, 8.0]]))
    >>> keras.ops.convert_to_numpy(total).tolist()
    [[5.0, 10.0]]
    """

    def __init__(self, units: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units

    def call(self, left: Any, right: Any) -> Any:
        return left + right

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}
