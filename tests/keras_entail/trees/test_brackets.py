import contextlib
import itertools
import json

import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from tree_reference import ragged_transitions, text_of, transitions_of, trees

from keras_entail import InputError, Pair
from keras_entail.data import read_pairs
from keras_entail.trees import from_brackets, from_treebank, is_tree, to_brackets
from keras_entail.trees.treebank import is_binary


@settings(max_examples=40)
@given(st.lists(trees, max_size=5))
def test_there_and_back(forest):
    words = map(str, itertools.count())
    texts = [text_of(tree, words) for tree in forest]
    tokens, transitions = from_brackets(texts)
    assert transitions.to_list() == [transitions_of(tree) for tree in forest]
    assert [int(token) for token in tokens.values.numpy()] == list(range(int(next(words))))
    assert [text.decode() for text in to_brackets(tokens, transitions).numpy()] == texts


def test_every_short_string_of_brackets_and_words():
    texts = [" ".join(s) for n in range(11) for s in itertools.product("(a)", repeat=n)]
    found = is_tree(texts).numpy().tolist()
    assert found == [is_binary(text) for text in texts]
    assert sum(found) == 1 + 1 + 2 + 5  # the trees of one to four words


symbols = st.sampled_from(["( ", " )", "(", ")", "(S ", "-NONE-", " a ", "\t", "\u00a0"]) | st.text(
    max_size=2
)


@given(
    st.lists(symbols, max_size=12).map("".join)
    | st.builds(
        lambda tree, more: text_of(tree, iter(more * 99)), trees, st.lists(symbols, min_size=1)
    )
)
def test_any_text_is_a_tree_in_both_parsers_or_in_neither(text):
    assert is_tree([text]).numpy().tolist() == [is_binary(text)]
    if is_binary(text):
        tokens, transitions = from_brackets([text])
        assert len(transitions.values) == 2 * len(tokens.values) - 1
    with contextlib.suppress(ValueError):
        text = from_treebank(text)
        assert is_binary(text)


@pytest.mark.parametrize("text", ["", "a b", "( a )", "( ( a b c ) )", "(a b)", "( a b ) )"])
def test_the_error_names_the_row(text):
    with pytest.raises(tf.errors.InvalidArgumentError, match="row 1 is not one binary"):
        from_brackets(["a", text])


def test_writing_escapes_brackets_and_checks_the_count():
    tokens = tf.ragged.constant([["(", ")"]])
    assert to_brackets(tokens, ragged_transitions([[0, 0, 1]])) == ["( -LRB- -RRB- )"]
    with pytest.raises(tf.errors.InvalidArgumentError, match="row 0"):
        to_brackets(tokens, ragged_transitions([[0]]))


@pytest.mark.parametrize(
    ("labelled", "binary"),
    [
        ("(ROOT (NP (NN Dogs)))", "Dogs"),
        ("( (S (NP-SBJ (-NONE- *)) (VP (VB Go) (RB on))\n (. !)) )", "( ( Go on ) ! )"),
        ("(NP (-LRB- -LRB-) (NN a) (-RRB- -RRB-))", "( -LRB- ( a -RRB- ) )"),
    ],
)
def test_treebank(labelled, binary):
    assert from_treebank(labelled) == binary


def test_readers_take_treebank_trees(write):
    tree = "(S (NP (NNS Dogs)) (VP (VBP run)))"
    row = {"sentence1": "Dogs run", "sentence1_parse": tree, "sentence2": tree, "label": "x"}
    rows = [row, {**row, "sentence1_parse": tree[:-1]}]
    pairs = read_pairs(write("rows", "\n".join(map(json.dumps, rows))))
    assert next(pairs) == Pair("Dogs run", "Dogs run", "x", "( Dogs run )", "( Dogs run )")
    with pytest.raises(InputError, match=r"rows:2: .* never closed"):
        next(pairs)
