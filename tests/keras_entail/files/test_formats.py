import gzip
import io
import json
import zipfile

import pytest
from file_forms import as_parquet, forms, workbook
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from keras_entail import InputError, Pair
from keras_entail.data import read_pairs
from keras_entail.data.captions import read_captions, read_images
from keras_entail.data.columns import PROBABILITY_ROW
from keras_entail.data.phrase_pairs import read_phrase_pairs
from keras_entail.files import TextFile, json_array, limits
from keras_entail.text.vectors import read_vectors

ROWS = [['A caf\u00e9, "shut";\nlate', "NA", "yes"], ["# one", "123", "no"], ["null", "a\tb", "no"]]
PHRASES = [["dog", 0.5, "dog run", 0.25, 0.25, 1.0], ["cat", 0.125, "dog", 0.5, 0.0, 0.0]]


def phrases(file):
    found = read_phrase_pairs(file)
    return found.phrases, found.gold.tolist()


def vectors(file):
    return {word: v.tolist() for word, v in read_vectors(TextFile.at(file), (), 9).by_word.items()}


READERS = {
    "pairs": (
        lambda file: list(read_pairs(file)),
        forms([" Text_A", "TEXT B", "Label"], *ROWS),
        [Pair(*row) for row in ROWS],
    ),
    "captions": (
        lambda file: list(read_captions(file)),
        forms(["caption", "image"], ["A caf\u00e9, shut.", 7], ["NA", 8]),
        [("7", "A caf\u00e9, shut."), ("8", "NA")],
    ),
    "probabilities": (
        phrases,
        forms(list(PROBABILITY_ROW), *PHRASES),
        (["dog", "dog run", "cat"], [[0.5, 0.25, 0.25, 1], [0.125, 0.5, 0, 0]]),
    ),
    "vectors": (
        vectors,
        forms(["word", "0", "1"], ["caf\u00e9", 1.0, 2.0], [",", -0.5, 0.0], ["NA", 3.0, 0.25]),
        {"caf\u00e9": [1, 2], ",": [-0.5, 0], "na": [3, 0.25]},
    ),
}


@pytest.mark.parametrize("form", READERS["pairs"][1])
@pytest.mark.parametrize("reader", READERS)
def test_every_reader_takes_every_form_also_from_a_pipe(reader, form, write, monkeypatch):
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    read, contents, expected = READERS[reader]
    assert read(write("file", contents[form])) == expected
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(Pipe(contents[form]))))
    assert read("-") == expected


def test_other_spellings_of_numbers(write):
    assert vectors(write("v", "word;x;y\ndog;0,5;-1,25\ncat;1;2")) == {
        "dog": [0.5, -1.25],
        "cat": [1, 2],
    }
    assert vectors(write("v", as_parquet([{"word": "dog", "vector": [0.5, 1]}]))) == {
        "dog": [0.5, 1]
    }
    assert vectors(write("v", ", 0.5 1\n1,000 2 3\n")) == {",": [0.5, 1], "1,000": [2, 3]}
    assert vectors(write("v", "id,x,Word,note,y\n7,0.5,3,old,1\n,,,,")) == {"3": [0.5, 1]}
    assert vectors(write("v", ",0,1\ndog,0.5,1")) == {"dog": [0.5, 1]}
    assert phrases(write("p", "A title\ndog;0,5;dog run;0,25;0,25;1"))[1] == [[0.5, 0.25, 0.25, 1]]


def test_a_workbook_s_typed_cells_rows_and_sheets(write):
    header = ["premise", "hypothesis", "label"]
    path = write(
        "b.xlsx", workbook(one=[header, [], [123, 1.5, True, "a note"], ["a", "b"]], two=[header])
    )
    with pytest.raises(InputError, match=r"the sheets 'one', 'two'; name one .*FILE\.xlsx#SHEET"):
        list(read_pairs(path))
    pairs = list(read_pairs(f"{path}#One"))
    assert pairs == [Pair("123", "1.5", "true"), Pair("a", "b")]
    assert pairs[1].place.endswith("b.xlsx#One:4")


def test_a_json_array_is_streamed_with_its_lines(write, monkeypatch):
    monkeypatch.setattr(json_array, "_BLOCK_CHARACTERS", 7)
    text = json.dumps([{"premise": "a" * n, "hypothesis": 10**n} for n in range(1, 40)], indent=1)
    pairs = list(read_pairs(write("a", text), labelled=False))
    assert pairs == [Pair("a" * n, str(10**n)) for n in range(1, 40)]
    assert [pair.line for pair in pairs] == list(range(2, 158, 4))
    assert len(list(TextFile(write("a", text.replace("\n", ""))).lines(longest=200))) == 39


