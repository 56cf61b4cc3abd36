"""What was stored in format 1 must open, and answer alike, for good. Never rewrite the fixtures."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from export_checks import numbers

import keras_entail
import trainers
from keras_entail.denotation import read_graph
from trainers.sweep.__main__ import main as sweep

STORED = Path(__file__).parent / "fixtures" / "format_1"
RECORDED = json.loads((STORED / "predictions.json").read_text())


@pytest.mark.parametrize("name", RECORDED["answers"])
def test_a_stored_run_gives_its_predictions(name):
    answers = keras_entail.load(STORED / name).predict(*zip(*RECORDED["pairs"], strict=True))
    np.testing.assert_allclose(numbers(answers), RECORDED["answers"][name], atol=1e-4)


def test_a_stored_run_can_be_started_from(tmp_path):
    run = trainers.train(
        STORED / "pairs.csv", init=STORED / "attention-cpr", epochs=0, out=tmp_path
    )
    answers = run.model.predict(*zip(*RECORDED["pairs"][:2], strict=True))
    np.testing.assert_allclose(
        numbers(answers), RECORDED["answers"]["attention-cpr"][:2], atol=1e-4
    )


def test_a_stored_graph():
    graph = read_graph(STORED / "graph")
    assert {p: graph.probability(p) for p in RECORDED["phrases"]} == pytest.approx(
        RECORDED["phrases"]
    )


def test_a_stored_sweep_goes_on(tmp_path, capsys):
    out = shutil.copytree(STORED / "sweep", tmp_path / "sweep")
    flags = f"nli --train {STORED}/pairs.csv --vectors none --model bag --epochs 1 --out {out}"
    assert sweep(f"{flags} --set units=2 word_units=2 --search dropout --trials 3".split()) == 0
    assert "Resuming after 2 trials" in capsys.readouterr().err
    old, new = (
        {*(f / "leaderboard.csv").read_text().splitlines()} for f in (STORED / "sweep", out)
    )
    assert old < new
