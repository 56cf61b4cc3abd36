import numpy as np
import tensorflow as tf

from keras_entail.parsers.parses import tree_from_scores


def test_any_scores_give_one_tree():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 65, 200)
    present = np.arange(64) < lengths[:, None]
    scores = rng.normal(size=(200, 64, 64)) * 5 + (present[:, None, :] - 1) * 1e4
    found = tree_from_scores(tf.constant(scores, tf.float32), tf.constant(present)).numpy()
    for heads, length in zip(found, lengths, strict=True):
        above = np.append(0, heads[:length])
        assert (above[1:] == 0).sum() == 1
        for _ in range(7):
            above = above[above]
        assert not above.any()


def test_scores_that_are_a_tree_stay_one():
    scores = tf.one_hot([[1, 1, 3, 1]], 4) * 9
    assert tree_from_scores(scores, tf.ones([1, 4], tf.bool)).numpy().tolist() == [[2, 0, 4, 2]]
