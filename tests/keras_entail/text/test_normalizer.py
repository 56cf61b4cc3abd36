import tensorflow as tf

from keras_entail.layers import Preprocessor
from keras_entail.text.forms import learn_spelling
from keras_entail.text.normalizer import PhraseNormalizer

PHRASES = [
    "wear hat",
    "wear red hat",
    "man run",
    "in park",
    "ride horse",
    "paint",
    "painting",
    "grass",
]
LEMMAS = {"paintings": "painting", "painting": "paint", "mice": "mouse"}
WORDS = {"hats", "men", "running", "riding", "horses", "mouse", "parks", *" ".join(PHRASES).split()}
EXPECTED = {
    "The men in red hats are running.": "man wear red hat run",
    "Five mice dressed in silk aren't riding 2 horses!": "some mouse wear silk not ride two horse",
    "People in parks, in a hat": "person in park wear hat",
    "( ( her paintings ) ( on grass ) )": "paint on grass",
    "A cabin hat": "cabin hat",
    "The.": ".",
}


def test_sentences_become_phrases():
    normalizer = PhraseNormalizer(**vars(learn_spelling(PHRASES, LEMMAS, WORDS)))
    reader = Preprocessor(normalizer=PhraseNormalizer.from_config(normalizer.get_config()))
    tokens, _, valid = reader.read(tf.constant([*EXPECTED, ""]))
    assert [b" ".join(row).decode() for row in tokens.to_list()[:-1]] == list(EXPECTED.values())
    assert valid.numpy().tolist() == [True] * len(EXPECTED) + [False]
