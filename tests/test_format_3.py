"""What was stored in format 3 must open, and answer alike, for good. Never rewrite the fixtures."""

import json
from pathlib import Path

import keras
import numpy as np
import pytest
from export_checks import numbers

import keras_entail

STORED = Path(__file__).parent / "fixtures" / "format_3"
RECORDED = json.loads((STORED / "predictions.json").read_text())


@pytest.mark.parametrize("name", ["own", "rules", "added-tokens"])
def test_a_stored_run_gives_its_predictions(name):
    answers = keras_entail.load(STORED / name).predict(*zip(*RECORDED["pairs"], strict=True))
    np.testing.assert_allclose(numbers(answers), RECORDED[name], atol=1e-4)


def test_a_stored_model_of_single_sentences():
    model = keras.saving.load_model(STORED / "sentences.keras")
    texts = keras.ops.convert_to_tensor([premise for premise, _ in RECORDED["pairs"]])
    np.testing.assert_allclose(model(texts), RECORDED["sentences"], atol=1e-4)


def test_a_stored_run_of_tree_attention():
    recorded = json.loads((STORED / "tree-attention" / "predictions.json").read_text())
    model = keras_entail.load(STORED / "tree-attention")
    answers = model.predict(*zip(*recorded["pairs"], strict=True))
    assert all(answer.valid for answer in answers)
    np.testing.assert_allclose(numbers(answers), recorded["probabilities"], atol=1e-4)
