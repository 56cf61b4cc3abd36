"""Runs a SavedModel as TF Serving does: in a graph session, by its signatures' tensor names."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_text  # noqa: F401  (registers the text ops that the server has built in)


def run_signature(
    version: Path, inputs: dict[str, Any], signature: str = "serving_default"
) -> dict[str, np.ndarray]:
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], str(version))
        found = graph.signature_def[signature]
        outputs: dict[str, np.ndarray] = session.run(
            {name: tensor.name for name, tensor in found.outputs.items()},
            {found.inputs[name].name: value for name, value in inputs.items()},
        )
    return outputs
