import collections
import itertools

from keras_entail.corpora.rewrites import Rewriter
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


def under_a_negation(*sentences):
    rows = itertools.islice(Rewriter(list(map(parsed, sentences)), 0).rows(), 400)
    return {row[1:] for row in rows if row[0].endswith("under a negation")}


def test_a_modifier_is_added_where_a_negation_reaches_and_nowhere_else():
    denial = (
        "old/2/AMOD/JJ men/4/NSUBJ/NNS never/4/ADVMOD/RB ate/0/ROOT/VBD raw/6/AMOD/JJ "
        "fish/4/OBJ/NN because/10/MARK/IN big/9/AMOD/JJ cats/10/NSUBJ/NNS did/4/ADVCL/VBD"
    )
    narrow, wide = (
        f"old men never ate {fish} because big cats did" for fish in ("raw fish", "fish")
    )
    assert under_a_negation(denial) == {(wide, narrow, "entailment"), (narrow, wide, "neutral")}


def test_a_plain_sentence_is_given_a_negation_and_two_negations_are_left_alone():
    plain = "a/3/DET/DT big/3/AMOD/JJ dog/4/NSUBJ/NN barked/0/ROOT/VBD"
    double = "no/3/DET/DT big/3/AMOD/JJ cat/5/NSUBJ/NN never/5/ADVMOD/RB slept/0/ROOT/VBD"
    assert under_a_negation(plain, double) == {
        ("no dog barked", "no big dog barked", "entailment"),
        ("no big dog barked", "no dog barked", "neutral"),
    }
