import numpy as np
import pytest

from keras_entail import InputError, Pair
from keras_entail.data import read_pairs
from keras_entail.data.phrase_pairs import read_phrase_pairs, write_phrase_pairs

ROWS = "animal\t0.5\tdog\t0.25\t0.25\t1.0\ncat\t1e-05\tdog\t.25\t0\t0\n"


def test_the_authors_format_in_and_out(write, tmp_path):
    pairs = read_phrase_pairs(write("pairs.txt", ROWS))
    assert (pairs.phrases, pairs.x.tolist(), pairs.y.tolist()) == (
        ["animal", "dog", "cat"],
        [0, 2],
        [1, 1],
    )
    np.testing.assert_allclose(pairs.gold, [[0.5, 0.25, 0.25, 1], [1e-5, 0.25, 0, 0]])
    write_phrase_pairs(pairs, tmp_path / "out.gz")
    assert read_phrase_pairs(tmp_path / "out.gz").fingerprint() == pairs.fingerprint()
    assert next(read_pairs(tmp_path / "out.gz", labelled=False)) == Pair("dog", "animal")


def test_a_first_phrase_of_two_lines_below_a_title(write):
    rows = ROWS.replace("animal", '"small\nanimal"')
    assert read_phrase_pairs(write("pairs", f"Pairs\n{rows}")).phrases[0] == "small\nanimal"


@pytest.mark.parametrize("value", ["1.5", "-0.1", "nan", "high", ""])
def test_what_is_no_probability(write, value):
    with pytest.raises(InputError, match=r"pairs:1: p_joint must be from 0 to 1"):
        read_phrase_pairs(write("pairs", f"a\t0.1\tb\t0.1\t{value}\t0.5\n{ROWS}"))


def test_the_released_file(corpora):
    pairs = read_phrase_pairs(corpora / "denotation-pairs/cpr_test_phrase.txt.gz")
    assert (len(pairs), len(pairs.phrases)) == (114_737, 6816)
