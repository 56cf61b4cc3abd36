import numpy as np
import pytest
from export_checks import numbers

import keras_entail
from keras_entail.text.passages import estimated_tokens
from serving.export import main
from serving.layout import NOTICES
from serving.verifying.session import Session
from serving.warm_up import read_records
from serving.writing.classifying import _estimated_tokens

TEXTS = [
    "A man plays\u00a0a  guitar.",
    "A girl kicks a ball.\n",
    "",
    "Caf\u00e9 \u732b 1234567 " + "x" * 30,
]


def test_the_graph_estimates_tokens_as_python_does():
    texts = [" ".join(text.split()) for text in TEXTS]
    assert _estimated_tokens(texts).numpy().tolist() == list(map(estimated_tokens, texts))


@pytest.mark.parametrize("several", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_it_equals_classify_and_the_export_carries_the_preset_s_credits(several, tmp_path):
    labels = ["music", "sport, or games"]
    flags = [
        "--labels",
        'music,"sport, or games"',
        *["--multi-label"] * several,
        "--max-tokens",
        "16",
    ]
    assert main(["snli-small", "--to", str(tmp_path), *flags]) == 0
    with Session(tmp_path / "1") as session:
        found = session.run({"text": [*TEXTS, "A dog runs. " * 200]}, "classify")
    expected = keras_entail.load("snli-small").classify(TEXTS, labels, multi_label=several)
    np.testing.assert_allclose(found["probabilities"][:-1], numbers(expected), atol=1e-4)
    assert found["valid"].tolist() == [True, True, False, True, False]
    assert "CC BY-SA" in (tmp_path / "1" / NOTICES).read_text("utf-8")
    assert {r.signature for r in read_records(tmp_path / "1")} == {"serving_default", "classify"}
