import keras
import pytest

from keras_entail.layers import Preprocessor
from keras_entail.text.vocabulary import FIRST_WORD_ID


def test_unknown_words_keep_their_identity():
    ids = Preprocessor(["dog"])({"premise": ["Dog Zorb Quux"], "hypothesis": ["zorb"]})
    dog, zorb, quux = ids["premise_ids"][0].numpy()
    assert dog == FIRST_WORD_ID > zorb == ids["hypothesis_ids"][0, 0] != quux


@pytest.mark.parametrize(
    ("text", "usable"),
    [("a " * 512, True), ("a " * 513, False), ("", False), (" \n", False), ("x" * 10**6, False)],
    ids=["longest", "too long", "empty", "blank", "huge"],
)
def test_an_unusable_sentence_gets_a_stand_in(text, usable):
    features, valid = Preprocessor().encode((["a b", text, "a"], ["a", "a", text]))
    assert valid.numpy().tolist() == [True, usable, usable]
    assert features["premise_ids"].row_lengths().numpy().tolist() == [2, 512 if usable else 1, 1]


def test_works_in_a_functional_model():
    inputs = {
        name: keras.Input((), dtype="string", name=name) for name in ("premise", "hypothesis")
    }
    outputs = Preprocessor(["a"])(inputs)
    assert outputs["premise_ids"].shape == (None, None)
    copy = keras.Model.from_config(keras.Model(inputs, outputs).get_config())
    assert copy.layers[-1].words == ["a"]
