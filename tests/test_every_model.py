"""What must hold for each model in the registry, from training to the export."""

import json
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import serving
from keras_entail.models.registry import MODELS

pytestmark = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in MODELS]
)

PAIRS = [
    ("A cheerful girl is jogging in a park.", "A child is moving."),
    ("Dog", "Zorb\u2019s caf\u00e9 (unknown) isn't here"),
    ("A man is there. " * 20, "Man"),
    ("( ( A dog ) ( is running ) )", "( An animal )"),
    ("", "A cat is there."),
    ("A cat is there.", "word " * 513),
]
PREMISES, HYPOTHESES = map(list, zip(*PAIRS, strict=True))
VALID = [True] * 4 + [False] * 2

# The export is run first, before any code of ours is imported.
NEW_PROCESS = """
import json, sys
import tensorflow as tf, tensorflow_text
run, export, inputs = sys.argv[1], sys.argv[2], json.load(sys.stdin)
with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    graph = tf.compat.v1.saved_model.load(session, ["serve"], export)
    signature = graph.signature_def["serving_default"]
    served = session.run(
        {name: tensor.name for name, tensor in signature.outputs.items()},
        {signature.inputs[name].name: value for name, value in inputs.items()},
    )
import keras, keras_entail.layers
model = keras.saving.load_model(run + "/model.keras")
loaded = model({k: tf.constant(v) for k, v in inputs.items()})
both = [served, {name: tensor.numpy() for name, tensor in loaded.items()}]
print(json.dumps([{k: v.tolist() for k, v in out.items()} for out in both], default=bytes.decode))
"""


def probabilities(answers):
    return np.array([list(answer.probabilities.values()) for answer in answers])


def test_training_lowers_the_loss(trained, name):
    first, last = trained(name).metrics["history"]
    assert last["loss"] < first["loss"]


def test_a_row_does_not_depend_on_its_batch(trained, name):
    model = trained(name).model
    together = model.predict(PREMISES, HYPOTHESES)
    alone = [model.predict(*pair) for pair in PAIRS]
    np.testing.assert_allclose(probabilities(together), probabilities(alone), atol=1e-5)
    np.testing.assert_allclose(probabilities(together).sum(axis=1), VALID, atol=1e-5)
    assert [answer.valid for answer in together] == VALID
    assert [bool(answer.label) for answer in together] == VALID
    assert len(np.unique(probabilities(together), axis=0)) == 5


def test_reload_and_export_agree_in_a_new_process(trained, name, tmp_path):
    run = trained(name)
    moved = shutil.copytree(run.path, tmp_path / "moved")
    export = serving.export_model(run.model, tmp_path / "models")
    result = subprocess.run(
        [sys.executable, "-c", NEW_PROCESS, moved, export],
        input=json.dumps({"premise": PREMISES, "hypothesis": HYPOTHESES}),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    expected = run.model.predict(PREMISES, HYPOTHESES)
    for outputs in json.loads(result.stdout):
        np.testing.assert_allclose(outputs["probabilities"], probabilities(expected), atol=1e-5)
        assert outputs["label"] == [answer.label for answer in expected]
        assert outputs["valid"] == VALID
        assert outputs["classes"] == [["entailment", "neutral", "contradiction"]] * len(PAIRS)


def test_the_model_file_has_no_optimiser_and_no_code(trained, name):
    with zipfile.ZipFile(trained(name).path / "model.keras") as archive:
        config = archive.read("config.json").decode()
    assert "AdamW" not in config
    assert "Lambda" not in config
