import json

import numpy as np
import pytest

from keras_entail.logic import RELATIONS
from keras_entail.prover.calculus import Kind
from keras_entail.prover.decision import ANY, AXES, LogicDecision, targets_for
from keras_entail.runs.folder import LOGIC_TRUST

THREE = ("contradiction", "entailment", "neutral")


def chain(relation, grade=0, setting=3, size=0):
    parts = [(7, 6), (7, RELATIONS.index(relation)), (3, grade), (5, setting), (3, size)]
    return np.concatenate([np.eye(width)[place] for width, place in parts])


def decided(decision, own, rows, kind=Kind.PLAIN):
    kinds = np.eye(len(Kind), dtype="f4")[[kind] * len(rows)]
    return decision(np.float32([own] * len(rows)), {"logic": np.float32(rows), "logic_kind": kinds})


def test_it_mixes_by_the_trust_of_the_case_that_says_most():
    trust = {"entails, proved, downward, one edit": 0.9, "entails, proved": 0.6}
    trust["reverse, presumed, any, any, plain"] = [0.5, 0, 0]
    rows, own = (
        [chain("<"), chain(">", 1, 0, 2), chain("<", size=1), np.eye(25)[6]],
        [0.7, 0.1, 0.2],
    )
    found = decided(LogicDecision(THREE, trust), own, rows)
    expected = [[0.07, 0.91, 0.02], [0.7, 0.05, 0.25], [0.28, 0.64, 0.08], own]
    np.testing.assert_allclose(found["probabilities"], expected, atol=1e-6)
    assert found["by_logic"].numpy().tolist() == [True, False, True, False]


def test_a_proof_decides_the_label_however_little_it_is_trusted():
    decision = LogicDecision(THREE, {"entails, proved": 0.1})
    assert np.argmax(decided(decision, [0.99, 0.01, 0], [chain("<")])["probabilities"]) == 1


@pytest.mark.parametrize("relation", [">", "v"])
def test_a_weak_relation_takes_nothing_from_a_contradiction(relation):
    rows = [chain(relation, *case) for case in np.ndindex(3, 5, 3)]
    found = decided(LogicDecision.built_in(THREE), [0.6, 0.2, 0.2], rows)["probabilities"]
    np.testing.assert_allclose(found[:, 0], 0.6)


def test_a_decision_of_format_2_keeps_only_what_it_said_of_proofs():
    old = {"entails, proved, upward, one edit": 0.54, "entails, presumed, upward, one edit": 0.9}
    trust = LogicDecision.from_config({"labels": THREE, "trust": old}).trust
    assert trust == LogicDecision.built_in(THREE).trust | dict([*old.items()][:1])


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (THREE, [1, 1, 2, 0, 0, 2, 2]),
        (("not_entailment", "entailment"), [1, 1, 0, 0, 0, 0, 0]),
        (("entails", "neutral"), [0, 0, 1, 1, 1, 1, 1]),
        (("SUPPORTS", "REFUTES"), [0, 0, None, 1, 1, None, None]),
    ],
)
def test_each_relation_goes_to_the_class_that_means_it(labels, classes):
    assert [row.argmax() if row.any() else None for row in targets_for(labels)] == classes


def test_other_labels_have_no_decision():
    assert LogicDecision.built_in(["spam", "ham"]) is None


def test_the_shipped_trust_names_real_cases():
    trust = json.loads(LOGIC_TRUST.read_text())
    assert trust
    for case, shares in trust.items():
        assert all(part in (*axis, ANY) for part, axis in zip(case.split(", "), AXES, strict=False))
        assert 0 < np.max(shares) < 1
