import keras
import numpy as np

from keras_entail.models.blocks import Blueprint
from keras_entail.models.settings import TreeAttentionSettings
from keras_entail.networks import tree_attention
from keras_entail.trees import parse_treebank

TREES = [
    "(S (A (a a) (b b)) (B (c c) (C (d d) (e e))))",
    "(S (A (B (a a) (b b)) (c c)) (d d))",
    "(a a)",
]


def padded(rows):
    return np.array([row + [-1] * (9 - len(row)) for row in rows], "int32")


def test_the_heads_are_those_of_the_treebank_s_reader():
    trees = list(map(parse_treebank, TREES))
    found = tree_attention.heads_of(padded([tree.transitions for tree in trees]))
    np.testing.assert_array_equal(found, padded([tree.heads for tree in trees]))


def test_only_without_right_branching_does_the_answer_depend_on_the_tree():
    ids = np.array([[1, 2, 3]] * 2, "int32")
    left_and_right = np.array([[0, 0, 1, 0, 1], [0, 0, 0, 1, 1]], "int32")
    inputs = {
        "premise_ids": ids,
        "hypothesis_ids": ids[:, ::-1],
        "premise_transitions": left_and_right,
        "hypothesis_transitions": left_and_right,
    }

    def answers(**settings):
        keras.utils.set_random_seed(0)
        blueprint = Blueprint(3, np.random.default_rng(0).normal(size=(4, 5)), True, False)
        network = tree_attention.build(blueprint, TreeAttentionSettings(units=8, **settings))
        return network(inputs).numpy()

    left, right = answers()
    assert abs(left - right).max() > 1e-3
    np.testing.assert_allclose(answers(right_branching=True), [right, right], atol=1e-6)
