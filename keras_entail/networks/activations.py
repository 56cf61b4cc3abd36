"""A checkpoint's activation, by its name."""

from typing import Any

from keras import ops


def activated(values: Any, activation: str) -> Any:
    """Applies an activation, given by its name in `transformers`."""
    if activation.startswith("gelu"):
        return ops.gelu(values, approximate=activation != "gelu")
    return getattr(ops, activation)(values)
