"""What must hold for each model in the registry, from training to the export."""

import json
import shutil
import zipfile

import fresh_process
import h5py
import keras
import numpy as np
import pytest
from export_checks import (
    HYPOTHESES,
    INPUTS,
    PAIRS,
    PREMISES,
    check_export,
    check_without_python,
    numbers,
    valid_for,
)

from keras_entail.models.migration import inferred_traits
from keras_entail.models.registry import MODELS
from keras_entail.models.specs import TREES, Traits
from trainers.engine.optimizer import make_optimizer

SLOW = dict.fromkeys(
    ("sum", "tree-rnn", "tree-rntn", "tree-gated", "tree-attention", "tree-worlds"),
    (pytest.mark.slow,),
)
pytestmark = pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=[pytest.mark.xdist_group(n), *SLOW.get(n, ())]) for n in MODELS],
)


def test_training_lowers_the_loss(trained, name):
    first, last = trained(name).metrics["history"]
    assert last["loss"] < first["loss"]


def test_the_declared_traits_are_true_and_are_saved(trained, name):
    model, declared = trained(name).model, MODELS[name].traits
    found = inferred_traits(model.preprocessor, model.network, declared.head)
    assert (found.reader, found.loops) == (declared.reader, declared.loops)
    with zipfile.ZipFile(trained(name).path / "model.keras") as archive:
        saved = json.loads(archive.read("config.json"))["config"]["traits"]
    assert Traits(**keras.saving.deserialize_keras_object(saved)) == declared


def test_a_row_does_not_depend_on_its_batch(trained, name):
    model = trained(name).model
    together = model.predict(PREMISES, HYPOTHESES)
    alone = [model.predict(*pair) for pair in PAIRS]
    np.testing.assert_allclose(numbers(together), numbers(alone), atol=1e-5)
    np.testing.assert_allclose(numbers(together).sum(axis=1), valid_for(model), atol=1e-5)
    assert [answer.valid for answer in together] == valid_for(model)
    assert [bool(answer.label) for answer in together] == valid_for(model)
    assert len(np.unique(numbers(together), axis=0)) == 1 + sum(valid_for(model))


@pytest.mark.slow
def test_a_moved_run_agrees_in_a_new_process(trained, name, tmp_path):
    run = trained(name)
    moved = shutil.copytree(run.path, tmp_path / "moved")
    outputs = fresh_process.call(fresh_process.answers_of, moved / "model.keras", INPUTS)
    expected = run.model.predict(PREMISES, HYPOTHESES)
    np.testing.assert_allclose(outputs["probabilities"], numbers(expected), atol=1e-5)
    assert outputs["label"].astype(str).tolist() == [answer.label for answer in expected]
    assert outputs["valid"].tolist() == valid_for(run.model)
    assert outputs["classes"].astype(str).tolist() == [list(run.model.labels)] * len(PAIRS)


def test_the_export(trained, exported, name):
    check_export(trained(name).model, *exported(name))


@pytest.mark.slow
def test_the_export_without_python(trained, exported, native, name):
    check_without_python(trained(name).model, exported(name)[0], native)


def test_the_export_embeds_a_sentence_as_the_network_does(trained, exported, name):
    _, session = exported(name)
    if (name not in ("bag", "lstm") and MODELS[name].traits.reader != TREES) or "attention" in name:
        assert "embed" not in session.signatures
        return
    model = trained(name).model
    inside = keras.Model(model.network.input, model.network.get_layer("sentences").output)
    _, expected = inside(model.preprocessor((PREMISES[::-1], PREMISES)))
    outputs = session.run({"text": PREMISES}, "embed")
    assert outputs["valid"].tolist() == [bool(text) for text in PREMISES]
    np.testing.assert_allclose(
        outputs["embedding"], expected.numpy() * outputs["valid"][:, None], rtol=1e-4, atol=1e-4
    )


def optimiser_and_code_in(file):
    with zipfile.ZipFile(file) as archive, h5py.File(archive.open("model.weights.h5")) as weights:
        config, paths = archive.read("config.json").decode(), []
        weights.visit(paths.append)
    return any("optimizer" in path for path in paths), "Lambda" in config


def test_the_model_file_has_no_optimiser_and_no_code(trained, name, tmp_path):
    assert optimiser_and_code_in(trained(name).path / "model.keras") == (False, False)
    # The same look does find them in a file that has them.
    layers = [keras.Input((1,)), keras.layers.Dense(1), keras.layers.Lambda(lambda x: x)]
    control = keras.Sequential(layers)
    control.compile(make_optimizer(control, MODELS[name].training, steps=1))
    control.save(tmp_path / "control.keras")
    assert optimiser_and_code_in(tmp_path / "control.keras") == (True, True)
