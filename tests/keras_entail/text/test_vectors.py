import collections

import pytest

from keras_entail import InputError
from keras_entail.files import TextFile
from keras_entail.text.vectors import read_vectors
from keras_entail.text.vocabulary import FIRST_WORD_ID, WordCounts, learn_vocabulary


def read(path, wanted=(), others=10):
    found = read_vectors(TextFile(path), set(wanted), others)
    return {word: vector.tolist() for word, vector in found.by_word.items()}


@pytest.mark.parametrize(
    "text",
    [
        "dog 1 2\n3 4 5\n",
        "2 2\ndog 1 2 \n3 4 5 \n",
        "dog\t1\t2\r\n\r\n3  4  5",
        "dog 1 2\n. . . 0 0\nat\u00a0home 0 0\n3 4 5\n",
        "Dog 0 0\ndog 1 2\nDOG 0 0\n3 4 5\n",
    ],
)
def test_formats(write, text):
    assert read(write("v", text)) == {"dog": [1, 2], "3": [4, 5]}


def test_keeps_the_wanted_words_and_the_first_others(write):
    path = write("v", "a 1 1\nb 2 2\nc 3 3\nParis 4 4\n")
    assert read(path, ["paris"], others=1) == {"a": [1, 1], "paris": [4, 4]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1 2\nunused 1\n", "v:2: .* has 1 numbers, but this file's width is 2"),
        ("a 1 2\nunused 1 2 3\n", "v:2: .* has 3 numbers"),
        ("1 3\na 1 2\n", "v:2: .* width is 3"),
        ("a 1 2\nb x 2\n", "v:2: could not convert"),
        ("a 1 nan\n", "v:1: .* not a finite number"),
        ("just words\n", "v:1: expected a word and then its numbers"),
        ("", "v: holds no word vectors"),
    ],
)
def test_errors(write, text, message):
    with pytest.raises(InputError, match=message):
        read(write("v", text), ["a", "b"], others=0)


def test_vocabulary_keeps_vectors_of_unseen_words_up_to_its_size(write):
    file = TextFile(write("v", "cat 1 2\nfox 3 4\ndog 5 6\n"))
    counts = collections.Counter(dog=3, zorb=1)
    (counts := WordCounts(counts)).public.update(counts)
    vocabulary = learn_vocabulary(counts, file, size=3, width=9, seed=0)
    assert vocabulary.words == ("dog", "zorb", "cat")
    assert vocabulary.vectors[FIRST_WORD_ID::2].tolist() == [[5, 6], [1, 2]]
    assert vocabulary.vectors[FIRST_WORD_ID + 1].any()
    assert vocabulary.coverage == 0.75


def test_real_glove_whose_first_words_are_punctuation(corpora):
    found = read(corpora / "vectors/glove.840B.300d.subset.txt.gz", ["37,000"], others=8)
    assert [*found] == ["a", '"', ".", "(", ")", "in", ",", "the", "37,000"]
    assert {len(vector) for vector in found.values()} == {300}
