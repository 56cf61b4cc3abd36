import doctest
import importlib
import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

import keras_entail
from keras_entail.cli import runtime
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


def commands_in(text):
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        for line in block.replace("\\\n", " ").splitlines():
            line = re.sub(r"^keras-entail ", "python -m keras_entail ", line)
            if line.startswith("python -m "):
                yield shlex.split(line, comments=True)[2:]


@pytest.mark.filterwarnings("ignore::RuntimeWarning:runpy")
def test_every_command_of_the_manual_and_the_cards_takes_its_flags(monkeypatch):
    def status(words):
        monkeypatch.setattr(sys, "argv", words)
        with pytest.raises(SystemExit) as stopped:
            runpy.run_module(words[0], run_name="__main__")
        return stopped.value.code

    monkeypatch.setattr(
        runtime, "run", lambda parser, _, argv: sys.exit(not parser.parse_args(argv))
    )
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("keras_entail/**/CARD.md")]
    commands = [words for page in pages for words in commands_in(page.read_text())]
    own = [words for words in commands if words[0] != "trainers.kinds.prover.trust"]
    assert len(own) > 40
    assert [words for words in own if status(words)] == []
    assert status(["trainers.nli", "--trian", "a.csv"]) == 2


@pytest.mark.parametrize("name", MODULES)
def test_the_docstrings_examples(name):
    results = doctest.testmod(importlib.import_module(name))
    assert results.attempted > results.failed == 0
