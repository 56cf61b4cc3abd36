"""`snli-small`, as a user finds it after the install."""

import json
from pathlib import Path

import pytest

import keras_entail
import serving
import trainers
from keras_entail.cli.main import main
from keras_entail.runs import folder
from serving.verifying.session import Session

pytestmark = pytest.mark.xdist_group("preset")

NAME = "snli-small"
EXAMPLES = Path(__file__).parents[1] / "examples/demo_pairs.csv"
PAIR = "A man plays a guitar.", "A person makes music."


@pytest.fixture(scope="module")
def preset():
    return keras_entail.load(NAME)


def test_it_is_at_most_15_mb():
    sizes = {file.name: file.stat().st_size for file in folder.locate(NAME).iterdir()}
    assert sizes.keys() == {"CARD.md", "config.json", "metrics.json", "model.keras"}
    assert sum(sizes.values()) <= 15_000_000


def test_it_judges_the_demo_s_pairs(capsys):
    assert main(["predict", NAME, "--input", str(EXAMPLES)]) == 0
    labels = [json.loads(line)["label"] for line in capsys.readouterr().out.splitlines()]
    assert labels == ["entailment", "neutral", "contradiction"]


@pytest.mark.slow
def test_its_export_answers_alike(preset, tmp_path):
    with Session(serving.export_model(NAME, tmp_path / "entail")) as session:
        served = session.run({"premise": PAIR[:1], "hypothesis": PAIR[1:]})
    assert served["label"].tolist() == [b"entailment"]
    expected = [*preset.predict(*PAIR).probabilities.values()]
    assert served["probabilities"][0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
def test_fine_tuning_starts_from_it_and_leaves_it_alone(preset, small_corpus, tmp_path):
    before = folder.model_digest(NAME)
    as_it_is = keras_entail.evaluate(preset, small_corpus.dev)["accuracy"]
    copied, tuned = (
        trainers.train(small_corpus, init=NAME, epochs=epochs, out=tmp_path / str(epochs))
        for epochs in (0, 2)
    )
    assert copied.metrics["dev"]["accuracy"] == as_it_is < tuned.metrics["dev"]["accuracy"]
    assert folder.model_digest(NAME) == before


def test_a_finished_run_of_its_name_comes_first(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(f"{NAME}/notes.txt", "")
    assert folder.locate(NAME).is_absolute()
    write(f"{NAME}/config.json", "{}")
    assert folder.locate(NAME) == Path(NAME)


@pytest.mark.slow
def test_it_gives_its_recorded_scores(preset, corpora):
    scores = keras_entail.evaluate(preset, corpora / "snli/snli_1.0_dev.jsonl.gz")
    recorded = folder.read_json(folder.locate(NAME) / "metrics.json")["dev"]
    assert scores["accuracy"] == pytest.approx(recorded["accuracy"], abs=1e-3)
    error = recorded["calibration"]["error"]
    assert scores["calibration"]["error"] == pytest.approx(error, abs=1e-3)
