import pytest

import keras_entail
from keras_entail.cli.main import main
from keras_entail.data import Pair, read_pairs
from keras_entail.evaluation.brackets import GoldTree, bracket_scores, gold_trees
from keras_entail.layers import Preprocessor
from keras_entail.parsers.loading import read_parser
from keras_entail.runs import folder
from keras_entail.trees.treebank import is_binary, leaves

pytestmark = pytest.mark.xdist_group("parser")


@pytest.fixture(scope="module")
def parse():
    return keras_entail.load_parser()


def test_the_built_in_parser_is_small_and_knows_english(parse):
    assert (
        sum(file.stat().st_size for file in (folder.PRESET_FOLDER / "parser").iterdir())
        <= 5_000_000
    )
    assert parse(["A man plays a guitar."]) == ["( ( a man ) ( ( plays ( a guitar ) ) . ) )"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("A dog (a poodle) runs", "a dog -LRB- a poodle -RRB- runs"),
        ("( a big dog )", "-LRB- a big dog -RRB-"),
        ("(a dog)", "-LRB- a dog -RRB-"),
        ("( a dog ) runs", "-LRB- a dog -RRB- runs"),
        ("Hello!", "hello !"),
        ("word " * 512, "word " * 511 + "word"),
    ],
    ids=range(6),
)
def test_text_is_not_taken_for_a_tree(parse, text, words):
    (tree,) = parse([text])
    assert is_binary(tree)
    assert " ".join(leaves(tree)) == words


def test_a_tree_is_kept_and_rows_do_not_mix(parse):
    rows = [
        "( A ( ( -LRB- Dog ) runs ) )",
        "",
        "A dog runs.",
        "a " * 513,
        "Two men talk. " * 8,
        "Dog",
    ]
    found = parse(rows)
    assert found == [parse([row])[0] for row in rows]
    assert [found[i] for i in (0, 1, 3, 5)] == ["( a ( ( -LRB- dog ) runs ) )", "", "", "dog"]


def test_a_row_s_own_parse_is_used_if_it_is_sound():
    pair = Pair("a b", "c d", None, "( a b )", "( c d")
    assert Preprocessor(trees=True).texts([pair]) == (["( a b )"], ["c d"])
    assert Preprocessor().texts([pair]) == (["a b"], ["c d"])


def test_the_command_gives_a_line_for_a_line(write, capsys):
    assert main(["parse", "--input", str(write("text", "Dogs run\n\nCats\n"))]) == 0
    assert capsys.readouterr().out == "( dogs run )\n\ncats\n"


def test_gold_trees_are_over_our_tokens():
    pair = Pair('Say "it/so"', "A colour", None, "( Say ( ( `` it/so ) '' ) )", "( A color )")
    assert gold_trees([pair, pair]) == [
        GoldTree(("say", '"', "it", "/", "so", '"'), (0, 2, 3, 4, 1)),
        GoldTree(("a", "color"), (0,)),
    ]


def test_bracket_f1_by_hand():
    def right_branching(tokens):
        return tokens.from_row_lengths([0, 0, 0, 0, 1, 1, 1], [7])

    scores = bracket_scores(right_branching, [GoldTree(tuple("abcd"), (1, 0, 2))])
    assert scores == {
        "sentences": 1,
        "bracket_f1": 0.5,
        "exact_match": 0,
        "right_branching_f1": 0.5,
    }


@pytest.mark.slow
def test_the_built_in_parser_gives_its_recorded_score(corpora):
    trees = gold_trees(read_pairs(corpora / "snli/snli_1.0_dev.jsonl.gz"))
    recorded = folder.read_json(folder.PRESET_FOLDER / "parser/metrics.json")["dev"]
    assert bracket_scores(read_parser(), trees) == pytest.approx(recorded, abs=1e-3)
