from keras_entail.corpora.mismatches import mismatched
from keras_entail.data import Pair


def topics(texts):
    pairs = [Pair(f"Scene {n}.", text, "entailment") for n, text in enumerate(texts)]
    rows = mismatched([*pairs, Pair("Scene 9.", "A man eats fish.", "contradiction")], 400, seed=0)
    assert {row[3] for row in rows} == {"neutral"}
    return {frozenset(row[1:3]) for row in rows if row[0] == "same topic"}


def test_pairs_of_one_topic_are_true_statements_that_differ_in_more_than_a_word():
    texts = ["A man plays a guitar.", "A man plays a flute.", "A man rides a horse.", "Dogs bark."]
    assert topics(texts) == {frozenset([text, texts[2]]) for text in texts[:2]}
    assert topics(texts[3:]) == set()


def test_some_of_them_are_denied():
    assert {
        text for pair in topics(["A man is cooking.", "A man rides a horse."]) for text in pair
    } == {
        "A man is cooking.",
        "A man is not cooking.",
        "There is no man cooking.",
        "A man rides a horse.",
    }
