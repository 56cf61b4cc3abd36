import json

import pytest

import keras_entail
import trainers
from trainers.parser import COMMAND


@pytest.mark.slow
def test_a_parser_learns_a_grammar_and_a_tree_model_carries_it(write, small_corpus, tmp_path):
    def mirrored(sentence):
        first, *rest = sentence.replace(".", " .").split()
        return "( " * len(rest) + " ) ".join([f"{first} {rest[0]}", *rest[1:], ""]).strip()

    # Left-branching trees, which the built-in parser would never give; and no labels.
    lines = [f"{p.premise},{p.hypothesis},{mirrored(p.premise)}" for p in small_corpus.train[0]]
    path = write("trees.csv", "\n".join(["premise,hypothesis,premise_parse", *lines]))
    flags = [
        "--train",
        path,
        "--vectors",
        "none",
        "--epochs",
        "4",
        "--set",
        "units=8",
        "learning_rate=0.03",
    ]
    assert COMMAND.main([*map(str, flags), "--out", str(tmp_path / "parser")]) == 0
    assert json.loads((tmp_path / "parser/metrics.json").read_text())["dev"]["bracket_f1"] > 0.95
    with pytest.raises(keras_entail.InputError, match="holds a parser"):
        keras_entail.load(tmp_path / "parser")

    run = trainers.train(
        small_corpus, model="sum", parser=tmp_path / "parser", epochs=0, out=tmp_path / "run"
    )
    assert keras_entail.load_parser(run)(["A dog is there."]) == [
        "( ( ( ( a dog ) is ) there ) . )"
    ]


def test_a_corpus_without_parses(write, tmp_path, capsys):
    path = write("pairs.csv", "premise,hypothesis\na b,c d\n")
    assert (
        COMMAND.main(["--train", str(path), "--vectors", "none", "--out", str(tmp_path / "run")])
        == 2
    )
    assert "binary parse" in capsys.readouterr().err
