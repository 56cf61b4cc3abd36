"""A frozen feature and a model that the package knows nothing of, from training to the export."""

import dataclasses
import importlib
import json

import numpy as np
import pytest
from export_checks import HYPOTHESES, PREMISES, numbers

import keras_entail
import serving
import trainers
from keras_entail.models import registry
from keras_entail.models.specs import Traits
from serving.verifying.session import Session
from trainers import nli

pytestmark = pytest.mark.xdist_group("bag")
PAIRS = {"premise": ["A big dog runs.", "A dog.", ""], "hypothesis": ["Big dog", "A red cat.", "A"]}


@pytest.fixture(scope="module", autouse=True)
def toys():
    feature = importlib.import_module("toys.shared_words_feature")
    importlib.import_module("toys.new_words_model")
    yield feature
    del registry.FEATURES["shared"], registry.MODELS["new-words"]


@pytest.fixture(scope="module")
def run(small_corpus, tmp_path_factory):
    return trainers.train(small_corpus, model="new-words", out=tmp_path_factory.mktemp("toy"))


def test_both_are_trained_and_saved(run):
    first, last = run.metrics["history"]
    assert last["loss"] < first["loss"]
    loaded = keras_entail.load(run)
    assert loaded.model.traits == Traits(inputs=("ids", "new"))
    found, expected = (model.predict(PREMISES, HYPOTHESES) for model in (loaded, run.model))
    for one, other in zip(found, expected, strict=True):
        assert one.probabilities == pytest.approx(other.probabilities, abs=1e-6)
    inputs = loaded.preprocessor(PAIRS)
    assert inputs["hypothesis_new"].numpy().tolist()[:2] == [[0, 0, 0, 0], [0, 1, 1, 0]]
    np.testing.assert_allclose(inputs["shared"][:2], [[4 / 5, 1], [2 / 3, 1 / 2]], rtol=1e-6)
    assert not loaded.preprocessor.trainable_weights


def test_every_signature_has_the_feature_and_the_decision(run, toys, tmp_path):
    decided = keras_entail.Predictor(run.model.model.extended(decision=toys.NothingNew()))
    expected = numbers(run.model.predict(*PAIRS.values()))
    expected[0] = [1, 0, 0]
    with Session(serving.export_model(decided, tmp_path, max_tokens=16)) as session:
        core = session.run(session.run(PAIRS, "prepare"), "core")
        for outputs in (session.run(PAIRS), session.run(PAIRS, "accelerated"), core):
            np.testing.assert_allclose(outputs["probabilities"], expected, atol=1e-5)
            assert outputs["sure"].tolist() == [True, False, False]
        counted = session.run(PAIRS, "count")
    assert counted["new_words"].tolist() == [0, 2, 0]
    assert counted["valid"].tolist() == [True, True, False]


def test_a_flag_adds_the_feature_to_a_run_without_effect(trained, tmp_path):
    origin = trained("bag")
    flags = f"--data demo --init {origin.path} --ignored-words a,the --epochs 0 --out {tmp_path}"
    assert nli.COMMAND.main(flags.split()) == 0
    model = keras_entail.load(tmp_path)
    assert model.preprocessor.feature("shared").ignored == ("a", "the")
    assert set(model.network.input) == {"premise_ids", "hypothesis_ids", "shared"}
    before, after = (numbers(m.predict(*PAIRS.values())) for m in (origin.model, model))
    np.testing.assert_allclose(after, before, atol=1e-6)


def test_init_hands_down_the_feature_and_the_decision(trained, toys, small_corpus, tmp_path):
    origin, wrapped = trained("bag"), tmp_path / "wrapped"
    wrapped.mkdir()
    (wrapped / "config.json").write_bytes((origin.path / "config.json").read_bytes())
    model = origin.model.model.extended([toys.SharedWords()], toys.NothingNew())
    model.save(wrapped / "model.keras")
    run = trainers.train(small_corpus, init=wrapped, epochs=0, out=tmp_path / "run")
    expected = numbers(origin.model.predict(*PAIRS.values()))
    expected[0] = [1, 0, 0]
    np.testing.assert_allclose(numbers(run.model.predict(*PAIRS.values())), expected, atol=1e-6)
    config = json.loads((run.path / "config.json").read_text())
    assert config["shared"] == toys.SharedWords().record() != toys.SharedWords(["b"]).record()


def test_what_is_not_as_declared_is_refused(run, toys, small_corpus, tmp_path, monkeypatch):
    spec = dataclasses.replace(registry.MODELS["new-words"], name="other", traits=Traits())
    monkeypatch.setitem(registry.MODELS, "other", spec)
    with pytest.raises(ValueError, match=r"declares, \['ids'\]. Received: \['ids', 'new'\]"):
        trainers.train(small_corpus, model="other", out=tmp_path)
    monkeypatch.setattr(toys.SharedWords, "compute", lambda *_: {})
    with pytest.raises(ValueError, match="SharedWords to compute what it provides"):
        run.model.preprocessor.encode(PAIRS)
    with pytest.raises(TypeError, match="sharing"):
        trainers.train([], out="nowhere", sharing=True)
