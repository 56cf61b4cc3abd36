"""Scores that could mislead: of predictions taken as gold, of other labels, and of few rows."""

import json
import types
from pathlib import Path

import numpy as np
import pandas
import pytest

import keras_entail
from keras_entail import InputError
from keras_entail.cli.main import main
from keras_entail.data import read_pairs
from keras_entail.data.columns import PROBABILITY_ROW
from keras_entail.data.phrase_pairs import read_phrase_pairs
from keras_entail.evaluation import tables
from keras_entail.evaluation.comparison import before_and_after
from keras_entail.evaluation.intervals import paired_difference, share_interval
from keras_entail.evaluation.marks import mark
from keras_entail.prediction.base_predictor import BasePredictor

INPUTS = Path(__file__).parents[2] / "fixtures" / "inputs"


class Parrot(BasePredictor):
    """Answers with the class whose first letter stands at `place` in the hypothesis."""

    preprocessor = types.SimpleNamespace(
        symbolic=True, texts=lambda rows: ([p.premise for p in rows], [p.hypothesis for p in rows])
    )

    def __init__(self, place=0, labels=("entailment", "neutral", "contradiction")):
        self.place, self.labels = place, labels

    def _outputs(self, premises, hypotheses):
        classes = np.array([label.encode() for label in self.labels], object)
        letters = [text[self.place : self.place + 1] for text in hypotheses]
        chosen = np.array([[name[:1] == letter for name in classes] for letter in letters])
        valid = chosen.any(1) & (premises != b"")
        return {
            "classes": classes[None],
            "label": np.where(valid, classes[chosen.argmax(1)], b""),
            "probabilities": chosen * valid[:, None] * 1.0,
            "valid": valid,
        }


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `keras-entail`, in which the model `1` is `Parrot(1)`."""
    monkeypatch.setattr("keras_entail.cli.flags.load", lambda name, **_: Parrot(int(name)))
    monkeypatch.setattr("keras_entail.cli.evaluate.model_kind", lambda name: "classifier")

    def run(*argv, status=0):
        assert main(list(map(str, argv))) == status
        return capsys.readouterr()

    return run


ROWS = "- a,ee,entailment\n=b,ne,entailment\nc,cc,neutral\nd,nc,contradiction\ne,ee,-\n"


@pytest.mark.parametrize("column", ["label", "Label", "gold_label", "entailment_judgment"])
@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl"])
def test_a_predicted_file_scores_as_its_input_does(column, ending, command, write, tmp_path):
    path = write("in.csv", f"premise,hypothesis,{column}\n{ROWS}")
    expected, pairs = command("evaluate", 0, "--input", path, "--json").out, list(read_pairs(path))
    for turn in range(3):
        path, before = tmp_path / f"{turn}.{ending}", path
        assert not command("predict", 0, "--input", before, "--output", path).err
        out, err = command("evaluate", 0, "--input", path, "--json")
        assert (out, list(read_pairs(path))) == (expected, pairs)
        assert ("read from input_label" in err) == (column == "label")


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
def test_predictions_alone_are_no_gold_labels(ending, command, write, tmp_path):
    path = write("in.csv", "premise,hypothesis\na,e\nb,c\n")
    for turn in range(2):
        path, before = tmp_path / f"{turn}.{ending}", path
        command("predict", 0, "--input", before, "--output", path)
        assert "predictions" in command("evaluate", 0, "--input", path, status=2).err
    out, err = command("evaluate", 0, "--input", path, "--json", "--columns", "label=label")
    assert (json.loads(out)["accuracy"], "taken as gold" in err) == (1, True)


def test_predicted_probabilities_are_no_gold_ones(write):
    gold = dict(zip(PROBABILITY_ROW, ["dog", 0.5, "cat", 0.5, 0.25, 0.5], strict=True))
    predicted = {key: 0 if key.startswith("p_") else gold[key] for key in gold} | {"valid": True}
    with pytest.raises(InputError, match="that a model predicted do not count"):
        read_phrase_pairs(write("p", json.dumps(predicted)))
    kept = {f"input_{key}": gold[key] for key in gold if key.startswith("p_")}
    found = read_phrase_pairs(write("p", json.dumps(kept | predicted)))
    assert found.gold.tolist() == [[0.5, 0.5, 0.25, 0.5]]


def test_published_files_with_the_preset(caplog):
    model = keras_entail.load("snli-small")
    for name in ("anli_letters.jsonl", "vitaminc.jsonl"):
        scores = keras_entail.evaluate(model, INPUTS / name)
        assert [row["support"] for row in scores["per_class"].values()] == [2, 2, 2]
    assert keras_entail.evaluate(model, INPUTS / "rte.xml")["labels"][1] == "not_entailment"
    assert "--label-map" not in caplog.text
    med = INPUTS / "two_way_neutral.tsv"
    assert keras_entail.evaluate(model, med)["accuracy"] == 4 / 6
    assert "add --label-map neutral=not_entailment" in caplog.text
    assert keras_entail.evaluate(model, med, label_map="neutral=not_entailment")["accuracy"] == 1


def test_evaluate_s_flags_and_interval(command, write):
    path = write("in.csv", "premise,hypothesis,label\né,e,sí\nb,c,no\n".encode("mac_roman"))
    flags = ["--encoding", "mac_roman", "--label-map", "sí=yes"]
    assert "100.00   34.2 to 100.0" in command("evaluate", 0, "--input", path, *flags).out


def test_evaluate_takes_a_data_frame():
    frame = pandas.DataFrame({"evidence": ["a", None, "c"], "claim": "e", "label": [0, 0, None]})
    scores = keras_entail.evaluate(Parrot(), frame, labels=["e", "n", "c"])
    assert [scores[key] for key in ("accuracy", "no_gold_label", "invalid_lines")] == [0.5, 1, [2]]


def test_predict_takes_series_and_one_sentence_beside_many():
    model = Parrot()
    for missing in (pandas.Series(["e", None], dtype=kind) for kind in (object, "str", "string")):
        assert [answer.valid for answer in model.predict("a", missing)] == [True, False]
        assert [answer.label for answer in model.predict(missing, "c")] == ["contradiction", ""]
    assert model.predict("a", []) == []
    assert not model.predict(np.nan, "e").valid
    for wrong in ([1], pandas.DataFrame({"claim": ["e"]})):
        with pytest.raises(InputError, match="string"):
            model.predict("a", wrong)


def test_intervals_match_published_examples_and_cover():
    assert share_interval(81, 263) == pytest.approx([0.2553, 0.3662], abs=1e-4)  # Newcombe 1998
    cells = np.random.default_rng(0).choice(4, (600, 200), p=[0.7, 0.04, 0.09, 0.17])
    found = [paired_difference(row < 2, row % 2 == 0)["difference_interval"] for row in cells]
    assert 0.93 < np.mean([low <= 0.05 <= high for low, high in found]) < 0.97


def test_compare(command, write):
    path = write("in.csv", f"premise,hypothesis,label\n{ROWS}")
    result = json.loads(command("compare", 0, 1, "--input", path, "--json").out)
    assert [result[key]["accuracy"] for key in "ab"] == [0.25, 0.75]
    assert (result["difference"], result["only_b_right"], result["p_value"]) == (0.5, 2, 0.5)
    assert [(row["line"], row["a"], row["b"]) for row in result["differing"]] == [
        (3, "neutral", "entailment"),
        (5, "neutral", "contradiction"),
    ]
    assert "do not show that either" in command("compare", 0, 1, "--input", path).out
    path = write("in.csv", f"premise,hypothesis,label\n{ROWS * 9}")
    assert command("compare", 1, 0, "--input", path).out.endswith("A is better.\n")


def test_models_with_other_spellings_or_fewer_classes_are_compared_fairly():
    rows = [("a", "nn", "contradiction"), ("a", "ee", "entailment")]
    assert not keras_entail.compare(Parrot(), Parrot(1, tuple("cen")), rows)["differing"]
    result = keras_entail.compare(Parrot(), Parrot(1, ("entailment", "not_entailment")), rows)
    assert (result["a"]["accuracy"], result["difference"]) == (1, 0)


@pytest.mark.parametrize(
    ("before", "after", "repeats", "verdict"),
    [
        (Parrot(0), Parrot(1), 9, "got better: on the 36 test rows, accuracy went from 25.00% to"),
        (Parrot(0), Parrot(1), 1, "may be no better"),
        (Parrot(1), Parrot(0), 1, "got no better"),
        (Parrot(0), Parrot(0), 1, "got no better"),
        (Parrot(0, ("east", "north")), Parrot(0), 1, "has other labels"),
    ],
)
def test_before_and_after(before, after, repeats, verdict, write):
    rows = list(read_pairs(write("in.csv", f"premise,hypothesis,label\n{ROWS * repeats}")))
    metrics = {"before": {"test": before_and_after(before, mark(after, rows))}}
    assert verdict in tables.before_verdict(metrics)
