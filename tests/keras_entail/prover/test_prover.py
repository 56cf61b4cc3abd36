import collections
import csv
from pathlib import Path

import pytest
import small_worlds

pytestmark = pytest.mark.xdist_group("prover")

with Path(__file__).with_name("proofs.tsv").open() as file:
    _, *PROOFS = csv.reader(file, delimiter="\t")
PAIRS = [tuple(row[:2]) for row in PROOFS]


def texts(pairs):
    return [tuple(map(small_worlds.text, pair)) for pair in pairs]


def test_each_construction_has_its_relation(explain):
    """One that is only presumed is no proof, and is given as the best chain."""
    for (*pair, relation, grade), row in zip(PROOFS, explain(PAIRS), strict=True):
        found = row["joined" if grade == "presumed" else "relation"], grade and row["grade"]
        assert found == (relation, grade), pair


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
