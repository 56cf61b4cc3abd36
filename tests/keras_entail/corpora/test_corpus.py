import zipfile

import pytest

from keras_entail import InputError, Pair
from keras_entail.corpora.corpus import find_splits
from keras_entail.data.labels import infer_labels, with_gold_labels


def names(place):
    return [[file.name for file in files] for files in find_splits(place).values()]


def test_the_official_archive_is_read_in_one_format(tmp_path):
    with zipfile.ZipFile(tmp_path / "snli_1.0.zip", "w") as archive:
        archive.writestr("snli_1.0/README.txt", "")
        for split in ("train", "dev", "test"):
            for name in (
                "snli_1.0/snli_1.0_{}.txt",
                "snli_1.0/snli_1.0_{}.jsonl",
                "__MACOSX/._s_{}.jsonl",
            ):
                archive.writestr(name.format(split), "")
    expected = [["snli_1.0_train.jsonl"], ["snli_1.0_dev.jsonl"], ["snli_1.0_test.jsonl"]]
    assert names(tmp_path / "snli_1.0.zip") == names(tmp_path) == expected


def test_multinli_is_tested_on_its_mismatched_rows(write, tmp_path):
    files = ["m_train.jsonl", "m_dev_matched.jsonl", "m_dev_mismatched.jsonl"]
    for name in files:
        write(f"multinli_1.0/{name}", "")
    assert names(tmp_path) == [[name] for name in files]


def test_only_whole_words_name_a_split(write, tmp_path):
    for name in ("Train.csv.gz", "latest.csv", "devices.csv", "myValidation.tsv"):
        write(name, "")
    assert names(tmp_path) == [["Train.csv.gz"], ["myValidation.tsv"], []]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["dev.csv"], "no file has 'train'"),
        (["train.csv", "test_a.csv", "test_b.csv"], "test_a.csv and test_b.csv could each be"),
        (["train_test.csv"], "fits two splits"),
    ],
)
def test_doubtful_folders_are_refused(write, tmp_path, files, message):
    for name in files:
        write(name, "")
    with pytest.raises(InputError, match=message):
        find_splits(tmp_path)


def labelled(*labels):
    return [Pair("a", "b", label, source="f", line=n) for n, label in enumerate(labels, 1)]


def test_class_order():
    assert infer_labels(labelled("CONTRADICTION", "Entailment")) == ("entailment", "contradiction")
    assert infer_labels(labelled("Yes", "No", "yes", None)) == ("No", "Yes")


def test_a_misspelt_label_does_not_become_a_class():
    with pytest.raises(InputError, match="f:4: unknown label 'netural'"):
        infer_labels(labelled("entailment", "neutral", "contradiction", "netural"))


def test_numbers_are_named_and_never_guessed():
    with pytest.raises(InputError, match=r"f:1: .* --labels"):
        infer_labels(labelled("0", "1"))
    named = with_gold_labels(labelled("1", None, "0", "NO"), ["yes", "no"], ["no", "yes"])
    assert [pair.label for pair in named] == ["yes", "no", "no"]
    with pytest.raises(InputError, match="f:1: unknown label '2'"):
        with_gold_labels(labelled("2"), ["yes", "no"], ["no", "yes"])
