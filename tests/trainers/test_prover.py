import numpy as np
import pytest

from keras_entail.english.wordnet import WordNet
from keras_entail.prover.parts import read_prover
from keras_entail.runs import folder
from trainers.kinds.prover.sentences import Grammar
from trainers.prover import COMMAND

WORDS = "dog dogs cat cats man men chased slept red happy quickly chase sleep"


@pytest.mark.slow
def test_the_command_trains_a_parser_and_rebuilds_the_shipped_lexicon(english, write, tmp_path):
    if not (english[1] / "data.verb").exists():
        pytest.skip("this copy of WordNet has only the nouns")
    rows = [
        "".join(
            f"{n}\t{w.form}\t_\t_\t{w.tag.name}\t_\t{w.head}\t{w.role.name.lower()}\t_\t_\n"
            for n, w in enumerate(words, 1)
        )
        for words in Grammar(WordNet.read(english[1]), WORDS.split(), 1).sentences(200, longest=10)
    ]
    trees, out = write("trees.conllu", "\n".join(rows)), tmp_path / "run"
    flags = f"--train {trees} --dev {trees} --wordnet {english[1]} --vectors none --out {out}"
    assert COMMAND.main(f"{flags} --epochs 2 --set units=16 generated=200".split()) == 0
    first, last = folder.read_json(out / folder.METRICS)["history"]
    assert last["loss"] < first["loss"]
    for built, shipped in zip(
        *(read_prover(*run).tables.tables() for run in ([out], [])), strict=True
    ):
        np.testing.assert_array_equal(built, shipped)
