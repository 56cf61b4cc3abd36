import json

import numpy as np
import pytest

import trainers
from trainers import nli, sick

NEW = [("A zorb is there.", "A dog is there.", "entailment"), ("A cat.", "A quux.", "other")] * 2
NEW += [(f"A zorb is {word}.", f"A quux is {word}.", "other") for word in ("outdoors", "a dog")]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.xdist_group(name))
        for name in ("attention", "tree-worlds")
    ],
)
@pytest.mark.slow
def test_other_words_and_labels(trained, name, tmp_path, caplog):
    origin = trained(name)
    labels = ["other", "contradiction", "entailment"]
    run = trainers.train(NEW, NEW, init=origin, labels=labels, epochs=0, out=tmp_path)
    assert "so other starts untrained" in caplog.text
    assert run.model.preprocessor.words == [*origin.model.preprocessor.words, "quux", "zorb"]
    before, after = (r.model.predict(*NEW[0][:2]).probabilities for r in (origin, run))
    odds = [p["entailment"] / p["contradiction"] for p in (before, after)]
    np.testing.assert_allclose(*odds, rtol=1e-4)


@pytest.mark.xdist_group("bag")
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--model lstm", "brings its own model, bag"),
        ("--set units=8", "has units=16, which cannot change"),
    ],
)
def test_what_a_run_brings_cannot_change(trained, flags, message, tmp_path, capsys):
    argv = [
        "--data",
        "demo",
        "--init",
        str(trained("bag").path),
        "--out",
        str(tmp_path),
        *flags.split(),
    ]
    assert sick.COMMAND.main(argv) == 2
    assert message in capsys.readouterr().err


@pytest.mark.xdist_group("bag")
def test_several_files_are_mixed_and_scored_before_and_after(trained, write, tmp_path, capsys):
    first, second = (
        write(f"{label}.csv", "premise,hypothesis,label\n" + f"A dog.,A cat.,{label}\n" * 200)
        for label in "ne"
    )
    origin = trained("bag")
    flags = f"--train {first} {second} --dev {second} --init {origin.path} --out {tmp_path}/run"
    flags += " --train-weights 1 9 --epochs 8 --learning-rate 0.02"
    assert nli.COMMAND.main(flags.split()) == 0
    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    assert metrics["history"][-1]["accuracy"] == pytest.approx(0.9, abs=0.02)
    was_right = origin.model.predict("A dog.", "A cat.").label == "entailment"
    compared = metrics["before"]["dev"]
    assert (compared["a"]["accuracy"], compared["b"]["accuracy"]) == (was_right, 1)
    out, err = capsys.readouterr()
    assert ("got no better" if was_right else "got better") in out
    assert "untrained" not in err
