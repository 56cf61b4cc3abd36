import pickle

import pandas
import pytest
from literal_model import Literal

import keras_entail
from keras_entail import InputError, Passage
from keras_entail.prediction.answers import Verdict
from keras_entail.prediction.checking import verdicts
from keras_entail.prediction.checking.terms import terms_of
from keras_entail.text.passages import PAIR_TOKENS, estimated_tokens

DOCUMENT = "Café news \U0001f415\n\nThe mill opened in 1850. It made flour.\nThe school stands."


def filler(count):
    return " ".join(
        f"Report {n} of the survey lists nine more common words here." for n in range(count)
    )


def test_a_claim_gets_its_label_and_the_passage_that_decided_it():
    yes, no, unknown = Literal().check(
        DOCUMENT, ["The mill opened in 1850.", "The mill not opened.", "The mill burned."]
    )
    assert [each.label for each in (yes, no, unknown)] == ["entailment", "contradiction", "neutral"]
    start = DOCUMENT.index("The mill")
    assert yes.evidence == no.evidence == [Passage("The mill opened in 1850.", start, start + 24)]
    assert yes.probabilities["entailment"] > 0.5 > unknown.probabilities["entailment"]
    assert sum(yes.probabilities.values()) == pytest.approx(1)


def test_a_claim_is_supported_only_if_each_of_its_sentences_is():
    claim = "The mill opened.  The school burned. The school stands."
    verdict = Literal().check(DOCUMENT, claim)
    assert [each.label for each in verdict.sentences] == ["entailment", "neutral", "entailment"]
    assert [claim[each.start : each.end] for each in verdict.sentences] == [
        each.text for each in verdict.sentences
    ]
    assert (verdict.label, verdict.evidence) == ("neutral", verdict.sentences[1].evidence)
    assert verdict.probabilities == pytest.approx(verdict.sentences[1].probabilities)
    assert Literal().check(DOCUMENT, f"{claim} The mill not opened.").label == "contradiction"
    both = Literal().check(DOCUMENT, "The school stands. The mill opened.")
    assert (both.label, [p.text[:8] for p in both.evidence]) == (
        "entailment",
        ["The mill", "The scho"],
    )


def test_evidence_is_gathered_from_100_000_words_in_as_few_calls_as_from_1_000():
    calls = []
    for count in (30, 3100):
        document = "{0} Ada founded Norwick. {0} Norwick sells lamps. {0}".format(filler(count))
        model = Literal()
        verdict = model.check(document, "Ada founded Norwick, sells lamps.")
        assert verdict.label == "entailment"
        assert [p.text for p in verdict.evidence] == [
            "Ada founded Norwick.",
            "Norwick sells lamps.",
        ]
        assert all(document[p.start : p.end] == p.text for p in verdict.evidence)
        assert max(estimated_tokens(p) + estimated_tokens(h) for p, h in model.asked) <= PAIR_TOKENS
        calls.append(len(model.asked))
    assert len(document.split()) > 100_000
    assert calls[0] == calls[1] == 1


def test_the_end_of_a_text_without_full_stops_is_found():
    assert Literal().check("word " * 5000 + "lamps glow", "Lamps glow.").label == "entailment"


def test_what_cannot_be_checked_is_not_valid_and_disturbs_nothing(caplog):
    documents = pandas.Series([DOCUMENT, None, "...", DOCUMENT, DOCUMENT])
    claims = ["", "A mill.", "A mill.", "The mill opened. The" + " mill" * 600, "The mill opened."]
    *others, last = Literal().check(documents, claims)
    assert [(v.label, v.valid, sum(v.probabilities.values())) for v in others] == [
        ("", False, 0)
    ] * 4
    assert [sentence.valid for sentence in others[3].sentences] == [True, False]
    assert "too long to check" in caplog.text
    assert last == Literal().check(DOCUMENT, claims[-1])
    assert Literal().check(DOCUMENT, []) == []
    with pytest.raises(InputError, match="got 2 documents and 1 claims"):
        Literal().check(["a", "b"], ["c"])


def test_rows_share_their_document_s_index():
    verdicts._index_of.cache_clear()
    Literal().check(["One mill.", "Two mills."] * 40, ["A mill."] * 80)
    assert verdicts._index_of.cache_info().misses == 2


def test_the_model_s_own_names_are_kept():
    assert (
        Literal(("REFUTES", "SUPPORTS", "NEI")).check(DOCUMENT, "It made flour.").label
        == "SUPPORTS"
    )
    with pytest.raises(InputError, match="a class for entailment, and it has a, b, c"):
        Literal(tuple("abc")).check(DOCUMENT, "It made flour.")


def test_evaluate_scores_claims_by_check():
    from sklearn import metrics

    claims = [
        "The mill opened.",
        "It made flour.",
        "The mill shut.",
        "It made bread.",
        "A river.",
        "",
    ]
    gold = [True, True, True, False, False, False]
    document = f"{filler(60)}\n\n{DOCUMENT}"
    frame = pandas.DataFrame(
        {"document": document, "claim": claims, "label": gold, "evidence": "x"}
    )
    scores = keras_entail.evaluate(Literal(), frame)
    support = [v.probabilities["entailment"] for v in Literal().check(document, claims)]
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(gold, support))
    assert (scores["balanced_accuracy"], scores["invalid_lines"]) == (2 / 3, [6])
    rows = list(zip(frame.document, claims, gold, strict=True))
    assert keras_entail.evaluate(Literal(), rows, documents=True) == scores
    renamed = frame.rename(columns={"document": "page"})
    assert keras_entail.evaluate(Literal(), renamed, columns=["document=page"]) == scores
    assert keras_entail.evaluate(Literal(), frame[:2])["auc"] is None


def test_every_ten_is_the_same_term_in_words_and_in_digits():
    assert [term.stem for term in terms_of("twenty ninety")] == ["20", "90"]


def test_a_verdict_that_was_pickled_with_fewer_fields_gets_the_others():
    old = Verdict("entailment", {"entailment": 1.0}, True, [], [])
    del vars(old)["skipped"]
    assert pickle.loads(pickle.dumps(old)).skipped == []
