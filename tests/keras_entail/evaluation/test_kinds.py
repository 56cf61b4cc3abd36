from keras_entail import Pair
from keras_entail.evaluation.kinds import by_kind_and_length

CASES = {
    ("A man cuts an onion", "An onion is being cut by a man"): {
        "passive",
        "several edits",
        "short",
    },
    ("A man is standing by a car", "A man is standing"): {"several edits", "short"},
    ("A dog is running.", "A dog isn't running"): {"negation", "short"},
    ("No dog runs", "A dog does not run"): {"little overlap", "short"},
    ("A dog", "A cat!"): {"one word substituted", "short"},
    ("a b c d e f g h i j", "a b c d e f g h i j"): set(),
}


def test_each_rule():
    kinds = by_kind_and_length([Pair(*sentences) for sentences in CASES])["kind"]
    found = [{kind for kind, rows in kinds.items() if row in rows} for row in range(len(CASES))]
    assert found == list(CASES.values())
