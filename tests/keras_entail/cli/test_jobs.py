"""The commands `check` and `classify`."""

import csv
import json
import re

import pytest
from browser import HOSTILE, look_at
from file_forms import forms
from literal_model import Literal

from keras_entail.cli.main import main

DOCUMENT = "The café opened in May.\nIt sells tea; the tea is green.\n\nA school stands by it."


@pytest.fixture
def command(monkeypatch, capsys):
    def load(name, **options):
        run.options = options
        return Literal()

    def run(*argv, status=0):
        assert main(list(map(str, argv))) == status
        out, err = capsys.readouterr()
        return err if status else list(map(json.loads, out.splitlines()))

    monkeypatch.setattr("keras_entail.cli.flags.load", load)
    monkeypatch.setattr("keras_entail.cli.evaluate.model_kind", lambda name: "classifier")
    return run


def test_claims_follow_the_flags(command, write):
    path = write("d.txt", DOCUMENT.replace("\n", "\r\n").encode("utf-16"))
    flags = ["--document", path, "--precision", "int8", "--logic"]
    yes, no = command("check", "RUN", *flags, "A school stands.", "--", "-Coffee")
    assert command.options == {"precision": "int8", "logic": True}
    assert list(yes) == ["label", "probabilities", "valid", "evidence", "sentences", "skipped"]
    start = DOCUMENT.index("A school")
    assert yes["evidence"] == [
        {"text": DOCUMENT[start:], "start": start, "end": len(DOCUMENT), "passage": None}
    ]
    assert (yes["label"], no["label"]) == ("entailment", "neutral")
    claims = write("c.csv", "claim\nA school stands.\n")
    assert command("check", "RUN", "--document", path, "--input", claims) == [yes]


CLAIMS = forms(["id", "Claim", "Document"], [1, "It sells tea.", DOCUMENT], [2, "NA", " A café."])
TEXTS = forms(["text", "id"], ["Green tea,\nand more.", 1], ["A café; a school.", 2])


@pytest.mark.parametrize("form", CLAIMS)
def test_every_format(form, command, write):
    first, second = command("check", "RUN", "--input", write("f", CLAIMS[form]))
    assert (first["label"], second["label"]) == ("entailment", "neutral")
    assert second["evidence"] == [{"text": "A café.", "start": 1, "end": 8, "passage": None}]
    found = command("classify", "RUN", "--labels", "school,tea", "--input", write("f", TEXTS[form]))
    assert [each["label"] for each in found] == ["tea", "school"]


def test_a_file_of_one_column_may_have_commas(command, write):
    path = write("f", 'text\nTea, please\n"A school,\nnew"\n')
    found = command("classify", "RUN", "--labels", "school,tea", "--input", path)
    assert [each["label"] for each in found] == ["tea", "school"]


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_a_checked_file_scores_as_its_input_does(name, command, write, tmp_path):
    rows = [("It sells tea.", "yes"), ("=It sells ale.", "yes"), ("It is shut.", "no")]
    path = write(
        "in", json.dumps([{"document": DOCUMENT, "claim": c, "label": y} for c, y in rows])
    )
    assert command("check", "RUN", "--input", path, "--output", tmp_path / name) == []
    (scores,) = command("evaluate", "RUN", "--input", path, "--json")
    assert (scores["auc"], scores["balanced_accuracy"]) == (0.75, 0.75)
    assert command("evaluate", "RUN", "--input", tmp_path / name, "--json") == [scores]


def test_classify_s_flags(command, write, tmp_path):
    (found,) = command("classify", "RUN", "--labels", "a, b", "--describe", "b=tea", "Hot tea.")
    assert (found["label"], list(found["probabilities"])) == ("b", ["a", "b"])
    flags = ["--labels", "tea,cake,ale", "--multi-label", "--template", "The {}."]
    flags += ["--bias", write("sample.csv", "text\nSome ale."), "--output", tmp_path / "out.csv"]
    command("classify", "RUN", "Tea and cake.", *flags)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["text"], json.loads(row["labels"])) == ("Tea and cake.", ["tea", "cake"])


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("check RUN claim", "give either"),
        ("check RUN --document d.txt", "give either"),
        ("check RUN --document none.txt claim", "none.txt: cannot be read"),
        ("check RUN --document empty.txt claim", "empty.txt: is empty"),
        ("check RUN --document d.pdf claim", "d.pdf: is not plain text"),
        ("check RUN --document d.txt claim --report d.txt", "choose another --report"),
        ("check RUN --document d.txt claim --report no/r.html", "a folder that exists"),
        ("check RUN --input d.txt", "no column for the document .* --columns DOCUMENT,CLAIM"),
        ("classify RUN --labels a,b", "give either"),
        ("classify RUN --labels a text", "two or more"),
        ("classify RUN --labels a,b --describe c=d text", "--describe takes"),
        ("classify RUN --labels a,b --input d.txt", "no column for the text"),
    ],
)
def test_mistakes_show_before_a_model_is_loaded(argv, message, command, write, monkeypatch):
    for name, content in {"d.txt": DOCUMENT, "empty.txt": "\n", "d.pdf": "%PDF-1.7"}.items():
        monkeypatch.chdir(write(name, content).parent)
    assert re.search(message, command(*argv.split(), status=2))
    assert not hasattr(command, "options")


SOUGHT = """
  documents: all(".document").map(each => each.textContent), images: all("img").length,
  claims: all(".claim .text").map(each => each.textContent),
  colours: all(".sentence").map(each => getComputedStyle(each).backgroundColor),
  evidence: all(".sentence[href]").map(each => document.querySelector(each.hash).closest("section")
    .querySelector("mark.s" + each.dataset.number).textContent),
"""


def test_the_report_colours_the_claims_and_marks_their_evidence(command, write, tmp_path):
    hostile = f"{HOSTILE}\n{'x' * 400}"
    rows = [
        (DOCUMENT, "The café opened. The school burned."),
        (hostile, HOSTILE),
        (DOCUMENT, "The café not opened."),
        (DOCUMENT, "?"),
    ]
    path = write("in.json", json.dumps([("document", "claim"), *rows]))
    verdicts = command("check", "RUN", "--input", path, "--report", tmp_path / "r.html")
    found = look_at(tmp_path / "r.html", SOUGHT, tmp_path)
    assert (found["title"], found["images"]) == ("Claims and their evidence", 0)
    assert found["documents"] == [DOCUMENT, hostile]
    assert found["claims"] == [rows[n][1] for n in (0, 2, 3, 1)]
    assert len(set(found["colours"][:3])) == 3
    sentences = [each for n in (0, 2) for each in verdicts[n]["sentences"]]
    assert found["evidence"][:3] == [each["evidence"][0]["text"] for each in sentences]
    assert "1 contradicted 1 supported 1 not supported 1 not checked" in found["text"]
