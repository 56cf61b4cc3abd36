import collections
import itertools

from keras_entail.corpora.rewrites import Rewriter, mismatched
from keras_entail.data import Pair
from keras_entail.english.syntax import Role, Tag, Word


def parsed(text):
    rows = (word.split("/") for word in text.split())
    return [Word(form, int(head), Role[role], Tag[tag]) for form, head, role, tag in rows]


CHASE = parsed("ann/2/NSUBJ/NNP chased/0/ROOT/VBD two/4/NUMMOD/CD cats/2/OBJ/NNS")
HEDGED = parsed("nobody/2/NSUBJ/NN helped/0/ROOT/VBD dogs/2/OBJ/NNS")


def test_each_kind_has_the_label_that_its_rewrite_gives():
    made = collections.defaultdict(set)
    for kind, *pair, label in itertools.islice(Rewriter([CHASE, HEDGED], 0).rows(), 600):
        made[kind, label].add(frozenset(pair))
    own = "ann chased two cats"
    for key, other in {
        ("swapped roles", "contradiction"): "two cats chased ann",
        ("passive", "entailment"): "two cats were chased by ann",
        ("swapped passive", "contradiction"): "ann was chased by two cats",
        ("negated", "contradiction"): "ann never chased two cats",
        ("other number", "contradiction"): "ann chased five cats",
        ("unrelated", "neutral"): "nobody helped dogs",
    }.items():
        assert frozenset([own, other]) in made[key]
    rewritten = (
        text
        for (kind, _), pairs in made.items()
        if kind != "unrelated"
        for p in pairs
        for text in p
    )
    assert not any("nobody" in text for text in rewritten)


def test_it_ends_where_nothing_can_be_made():
    assert list(Rewriter([HEDGED], 0).rows()) == []


def test_pairs_of_one_topic_are_true_statements_that_differ_in_more_than_a_word():
    texts = ["A man plays a guitar.", "A man plays a flute.", "A man rides a horse.", "Dogs bark."]
    pairs = [Pair(f"Scene {n}.", text, "entailment") for n, text in enumerate(texts)]
    pairs.append(Pair("Scene 9.", "A man eats fish.", "contradiction"))
    rows = mismatched(pairs, 200, seed=0)
    assert {row[3] for row in rows} == {"neutral"}
    found = {frozenset(row[1:3]) for row in rows if row[0] == "same topic"}
    assert found == {frozenset([text, texts[2]]) for text in texts[:2]}
    assert {row[0] for row in mismatched(pairs[3:], 20, seed=0)} == {"mismatched"}
