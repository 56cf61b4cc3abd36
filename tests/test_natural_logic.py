"""`--logic`, from loading to the export, as a user meets it."""

import dataclasses
import json
from pathlib import Path

import keras
import numpy as np
import pytest
from export_checks import MAX_TOKENS, check_export, check_without_python, numbers

import keras_entail
import serving
import trainers
from keras_entail import InputError
from keras_entail.cli import flags
from keras_entail.cli.main import main
from serving.export import main as export
from serving.verifying.session import Session

pytestmark = pytest.mark.xdist_group("natural logic")

LONELY = "Nobody who keeps a pet is lonely.", "Nobody who keeps a small pet is lonely."
POODLE = "The man does not own a dog.", "The man does not own a poodle."
APART = "A girl is reading a long book at home.", "Some plane will land near Paris today."
GERMAN = "Kein Hund bellt laut.", "Kein Hund bellt."


@pytest.fixture(scope="module")
def plain():
    return keras_entail.load("snli-small")


@pytest.fixture(scope="module")
def model():
    return keras_entail.load("snli-small", logic=True)


def test_a_proof_overrules_the_classifier(plain, model):
    for pair, labels in {POODLE: [False, True], POODLE[::-1]: [True, False]}.items():
        answers = [each.predict(*pair) for each in (plain, model)]
        assert [answer.label == "entailment" for answer in answers] == labels
        assert sum(answers[1].probabilities.values()) == pytest.approx(1)


def test_without_a_chain_the_answer_stays(plain, model):
    sides = list(zip(APART, GERMAN, ("", "A dog."), strict=True))
    assert model.predict(*sides) == plain.predict(*sides)


def test_explain_gives_the_proof(model, monkeypatch, capsys):
    monkeypatch.setattr(flags, "load", lambda name, logic, **_: logic and model)
    assert main(["explain", "snli-small", *LONELY, "--logic", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [found[k] for k in ("relation", "label", "decided_by")] == ["<", "entailment", "logic"]
    assert found["steps"] == [
        {
            **{"edit": "insert", "removed": "", "added": "small", "lexical": ">"},
            **{"place": "downward", "projected": "<", "grade": "proved"},
            "rule": "drop a plain adjective",
            "sentence": "nobody who keeps a small pet is lonely .",
        }
    ]
    assert main(["explain", "snli-small", *LONELY, "--logic"]) == 0
    text = capsys.readouterr().out
    assert "nobody↑ who↓ keeps↓ a↓ pet↓ is↓ lonely↓" in text
    assert "Proved: premise < hypothesis." in text


def test_without_a_proof_explain_shows_the_words_that_mattered(model):
    premise, hypothesis = (
        "A man in a hat is sleeping on a sofa.",
        "The tired guy is running outside.",
    )
    found = model.explain(premise, hypothesis)
    assert (found.relation, found.steps, found.decided_by) == ("#", [], "classifier")
    assert "There is no proof" in str(found)
    top = found.evidence[0]
    rest = {"premise": premise, "hypothesis": hypothesis}
    rest[top.side] = rest[top.side].replace(f" {top.words}", "")
    lower = model.predict(**rest).probabilities[found.label]
    assert top.effect == pytest.approx(found.probabilities[found.label] - lower, abs=1e-5)
    assert not dataclasses.asdict(model.explain("", "A dog."))["valid"]


def test_it_needs_a_classifier_with_entailment_labels(plain):
    other = type(plain.model)(plain.preprocessor, plain.network, ["red", "green", "blue"])
    with pytest.raises(InputError, match="this model has red, green, blue"):
        serving.export_model(keras_entail.Predictor(other), "unused", logic=True)
    with pytest.raises(InputError, match="holds a probability model"):
        keras_entail.load("denotation-small", logic=True)


@pytest.mark.slow
def test_the_export_proves(model, native, tmp_path, capsys):
    words = ["snli-small", "--logic", "--max-tokens", str(MAX_TOKENS), "--to", str(tmp_path)]
    assert export(words) == 0
    with Session(tmp_path / "1") as session:
        check_export(model, tmp_path / "1", session)
        inputs = dict(zip(("premise", "hypothesis"), zip(LONELY, APART, strict=True), strict=True))
        assert session.run(inputs, "explain")["relation"].tolist() == [b"<", b"#"]
        for signature in ("serving_default", "accelerated"):
            assert session.run(inputs, signature)["by_logic"].tolist() == [True, False]
    check_without_python(model, tmp_path / "1", native)


@pytest.mark.slow
def test_a_checkpoint_takes_it_with_no_training(backbones):
    model = keras_entail.load(backbones / "roberta", logic=True)
    assert [model.predict(*pair).label.lower() for pair in (POODLE, POODLE[::-1])] == [
        "entailment",
        "neutral",
    ]


@pytest.mark.slow
def test_training_keeps_the_feature_and_the_lexicon(small_corpus, write, tmp_path):
    lexicon, pair = (
        write("terms.csv", "x200, <, laptop"),
        ("Ann has no laptop.", "Ann has no X200."),
    )
    options = {"model": "bag", "epochs": 1, "settings": {"units": 8}, "overrule": True}
    run = trainers.train(small_corpus, out=tmp_path / "run", lexicon=lexicon, **options)
    lexicon.unlink()
    loaded = keras_entail.load(run.path)
    assert "logic" in loaded.network.input
    assert loaded.predict(*pair).probabilities["entailment"] > 0.8
    np.testing.assert_allclose(
        numbers([loaded.predict(*pair)]), numbers([run.model.predict(*pair)])
    )


@pytest.mark.slow
def test_a_stored_model_with_a_prover_a_decision_and_the_overlap_answers_alike():
    stored = Path(__file__).parent / "fixtures" / "format_2" / "logic"
    recorded = json.loads((stored / "predictions.json").read_text())
    model = keras_entail.Predictor(keras.saving.load_model(stored / "model.keras"))
    answers = model.predict(*zip(*recorded["pairs"], strict=True))
    np.testing.assert_allclose(numbers(answers), recorded["probabilities"], atol=1e-5)