ROW = '{"premise": "a", "hypothesis": "b", "label": "c"}'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(*case, id=case[1])
        for case in [
            (f"[{ROW},\n{ROW}", "bad:2: the JSON array lacks a comma or its closing"),
            (f"[{ROW},\n\n{ROW[:-9]}", "bad:3: the item is not JSON"),
            (f"[{ROW}] x", "text follows"),
            (f"[{ROW}, 5]", "expected an object or a list"),
            ('[{"a": ' + "[" * 10**5, "bad:1: the JSON is nested too deeply"),
            ('{"a": ' + "[" * 10**5, "bad:1: .*nested too deeply"),
            (
                "premise,hypothesis,label,premise_parse\na,b,c," + "(S " * 2000,
                "bad:2: .*nested over",
            ),
            ("a" * (2**24 + 1), "bad:1: the line has over 16,777,216"),
            (ROW + "\n" * (2**20 + 9), "bad:2: over 1,048,576 lines are empty"),
            (b"\xd0\xcf\x11\xe0 old Excel", "save it as .xlsx or CSV"),
            (as_parquet([{"a": 1}])[:-9], "cannot be read: as Parquet"),
            (workbook(a=[])[:-99], "damaged zip"),
        ]
    ],
)
def test_refusals(content, message, write):
    with pytest.raises(InputError, match=message):
        list(read_pairs(write("bad", content)))


def test_a_bomb_is_refused_before_its_first_row(write, monkeypatch):
    monkeypatch.setattr(limits, "_SMALL_BYTES", 2**22)
    text, archive = b"premise,hypothesis,label\n" + b"a,b,c\n" * 2**21, io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("pairs", text)
    book = io.BytesIO(workbook(a=[]))
    with zipfile.ZipFile(book, "a", zipfile.ZIP_DEFLATED) as file:
        file.writestr("xl/more.xml", text)
    for content in (gzip.compress(text), archive.getvalue(), book.getvalue()):
        with pytest.raises(
            InputError, match=r"bomb.*: it unpacks to over 4 MiB and over 100 times"
        ):
            next(read_pairs(write("bomb", content)))


edits = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.integers(0, 9),
        st.binary(max_size=3) | st.text('",;\t\n\r[]{}():\\ 1a', max_size=4).map(str.encode),
    ),
    min_size=1,
    max_size=4,
)


@pytest.mark.parametrize("reader", READERS)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(form=st.sampled_from(list(READERS["pairs"][1])), edits=edits)
def test_a_damaged_file_is_read_or_refused_with_its_name(reader, write, form, edits):
    read, contents, _ = READERS[reader]
    content = contents[form]
    for share, dropped, added in edits:
        at = int(share * len(content))
        content = content[:at] + added + content[at + (dropped or len(added)) :]
    try:
        read(write("damaged", content))
    except InputError as error:
        assert "damaged" in str(error)


def test_parquet_whose_statistics_do_not_fit_its_schema(write):
    content = as_parquet([{"word": "dog", "x": 0.5}])
    text, boolean = (b"\x15" + kind + b"%\x02\x18\x04word" for kind in (b"\x0c", b"\x00"))
    assert text in content
    with pytest.raises(InputError, match=r"damaged:2: .*Parquet"):
        vectors(write("damaged", content.replace(text, boolean)))


FOUR = "premise\thypothesis\tlabel\tnote\n"
SNLI = "gold_label\tsentence1_binary_parse\tsentence1\tsentence2\n"


@pytest.mark.parametrize(
    ("content", "columns", "premises"),
    [
        (
            f"{FOUR}\u00ab\u00a0caf\u00e9\u00a0\u00bb \u00e0\tb\tc".encode("cp1252"),
            None,
            ["\u00ab caf\u00e9 \u00bb \u00e0"],
        ),
        (SNLI + 'a\t\t"Say ""stop""."\tb\na\t\t"Stop"\tb', None, ['Say "stop".', '"Stop"']),
        (
            FOUR + '"Go, he said\tb\tc\n"Go," I said\tb\tc\nend"\tb\tc',
            None,
            ['"Go, he said', '"Go," I said', 'end"'],
        ),
        ('premise,hypothesis,"notes\n(free)",label\na,b,,c', None, ["a"]),
        ('A 12" record\npremise,hypothesis,label\n"a",b,c', None, ["a"]),
        ("#,my pairs,2024\npremise,hypothesis,label\na,b,c", None, ["a"]),
        ("a, b, c, d;e;f\ng;h;i", ["1", "2", "3"], ["a, b, c, d", "g"]),
    ],
)
def test_tables_that_could_be_misread(content, columns, premises, write):
    assert [pair.premise for pair in read_pairs(write("t", content), columns=columns)] == premises


def test_vectors_captions_and_images_that_could_be_misread(write):
    assert vectors(write("v", "Unnamed: 0,word,freq,0\n0,the,99,0.5")) == {"the": [0.5]}
    with pytest.raises(InputError, match=r"v:3: .* has 2 numbers"):
        vectors(write("v", "word,x\na,1\nb,2,3"))
    for title in ("Flickr captions", "Flickr captions, 2024"):
        assert list(read_captions(write("c", f"{title}\na.jpg#0\tA dog\n"))) == [("a.jpg", "A dog")]
    with pytest.raises(InputError, match="a header with the columns image and caption"):
        list(read_captions(write("c", "a.jpg\t0\tA dog")))
    assert read_images(write("i", "Held out\nsplit,Image\ndev,a.jpg#1")) == {"a.jpg"}
