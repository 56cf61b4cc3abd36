import collections
import csv
from pathlib import Path

import prover_reference
import pytest
import small_worlds
import tensorflow as tf

from keras_entail.data import read_pairs
from keras_entail.models.features import Sentences
from keras_entail.prover.engine.wording import GRADES, MARKS

pytestmark = pytest.mark.xdist_group("prover")

with Path(__file__).with_name("proofs.tsv").open() as file:
    _, *PROOFS = csv.reader(file, delimiter="\t")
PAIRS = [tuple(row[:2]) for row in PROOFS]


def texts(pairs):
    return [tuple(map(small_worlds.text, pair)) for pair in pairs]


def test_each_construction_has_its_relation(explain):
    found = [[*pair, row["relation"]] for pair, row in zip(PAIRS, explain(PAIRS), strict=True)]
    assert [row for row in found if row not in PROOFS] == []


@pytest.mark.parametrize(("clause", "mark"), [("how to ride", "↓"), ("that he rides", "↑")])
def test_a_negation_reaches_what_one_knows_how_to_do_but_no_known_fact(explain, clause, mark):
    (row,) = explain([[f"She does not know {clause} a {noun}." for noun in ("horse", "pony")]])
    assert f"horse{mark}" in row["premise_marks"].split("\t")


def test_no_proved_relation_has_a_counter_example(explain):
    pairs, worlds = small_worlds.pairs(2500, seed=0), small_worlds.Worlds(seed=0)
    relations = [row["relation"] for row in explain(texts(pairs))]
    proved = [(r, *pair) for r, pair in zip(relations, pairs, strict=True) if r != "#"]
    refuted = [(row[0], *map(small_worlds.text, row[1:])) for row in proved if worlds.refutes(*row)]
    assert refuted == []
    counts = collections.Counter(relation for relation, *_ in proved)
    assert min(counts[relation] for relation in "=<>^|v") > 0
    assert len(proved) > len(pairs) / 4
    # The worlds can tell: they refute most of these proofs read backwards.
    backwards = [worlds.refutes(">", *pair) for r, *pair in proved[:200] if r == "<"]
    assert sum(backwards) > len(backwards) / 2


def check_against_the_twin(pairs, feature, explain):
    lexicon = prover_reference.Lexicon(feature.tables.tables())
    parser = tf.function(
        lambda shown: [*feature.parser(shown), feature.parser.rarity(shown)],
        [tf.TensorSpec([None, None], tf.string)],
    )

    def parse(shown):
        return [part[0].numpy().tolist() for part in parser([shown])]

    tokens = Sentences.of([side for pair in pairs for side in pair]).text.numpy().reshape(-1, 2)
    compared = 0
    for pair, row in zip(tokens, explain(pairs), strict=True):
        if row["reason"] not in ("", "too many edits"):
            continue
        relation, grade, places, steps = prover_reference.prove(
            *map(bytes.decode, pair), parse, lexicon
        )
        marks = ["\t".join(word + MARKS[place] for word, place in own) for own in places]
        assert [row["premise_marks"], row["hypothesis_marks"]] == marks
        found = [
            step for step in zip(row["step_lexical"], row["step_projected"], strict=True) if step[0]
        ]
        assert (row["joined"], row["grade"] or "guessed", found) == (
            relation,
            GRADES[grade],
            steps,
        ), pair
        compared += 1
    assert compared > len(pairs) / 10


def test_the_graph_equals_its_plain_twin(feature, explain):
    check_against_the_twin([*PAIRS, *texts(small_worlds.pairs(150, seed=1))], feature, explain)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["monotonicity/med_dev.jsonl.gz", "multinli/dev.jsonl.gz"])
def test_the_graph_equals_its_plain_twin_on_real_text(feature, explain, corpora, name):
    pairs = [(pair.premise, pair.hypothesis) for pair in read_pairs(corpora / name)]
    check_against_the_twin(pairs[:: len(pairs) // 300], feature, explain)


def test_the_steps_lead_from_the_premise_to_the_hypothesis(explain):
    (row,) = explain([("Every animal barks loudly.", "Some poodle barks.")])
    parts = ("removed", "added", "lexical", "place", "projected", "sentence")
    assert list(zip(*(row[f"step_{part}"] for part in parts), strict=True))[:4] == [
        ("animal", "poodle", ">", "downward", "<", "every poodle barks loudly ."),
        ("loudly", "", "<", "upward", "<", "every poodle barks ."),
        ("every", "some", "<", "upward", "<", "some poodle barks ."),
        ("",) * 6,
    ]


def test_another_order_is_tried_where_the_first_ends_in_independence(explain):
    (row,) = explain([("Every poodle barks.", "Some animal barks.")])
    assert (row["relation"], row["step_removed"][:2]) == ("<", ["every", "poodle"])


@pytest.mark.parametrize(
    ("premise", "hypothesis", "reason"),
    [
        ("No dog barks" + " loudly" * 70, "No poodle barks" + " loudly" * 70, "too long"),
        ("dog " * 8000, "", "too long"),
        ("Kein Hund bellt laut.", "Kein Hund bellt.", "not English"),
        ("No tengo un perro.", "No tengo un perro grande.", "not English"),
        ("Il n'y a pas de chat noir.", "Il n'y a pas de chat.", "not English"),
        ("Собака не лает громко.", "Собака не лает.", "not English"),
        ("犬は吠えない。", "犬は吠えない。", "not English"),
        (
            "Two girls read long books at home.",
            "Some plane landed near Paris today.",
            "too different",
        ),
        (
            "Big old men gladly gave small red apples to tall boys yesterday.",
            "Men gave apples to boys.",
            "too many edits",
        ),
    ],
)
def test_past_the_limits_there_is_no_proof(explain, premise, hypothesis, reason):
    (row,) = explain([(premise, hypothesis)])
    assert (row["relation"], row["reason"], any(row["step_lexical"])) == ("#", reason, False)


def test_a_row_does_not_depend_on_its_batch(explain):
    pairs = [
        *PAIRS[::5],
        ("", ""),
        (b"\xff \t (", ")"),
        ("the " * 64, "the " * 63),
        ("no one", "of"),
    ]
    assert explain(pairs) == [explain([pair])[0] for pair in pairs]
