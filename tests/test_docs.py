import doctest
import importlib
import re
from pathlib import Path

import pytest

import keras_entail
from serving.verifying.session import Session

ROOT = Path(__file__).parents[1]
PAGES = [
    pytest.param(page, id=page.name, marks=() if page.parent == ROOT else pytest.mark.slow)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```python" in page.read_text()
]
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted(ROOT.glob("keras_entail/**/*.py"))
    if ">>> " in path.read_text()
]


@pytest.mark.parametrize("page", PAGES)
def test_the_manual_s_examples_run(page, backbones, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A tiny checkpoint stands in for a published one, which would have to be downloaded.
    text = re.sub(r'"hf://[^"]+"', lambda _: repr(str(backbones / "deberta-v3")), page.read_text())
    names = {}  # an example may go on from the one before it
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(compile(example, page, "exec"), names)
    if page.name == "own-models.md":
        pair = {"premise": ["A poodle is sleeping."], "hypothesis": ["A dog is resting."]}
        (loaded,) = keras_entail.load("runs/own").predict(*pair.values())
        with Session(Path("models/own/1")) as session:
            served = session.run(pair)["probabilities"][0]
        assert served == pytest.approx([*loaded.probabilities.values()], abs=1e-5)
        with Session(Path("models/mood/1")) as session:
            (moods,) = session.run({"text": ["A fine film.", "Dull"]}).values()
        assert moods.shape == (2, 2)


@pytest.mark.parametrize("name", MODULES)
def test_the_docstrings_examples(name):
    results = doctest.testmod(importlib.import_module(name))
    assert results.attempted > results.failed == 0
