"""`nli-small` and `denotation-small`, as a user finds them after the install."""

import json
import pickle

import numpy as np
import pytest

import keras_entail
import serving
import trainers
from keras_entail import InputError
from keras_entail.cli.main import main
from keras_entail.runs import folder
from serving.verifying.session import Session

pytestmark = pytest.mark.xdist_group("general presets")

JUDGED = {
    ("The man does not own a dog.", "The man does not own a poodle."): "entailment",
    ("The lawyer called the banker.", "The banker called the lawyer."): "contradiction",
    ("Zorvath founded the firm in 1987.", "Zorvath founded the firm."): "entailment",
    ("Zorvath founded the firm in 1987.", "Quillick founded the firm."): "contradiction",
    ("Zorvath founded the firm in 1987.", "Zorvath founded the firm in 1978."): "contradiction",
    ("A girl is reading a book.", "A plane is landing in Paris."): "neutral",
}
TEXTS = ["A dog runs along a beach.", "", "An animal."]


@pytest.fixture(scope="module")
def general():
    return keras_entail.load("nli-small")


@pytest.fixture(scope="module")
def probabilities():
    return keras_entail.load("denotation-small")


def test_the_list_and_the_cards(capsys):
    assert main(["presets"]) == 0
    rows = capsys.readouterr().out.splitlines()[2:]
    assert [row.split()[0] for row in rows] == [
        "nli-small",
        "snli-small",
        "denotation-small",
        "nli-base",
        "check-base",
    ]
    assert all(" MB " in row and row.endswith("CC BY-SA 4.0") for row in rows[:3])
    assert all("MB, downloaded" in row for row in rows[3:])
    for name in folder.PRESETS:
        assert main(["presets", name]) == 0
        assert capsys.readouterr().out.startswith(f"# {name}\n")


def test_they_fit_in_the_package():
    def size(pattern):
        return sum(file.stat().st_size for file in folder.PRESET_FOLDER.glob(pattern))

    assert size("prover/*") <= 10_000_000
    assert size("*/*") < 59_000_000


def test_nli_small_sees_logic_order_names_and_numbers(general):
    answers = general.predict(*zip(*JUDGED, strict=True))
    assert dict(zip(JUDGED, (answer.label for answer in answers), strict=True)) == JUDGED
    with pytest.raises(InputError, match="reads both sentences together"):
        general.embed(TEXTS)


@pytest.mark.slow
def test_a_loaded_model_with_frozen_features_is_pickled_and_saved(general, tmp_path):
    sides = list(zip(*JUDGED, strict=True))
    expected = general.predict(*sides)
    general.save(tmp_path / "run")
    for copy in (pickle.loads(pickle.dumps(general)), keras_entail.load(tmp_path / "run")):
        assert copy.predict(*sides) == expected


@pytest.mark.slow
def test_fine_tuning_nli_small_keeps_its_logic(small_corpus, tmp_path):
    run = trainers.train(small_corpus, init="nli-small", epochs=1, out=tmp_path)
    found = run.model.explain(*next(iter(JUDGED)))
    assert (found.label, found.decided_by) == ("entailment", "logic")


def test_a_long_premise_does_not_make_anything_likely(probabilities):
    premise = (
        "A woman in a green jacket and a man with a grey beard and glasses stand beside a red "
        "bicycle on a busy street, looking at a map while cars and people pass by them."
    )
    hypotheses = ["Two people are outside.", "A dog swims.", "A boy eats pizza."]
    entailed, *others = (
        a.p_hypothesis_given_premise for a in probabilities.predict(premise, hypotheses)
    )
    assert entailed > 0.5
    assert max(others) < 0.15


def test_embed_and_its_command(probabilities, capsys):
    vectors = probabilities.embed(TEXTS)
    assert vectors.any(axis=1).tolist() == [True, False, True]
    np.testing.assert_allclose(probabilities.embed(TEXTS[2]), vectors[2], atol=1e-5)
    assert probabilities.embed([]).shape == (0, vectors.shape[1])
    assert main(["embed", "denotation-small", *TEXTS]) == 0
    rows = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert [row["valid"] for row in rows] == [True, False, True]
    np.testing.assert_allclose([row["embedding"] for row in rows], vectors, atol=1e-5)


@pytest.mark.slow
def test_embed_gives_the_export_s_vectors(probabilities, tmp_path):
    with Session(serving.export_model(probabilities, tmp_path)) as session:
        served = session.run({"text": TEXTS}, "embed")["embedding"]
    np.testing.assert_allclose(probabilities.embed(TEXTS), served, atol=1e-5)
