import numpy as np
import pytest

from keras_entail.layers import CrossAttention, MaskedPooling, WordSimilarity


@pytest.mark.parametrize(("mode", "expected"), [("max", -1), ("mean", -2), ("last", -3)])
def test_pooling_ignores_padding(mode, expected):
    words = np.array([[[-1], [-3], [9]]] * 2, "float32")
    present = np.array([[True, True, False], [False] * 3])
    layer = MaskedPooling.from_config(MaskedPooling(mode).get_config())
    assert layer(words, present).numpy().tolist() == [[expected], [0]]


def test_similarity():
    ids = [np.array([[5, 0]]), np.array([[5, 6, 0]])]
    vectors = [np.array([[[3.0, 4], [1, 1]]]), np.array([[[3.0, 4], [1, 0], [1, 1]]])]
    expected = [[[[1, 1], [0.6, 0], [0, 0]], [[0, 0]] * 3]]
    np.testing.assert_allclose(WordSimilarity()(ids, vectors), expected, atol=1e-3)


def test_attention_follows_its_formula():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(1, 2, 4)), rng.normal(size=(1, 3, 4))
    similarity = rng.normal(size=(1, 2, 3, 2))
    present = [np.array([[True, True]]), np.array([[True, True, False]])]
    to_first, to_second = CrossAttention()([first, second], present, similarity)
    scores = np.exp(first[0] @ second[0].T / 2 + 3 * similarity[0].sum(-1))[:, :2]
    np.testing.assert_allclose(to_first[0], scores / scores.sum(1)[:, None] @ second[0, :2], 1e-4)
    np.testing.assert_allclose(to_second[0, :2], (scores / scores.sum(0)).T @ first[0], 1e-4)
