import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_entail.text.outline import sentences_of
from keras_entail.text.passages import estimated_tokens, stretch_spans

WRAPPED = "The council, which met for three hours on Monday night, heard from\nAnna Reyes last."


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (
            "Dr. Lee paid $3.50 in the U.S. capital. He left.",
            ["Dr. Lee paid $3.50 in the U.S. capital.", "He left."],
        ),
        ("it rained. then it stopped!", ["it rained.", "then it stopped!"]),
        (
            "Findings\n- Sales rose\n- Costs fell\n\n1. Hire more.",
            ["Findings", "Sales rose", "Costs fell", "Hire more."],
        ),
        (WRAPPED, [WRAPPED]),
        ("\U0001f415 ran \ud800 off. -5 is cold.", ["\U0001f415 ran \ud800 off.", "-5 is cold."]),
        (" ... \n", []),
    ],
)
def test_sentences(text, sentences):
    assert [text[slice(*each.words.span)] for each in sentences_of(text)] == sentences


@given(st.lists(st.sampled_from(["a", "B", "word" * 9, "男", " ", ". ", "\n", '"', ",", "\r\n"])))
def test_passages_are_short_and_in_order_and_lose_no_letter(pieces):
    text = "".join(pieces)
    spans = list(stretch_spans(text, 6)) if text.strip() else []
    offsets = [offset for span in spans for offset in span]
    assert offsets == sorted(offsets)
    assert all(0 < estimated_tokens(text[start:end]) <= 6 for start, end in spans)
    kept = "".join(text[start:end] for start, end in spans)
    assert [*filter(str.isalnum, kept)] == [*filter(str.isalnum, text)]
