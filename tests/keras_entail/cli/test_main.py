import json
import subprocess
import sys

import pytest

from keras_entail.cli.main import main

pytestmark = pytest.mark.xdist_group("bag")

ROWS = "premise,hypothesis,label\nA dog.,A cat.,neutral\n,A cat.,neutral\nA boy.,A girl.,-\n"


def test_predict_reads_standard_input_and_prints_nothing_else(trained):
    run = trained("bag")
    command = [sys.executable, "-m", "keras_entail", "predict", run.path, "--input", "-"]
    result = subprocess.run(command, input=ROWS, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    first, empty, last = map(json.loads, result.stdout.splitlines())
    assert first["probabilities"] == pytest.approx(
        run.model.predict("A dog.", "A cat.").probabilities, abs=1e-5
    )
    assert empty == {
        "label": "",
        "probabilities": dict.fromkeys(run.model.labels, 0),
        "valid": False,
    }
    assert last["valid"]


def test_predict_one_pair(trained, capsys):
    run = trained("bag")
    assert main(["predict", str(run.path), "A dog.", "A cat."]) == 0
    assert (
        json.loads(capsys.readouterr().out)["label"] == run.model.predict("A dog.", "A cat.").label
    )


def test_evaluate_counts_unusable_rows_as_wrong(trained, write, capsys):
    run = trained("bag")
    path = write("rows.csv", ROWS.replace("neutral", run.model.predict("A dog.", "A cat.").label))
    assert main(["evaluate", str(run.path), "--input", str(path), "--json"]) == 0
    out, err = capsys.readouterr()
    scores = json.loads(out)
    assert [scores[key] for key in ("accuracy", "no_gold_label", "invalid_lines")] == [0.5, 1, [3]]
    assert "rows.csv:3" in err
    assert main(["evaluate", str(run.path), "--input", str(path)]) == 0
    assert "50.00" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["predict", "nowhere", "a", "b"], "nowhere: no such run folder"),
        (["predict", "nowhere", "a"], "give either"),
        (["predict", "nowhere", "--input", "none.csv"], "none.csv: cannot be read"),
        (["evaluate", "nowhere", "--input", "none.csv"], "nowhere: no such run folder"),
    ],
)
def test_errors(argv, message, capsys):
    assert main(argv) == 2
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines())) == ("", 1)
    assert message in err
