"""The report, as headless Chromium shows it."""

import re

import pytest
from browser import HOSTILE, look_at

import keras_entail
import trainers
from keras_entail.evaluation.marks import mark
from keras_entail.evaluation.mistakes import explained
from keras_entail.evaluation.report import render_report

SOUGHT = """
  images: all("img").map(image => image.naturalWidth),
  trees: all(".tree").length, alignments: all(".alignment").length,
  confusion: all(".confusion td").map(cell => cell.innerText),
"""


def shown(run, tmp_path):
    found = look_at(run.path / "report.html", SOUGHT, tmp_path)
    assert found["images"]
    assert all(found["images"])
    return found


@pytest.mark.parametrize(
    ("name", "trees", "alignments"),
    [
        pytest.param("attention", 0, 20, marks=pytest.mark.xdist_group("attention")),
        pytest.param("tree-rnn", 40, 0, marks=pytest.mark.xdist_group("tree-rnn")),
        pytest.param("tree-attention", 40, 0, marks=pytest.mark.xdist_group("tree-attention")),
    ],
)
@pytest.mark.slow
def test_mistakes_come_with_their_trees_or_alignments(name, trees, alignments, trained, tmp_path):
    run = trained(name)
    found = shown(run, tmp_path)
    assert (found["trees"], found["alignments"], len(found["images"])) == (trees, alignments, 3)
    assert found["confusion"][1:4] == list(map(str, run.metrics["dev"]["confusion_matrix"][0]))
    sureness = [float(share) for share in re.findall(r"with ([\d.]+)%", found["text"])][:10]
    assert sureness == sorted(sureness, reverse=True)


def test_users_text_stays_text(tmp_path):
    rows = [(HOSTILE, "b", label) for label in (HOSTILE, "<b>no")]
    run = trainers.train(
        rows, rows, vectors=None, epochs=1, settings={"units": 4}, out=tmp_path / "run"
    )
    found = shown(run, tmp_path)
    assert found["title"] == "attention on train"
    assert found["text"].count(HOSTILE) >= 4


@pytest.mark.slow
def test_a_mistake_comes_with_its_proof(tmp_path):
    model = keras_entail.load("snli-small", logic=True)
    rows = [
        keras_entail.Pair("No dog is barking.", "No poodle is barking.", "neutral"),
        keras_entail.Pair("A girl reads at home.", "Some plane will land today.", "entailment"),
    ]
    marked = mark(model, rows)
    job = {"model": "attention", "kind": "classifier", "seed": 0, "settings": {}, "training": {}}
    metrics = {"corpus": "rows", "history": [], "test": marked.scores()}
    page = render_report(job, metrics, {"test": explained(model, marked.mistakes())})
    (tmp_path / "report.html").write_text(page, encoding="utf-8")
    sought = 'proofs: all("article").map(each => each.querySelector(".proof")?.innerText ?? "")'
    none, proof = sorted(look_at(tmp_path / "report.html", sought, tmp_path)["proofs"])
    assert (none, 'replace "dog" with "poodle"' in proof) == ("", True)
