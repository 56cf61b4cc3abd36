import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from tree_reference import LEAF, transitions_of, trees

from keras_entail.trees import alignment
from keras_entail.trees.gaps import rivals, transitions_from_gaps


def split(scores):
    if not scores:
        return LEAF
    best = scores.index(max(scores))
    return split(scores[:best]), split(scores[best + 1 :])


@settings(max_examples=50)
@given(st.lists(st.lists(st.integers(0, 3), max_size=7), min_size=1, max_size=4))
def test_equals_splitting_recursively(rows):
    padded = tf.constant([row + [9] * (8 - len(row)) for row in [*rows, []]])
    found = transitions_from_gaps(padded, [*(len(row) + 1 for row in rows), 0])
    assert found.to_list() == [*(transitions_of(split(row)) for row in rows), []]


@given(trees)
def test_depths_give_the_tree_back(tree):
    assert split([-depth for depth in alignment.gap_depths(transitions_of(tree))]) == tree


def test_rivals_are_the_gaps_of_the_span():
    found = rivals(tf.constant([[1, 0, 1, 2, -1]]))[0, :4].numpy().astype(int).tolist()
    assert found == [[1, 0, 0, 0, 0], [1, 1, 1, 1, 0], [0, 0, 1, 1, 0], [0, 0, 0, 1, 0]]


def test_alignment_splits_and_merges_leaves():
    leaves, tree = ["a", "b/c", "3", "ft"], [0, 0, 1, 0, 0, 1, 1]  # ( ( a b/c ) ( 3 ft ) )
    ranks = alignment.align(leaves, tree, ["a", "b", "/", "c", "3ft"])
    assert split([-rank for rank in ranks]) == ((LEAF, (LEAF, (LEAF, LEAF))), LEAF)
    assert alignment.align(leaves, tree, ["other"]) is None


def test_the_whole_sentence_is_no_bracket():
    assert alignment.brackets([0, 0, 1, 0, 0, 1, 1]) == {(0, 1), (2, 3)}
