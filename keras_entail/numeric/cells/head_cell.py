"""What the gated cells for trees of any shape have in common."""

from typing import Any

from keras import ops

from keras_entail.numeric.pair_layer import PairLayer, affine


class GatedHeadCell(PairLayer):
    """A cell with some blocks of `units` columns for the node, and one gate for each edge."""

    @property
    def message_size(self) -> int:
        return 2 * self.units

    def _add_weights(self, features: int, blocks: int, gate_bias: str) -> None:
        units = self.units
        self.kernel = self._add_kernel("kernel", (features, blocks * units))
        self.recurrent_kernel = self._add_kernel("recurrent_kernel", (units, blocks * units))
        self.bias = self._add_bias("bias", blocks * units)
        self.gate_kernel = self._add_kernel("gate_kernel", (features, units))
        self.gate_recurrent_kernel = self._add_kernel("gate_recurrent_kernel", (units, units))
        self.gate_bias = self._add_bias("gate_bias", units, gate_bias)

    def prepare(self, inputs: Any) -> tuple[Any, Any]:
        """Projects all nodes' inputs at once: for `call`, and for `message`."""
        inputs = ops.cast(inputs, self.compute_dtype)
        kernel, bias, gate_kernel, gate_bias = (
            ops.cast(weight, self.compute_dtype)
            for weight in (self.kernel, self.bias, self.gate_kernel, self.gate_bias)
        )
        return affine(inputs, kernel, bias), affine(inputs, gate_kernel, gate_bias)

    def _gate(self, outputs: Any, inputs: Any) -> Any:
        kernel = ops.cast(self.gate_recurrent_kernel, self.compute_dtype)
        return ops.sigmoid(inputs + ops.matmul(outputs, kernel))

    def compute_output_shape(self, inputs_shape: Any, messages_shape: Any) -> tuple[Any, int]:
        return super().compute_output_shape(inputs_shape, messages_shape)
