"""`check` on what language models write: Markdown, citations, passages and questions."""

import json

import numpy as np
import openpyxl
import pandas
import pytest
from literal_model import Literal

import keras_entail
from keras_entail import Citation
from keras_entail.backbones.short_names import SHORT_NAMES
from keras_entail.cli import flags
from keras_entail.cli.main import main
from keras_entail.prediction.checking.evidence import Index
from keras_entail.prediction.checking.statements import statements_of
from keras_entail.prediction.checking.verdicts import Row, inquiries_of
from keras_entail.prediction.classes import Classes

PASSAGES = ["The mill opened in 1850.", "The mill made flour.\nIt's shut now."]


@pytest.mark.parametrize(
    ("claim", "hypotheses", "skipped"),
    [
        ("## Facts\n\n**The mill** opened [1].\n\nHope this helps!", ["The mill opened."], 2),
        ("Here is a summary:\n\n1. It opened.\n\nSource: https://a.example", ["It opened."], 2),
        (
            "Lena plays:\n- the drums\n- the horn",
            ["Lena plays the drums.", "Lena plays the horn."],
            1,
        ),
        ("| Plan | Price |\n|---|---|\n| Pro | $12 |", ["The price of plan Pro is $12."], 0),
        ("There is no proof that\nAnn stole it.", ["There is no proof that Ann stole it."], 0),
        ("The mill opened in\n1850. Ann left.", ["The mill opened in 1850.", "Ann left."], 0),
        ("-5 degrees was the low.", ["-5 degrees was the low."], 0),
        ("Patel et al. [2010] studied bees.", ["Patel et al. [2010] studied bees."], 0),
        ("Myths:\n- The bridge is open.", ["It is not true that The bridge is open."], 1),
        ("Tom Hale left. He was ill.", ["Tom Hale left.", "Tom Hale was ill."], 0),
        ("Let's break it down.\n\nSUMMARY\n\nIt opened.\n\nHappy coding!", ["It opened."], 3),
        ("USA", ["USA."], 0),
        ("It opened.\n\n**The mill burned**\n", ["It opened.", "The mill burned."], 0),
        ("Okay, I've read through the text. I have read Emma.", ["I have read Emma."], 1),
        ("It opened ([a.org](https://a.org/b)).", ["It opened."], 0),
        ("Ann must:\n(a) sing; and\n(b) dance.", ["Ann must sing.", "Ann must dance."], 1),
        ("Here is how they compare:\n\n|Plan|Fee|\n|-|-|\n|A|$1|", ["The fee of plan A is $1."], 1),
        ("According to passage 2, the mill opened.", ["The mill opened."], 0),
    ],
)
def test_what_is_asserted(claim, hypotheses, skipped):
    statements, left = statements_of(claim)
    assert ([each.hypothesis for each in statements], len(left)) == (hypotheses, skipped)
    assert all(claim[each.start : each.end] == each.text for each in left)


def test_a_short_answer_is_read_with_its_question():
    said = [
        statements_of(answer, "Is the mill open?")[0][0].hypothesis for answer in ("Yes.", "No.")
    ]
    assert said == ["The mill is open.", "It is not true that the mill is open."]
    assert statements_of("**12**", "How many came?")[0][0].hypothesis == "How many came? 12."


def test_a_document_s_item_keeps_its_lead_in():
    index = Index("The following statements are false:\n\n- The bridge is open.")
    assert (
        index.text(tuple(index.covering("bridge", index.allowed(None, "", ()))))
        == "It is not true that The bridge is open."
    )


def test_an_answer_that_asserts_nothing_is_not_supported():
    verdict = Literal().check(PASSAGES, "# Answer\n\nLet me know if you need more!")
    assert (verdict.label, verdict.valid, verdict.sentences) == ("neutral", True, [])


