"""Each rule's own examples, and the kinds of sentence on which a proof has been false."""

import csv
import types

import numpy as np
import pytest
import tensorflow as tf

from keras_entail.models.features import Sentences
from keras_entail.prover.engine.matcher import match
from keras_entail.prover.feature import texts_of
from keras_entail.prover.rules.book import read_tables
from keras_entail.prover.rules.patterns import Program

pytestmark = pytest.mark.xdist_group("prover")

TABLES = {name: rules for name, rules in read_tables().items() if isinstance(rules, list)}
EXAMPLES = [example for rules in TABLES.values() for rule in rules for example in rule["examples"]]
SETTLING = ("=", "<", "^", "|")


def test_each_example_has_its_relation_as_a_proved_or_presumed_chain(explain):
    examples = [example for example in EXAMPLES if len(example) == 3]
    rows = explain([example[:2] for example in examples])
    found = [row["joined"] if row["grade"] in ("proved", "presumed") else "#" for row in rows]
    assert len(examples) > 250
    assert [(e, got) for e, got in zip(examples, found, strict=True) if got != e[2]] == []


@pytest.mark.parametrize("table", ["edit", "doubt"])
def test_each_rule_holds_in_its_examples(feature, write, table):
    terms = write("terms.csv", "zorblax, <, gizmo\nzorblax, <, laptop\ngizmo, |, widget")
    feature = type(feature)(terms, parser=feature.parser, tables=feature.tables)
    rules = [(rule, example) for rule in TABLES[table] for example in rule["examples"]]
    sides = zip(*((example * 2)[:2] for _, example in rules), strict=True)
    texts = texts_of(*(Sentences.of(tf.constant(side)) for side in sides))
    found = types.SimpleNamespace(**feature._prover.inspect(texts))
    held = match(Program.of([rule for rule, _ in rules]), found.bits, found.trees.slots)
    held = found.bits.words.padded(tf.transpose(held)).numpy().max(1)
    idle = np.maximum(*np.split(held, 2)).diagonal() == 0
    assert [rule["name"] for (rule, _), unused in zip(rules, idle, strict=True) if unused] == []


@pytest.mark.parametrize(
    "pair",
    [
        ("Ann cooked a shrimp.", "Ann cooked a person."),
        ("Ann saw a turtle.", "Ann saw a sweater."),
        ("Ann bought a car.", "Ann paid a car."),
        ("Ann is middle-aged.", "Ann is old."),
        ("The ship nearly sank.", "The ship sank."),
        ("Tom believes that Ann left.", "Ann left."),
        ("Ann sings if it rains.", "Ann sings."),
        ("Ann and Tom are a couple.", "Ann is a couple."),
        ("Exactly three poodles barked.", "Exactly three dogs barked."),
        ("He is a former judge.", "He is a judge."),
        ("It is -5 degrees.", "It is 5 degrees."),
        ("Only big dogs bark.", "Only dogs bark."),
        ("Ann is a teacher.", "Ann is not a mother."),
        ("Tom hit Ann.", "Tom was hit by Ann."),
    ],
)
def test_what_does_not_follow_is_not_proved(explain, pair):
    assert explain([pair])[0]["relation"] not in ("=", "<")


def test_few_proofs_on_the_traps_are_false(explain, corpora):
    with (corpora / "english-logic" / "traps.tsv").open(encoding="utf-8") as file:
        traps = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    rows = explain([(trap["premise"], trap["hypothesis"]) for trap in traps])
    proofs = [
        (r["relation"], t) for r, t in zip(rows, traps, strict=True) if r["relation"] in SETTLING
    ]
    allowed = {True: ["entailment"], False: ["contradiction", "not_entailment"]}
    assert len(proofs) > 30
    assert [
        trap for relation, trap in proofs if trap["label"] not in allowed[relation in "=<"]
    ] == []
