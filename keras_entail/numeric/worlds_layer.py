"""What `WorldsCell` and `WorldsComparison` have in common."""

from typing import Any

from keras import ops

from keras_entail.numeric.pair_layer import PairLayer, affine


class WorldsLayer(PairLayer):
    """One small network that reads two vectors world by world.

    A vector is a number of worlds, one after the other, each with `channels` numbers.
    """

    def __init__(
        self, units: int, channels: int = 4, hidden_units: int = 24, **kwargs: Any
    ) -> None:
        super().__init__(units, **kwargs)
        if min(channels, hidden_units) < 1:
            raise ValueError(
                "`channels` and `hidden_units` must be positive. "
                f"Received: channels={channels}, hidden_units={hidden_units}"
            )
        self.channels = channels
        self.hidden_units = hidden_units

    def _check_width(self, width: int) -> None:
        if width % self.channels:
            raise ValueError(
                f"A vector must be a whole number of worlds of {self.channels} channels. "
                f"Received a width of {width}"
            )

    def _add_network(self, outputs: int) -> None:
        shape = (2 * self.channels, self.hidden_units)
        self.hidden_kernel = self._add_kernel("hidden_kernel", shape, "he_uniform")
        self.hidden_bias = self._add_bias("hidden_bias", self.hidden_units)
        self.kernel = self._add_kernel("kernel", (self.hidden_units, outputs))
        self.bias = self._add_bias("bias", outputs)

    def _each_world(self, left: Any, right: Any, training: bool | None) -> Any:
        """Returns `[batch * worlds, outputs]`."""
        both = [ops.reshape(side, (-1, self.channels)) for side in (left, right)]
        hidden = affine(ops.concatenate(both, axis=-1), self.hidden_kernel, self.hidden_bias)
        return affine(self._drop(ops.relu(hidden), training), self.kernel, self.bias)

    def get_config(self) -> dict[str, Any]:
        own = {"channels": self.channels, "hidden_units": self.hidden_units}
        return {**super().get_config(), **own}
