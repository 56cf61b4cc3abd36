import pytest
import tensorflow as tf

from keras_entail.data import read_pairs
from keras_entail.text.tokenizer import sanitize, tokenize


def tokens(*texts):
    return [b" ".join(row).decode() for row in tokenize(sanitize(tf.constant(texts))).to_list()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The man's dog isn't here.", "the man 's dog is n't here ."),
        ("THEY'RE sure we can't, cannot", "they 're sure we ca n't , can not"),
        ("It\u2019s \u201cfine\u201d\u00a0now\u2026", 'it \'s " fine " now ...'),
        ("Cafe\u0301 \ufb01sh Stra\u00dfe", "caf\u00e9 fish strasse"),
        ("A t-shirt (red) at 10:30 o'clock", "a t-shirt ( red ) at 10:30 o'clock"),
        ("Mr. Li paid $1,000.50 in the U.S.", "mr. li paid $ 1,000.50 in the u.s."),
        ("the dogs' bowls", "the dogs ' bowls"),
        ("is n't man 's", "is n't man 's"),
        (b"bad \xff byte", "bad \ufffd byte"),
        (" \t\n\x00", ""),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == [expected]


def test_agrees_with_snli_s_own_tokens(corpora):
    pairs = list(read_pairs(corpora / "snli/snli_1.0_dev.jsonl.gz"))
    ours = tokens(*(pair.hypothesis for pair in pairs))
    theirs = [
        " ".join(w for w in p.hypothesis_parse.lower().split() if w not in "()") for p in pairs
    ]
    assert sum(a == b for a, b in zip(ours, theirs, strict=True)) > 0.99 * len(pairs)