def test_a_citation_changes_no_label_and_is_checked_by_itself():
    plain, cited = (
        Literal().check(PASSAGES, f"The mill made flour{m}.") for m in ("", " [1][2][7]")
    )
    assert (cited.label, cited.probabilities) == ("entailment", plain.probabilities)
    assert [(each.passage, each.text) for each in cited.evidence] == [(1, "The mill made flour.")]
    expected = [Citation(1, 0, False), Citation(2, 1, True), Citation(7, None, False)]
    assert cited.sentences[0].citations == expected


def test_the_words_at_fault_are_given_in_the_claim_s_own_offsets():
    claim = "- **The mill** opened in *1852*."
    (span,) = Literal().check(PASSAGES, claim).sentences[0].spans
    assert span.text == claim[span.start : span.end] == "1852"


@pytest.mark.parametrize("kind", ["jsonl", "parquet", "csv", "numpy.csv"])
def test_passages_are_read_from_the_columns_of_ragas(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(flags, "load", lambda *_, **__: Literal())
    cell = np.array(PASSAGES) if "numpy" in kind else PASSAGES
    row = {"user_input": "Did the mill open?", "retrieved_contexts": cell}
    frame = pandas.DataFrame(
        [{**row, "response": r} for r in ("The mill made flour.", "=1+1 shut")]
    )
    file, out = tmp_path / f"rows.{kind}", tmp_path / "out.xlsx"
    writers = {"jsonl": lambda f: frame.to_json(f, orient="records", lines=True)}
    writers["parquet"] = frame.to_parquet
    writers.get(kind, frame.to_csv)(file)
    words = ["--input", file, "--output", out, "--report", tmp_path / "page.html"]
    assert main(["check", "any", *map(str, words)]) == 0
    header, *rows = openpyxl.load_workbook(out).active.rows
    first, second = ({h.value: c for h, c in zip(header, row, strict=True)} for row in rows)
    assert json.loads(first["evidence"].value)[-1]["passage"] == 1
    assert (first["label"].value, second["label"].value) == ("entailment", "neutral")
    assert (second["response"].value, second["response"].data_type) == ("=1+1 shut", "s")
    assert '<u class="fault">1+1</u>' in (tmp_path / "page.html").read_text()


def test_a_row_of_a_table_cannot_borrow_another_row_s_value():
    document = "The Pro plan has 200 GB. The Team plan has 2 TB. It costs $40. All plans renew."
    table = "| Plan | Storage |\n|---|---|\n| **Pro** | 2 TB |\n| Team | 2 TB |\n| Max | 2 TB |"
    rows = inquiries_of(Row(document, table))[0]
    assert [each.allowed.tolist() for each in rows] == [
        [True, False, False, True],
        [False, True, True, True],
        [True, True, True, True],  # the document does not name it
    ]


def test_a_label_may_hold_a_comma():
    assert flags.names_in('"Transfers, wires", Mortgage') == ["Transfers, wires", "Mortgage"]


def test_evaluate_scores_texts_as_classify_answers_them():
    texts, labels = ["sports news", "cooking news", "cooking news"], ["sports", "cooking", "sports"]
    scores = keras_entail.evaluate(Literal(), pandas.DataFrame({"text": texts, "label": labels}))
    assert scores["accuracy"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("claim", "entailed", "passes"),
    [
        ("Dr. Singh works at Mt. Carmel College.", 0.01, False),
        ("A double room on the second floor of the old hotel by the sea costs $190.", 0.3, False),
        ("A double room on the second floor of the old hotel is close to the college.", 0.01, True),
    ],
)
def test_known_words_outweigh_a_model_s_doubt_only_in_a_long_paraphrase(claim, entailed, passes):
    document = (
        "Dr. Singh works in the old hotel by the sea. Mt. Carmel College is close. "
        "A double room costs $120. It is on the second floor."
    )
    (inquiry,), _ = inquiries_of(Row(document, claim))
    inquiry.answer = keras_entail.Prediction("no", {"yes": entailed, "no": 1 - entailed}, True)
    classes = Classes(("yes", "no"), "yes", None, "no", SHORT_NAMES["check-base"].about)
    assert (inquiry.judged(classes).label == "yes") == passes
