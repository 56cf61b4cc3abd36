import json

import numpy as np
import pytest

from keras_entail.logic import RELATIONS
from keras_entail.prover.decision import CASES, LogicDecision, targets_for
from keras_entail.runs.folder import LOGIC_TRUST

THREE = ("contradiction", "entailment", "neutral")


def chain(relation, grade=0, setting=3, size=0):
    parts = [(7, 6), (7, RELATIONS.index(relation)), (3, grade), (5, setting), (3, size)]
    return np.concatenate([np.eye(width)[place] for width, place in parts])


def test_it_mixes_by_the_trust_of_the_case():
    trust = {
        "entails, proved, downward, one edit": 0.9,
        "reverse, presumed, upward, scattered": 0.2,
    }
    rows = [chain("<"), chain(">", 1, 0, 2), chain("<", size=1), np.eye(25)[6]]
    own = np.tile(np.float32([0.7, 0.1, 0.2]), (4, 1))
    found = LogicDecision(THREE, trust)(own, {"logic": np.float32(rows)})
    expected = [[0.07, 0.91, 0.02], [0.56, 0.08, 0.36], own[0], own[0]]
    np.testing.assert_allclose(found["probabilities"], expected, atol=1e-6)
    assert found["by_logic"].numpy().tolist() == [True, False, False, False]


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
    assert trust.keys() <= set(CASES)
    assert all(0 < share < 1 for share in trust.values())
