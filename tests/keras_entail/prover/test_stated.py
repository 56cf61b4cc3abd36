import pytest

from keras_entail import InputError
from keras_entail.prover.lexicon.stated import read_stated

pytestmark = pytest.mark.xdist_group("prover")

RELATIONS = """term, relation, term
# our products
Zorblax 3000, <, gizmo
gizmo, <, laptop
"Widget Pro",=,wp-9
gizmo, |, widget pro
dog, <, companion unit
sofa, #, couch
"""
FOLLOW = {
    ("Ann owns a Zorblax 3000.", "Ann owns a gizmo."): "<",
    ("Ann owns no gizmos.", "Ann owns no Zorblax 3000."): "<",
    ("Ann owns a Zorblax 3000.", "Ann owns a computer."): "<",  # on through WordNet
    ("Ann owns a poodle.", "Ann owns a companion unit."): "<",
    ("Ann owns a widget pro.", "Ann owns a WP-9."): "=",
    ("This is a Zorblax 3000.", "This is a WP-9."): "|",
    ("Ann owns a laptop.", "Ann owns a gizmo."): ">",
    ("Ann owns a sofa.", "Ann owns a couch."): "#",
    ("Ann owns a poodle.", "Ann owns a dog."): "<",
}


def test_stated_relations_chain(explain, explain_with, write):
    found = explain_with(write("terms.csv", RELATIONS))(FOLLOW)
    assert dict(zip(FOLLOW, (row["relation"] for row in found), strict=True)) == FOLLOW
    assert explain(FOLLOW)[0]["relation"] == "#"


@pytest.mark.parametrize(
    "content",
    ["a b\t|\tc\n", "a b;excludes;c;;\r\n", '\ufeff"a b","|","c"\n\n', "a b , Alternation , c"],
)
def test_each_way_to_write_a_row(write, content):
    assert [row[:3] for row in read_stated(write("terms.txt", content))] == [("a b", "|", "c")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a, <, b\nc, d\n", r"terms.csv:2: expected a term, a relation and a term"),
        ("a, likes, b\n", r"terms.csv:1: unknown relation 'likes'"),
        ("term, relation, term\n", "has no relations"),
        ("a1, <, b1\nb1, <, a1\n", r"terms.csv:2: disagrees with .*terms.csv:1"),
        ("a1, <, b1\nb1, <, c1\nc1, <, a1\n", "terms.csv:3: puts 'c1' below itself"),
        ("every, <, b1\n", "'every' is an operator"),
        ("u v w x y z, <, b1\n", "1 to 5 words"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(explain_with, write, content, message):
    with pytest.raises(InputError, match=message):
        explain_with(write("terms.csv", content))
