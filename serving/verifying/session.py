"""Runs a SavedModel as TF Serving does: in a graph session, by its signatures' tensor names."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import tensorflow as tf
import tensorflow_text  # noqa: F401  (registers the text ops that the server has built in)

from serving.layout import DEFAULT, Arrays


class Session:
    """A loaded version, on the CPU, with its variables restored and its init op run."""

    def __init__(self, version: Path) -> None:
        config = tf.compat.v1.ConfigProto(device_count={"GPU": 0})
        self._session = tf.compat.v1.Session(graph=tf.Graph(), config=config)
        with self._session.graph.as_default():
            loaded = tf.compat.v1.saved_model.load(self._session, ["serve"], str(version))
        self.signatures = {
            name: found for name, found in loaded.signature_def.items() if not name.startswith("__")
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._session.close()

    def run(self, inputs: Mapping[str, Any], signature: str = DEFAULT, xla: bool = False) -> Arrays:
        """Returns a signature's outputs; with `xla`, from its function compiled as a whole."""
        found = self.signatures[signature]
        fetches = {name: tensor.name for name, tensor in found.outputs.items()}
        feeds = {found.inputs[name].name: value for name, value in inputs.items()}
        outputs: Arrays = self._session.run(self._compiled(fetches) if xla else fetches, feeds)
        return outputs

    def _compiled(self, fetches: Mapping[str, str]) -> dict[str, tf.Tensor]:
        graph = self._session.graph
        tensors = {key: graph.get_tensor_by_name(name) for key, name in fetches.items()}
        (call,) = {tensor.op for tensor in tensors.values()}
        attributes = {**call.node_def.attr, "_XlaMustCompile": tf.compat.v1.AttrValue(b=True)}
        twin = graph.create_op(call.type, list(call.inputs), attrs=attributes)
        return {key: twin.outputs[tensor.value_index] for key, tensor in tensors.items()}
