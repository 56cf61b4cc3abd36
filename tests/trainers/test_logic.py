import json
import re

import pytest

import keras_entail
import serving
from keras_entail import logic
from keras_entail.corpora import logic_corpora
from keras_entail.data import Corpus, Pair
from keras_entail.data.reader import as_pairs
from keras_entail.prediction.answers import answers_in
from serving.verifying.session import Session
from trainers.kinds.trainer import Trainer
from trainers.logic import main


def rows(problems):
    return "".join(f"{label}\t{premise}\t{hypothesis}\n" for premise, hypothesis, label in problems)


@pytest.mark.slow
def test_propositions_from_files_with_any_variables_and_their_export(write, tmp_path, capsys):
    def formulas(size, count):
        return logic.generate_propositions(size, count, variables=["P", "p", "x.1"])

    train = write("train.tsv", rows(formulas(2, 300)))
    test = write("test.tsv", rows(formulas(3, 20) + formulas(12, 10) + formulas(14, 10)))
    flags = [
        "--train",
        train,
        "--test",
        test,
        "--epochs",
        "1",
        "--set",
        "worlds=8",
        "--out",
        tmp_path / "run",
    ]
    assert main(["propositions", *map(str, flags)]) == 0
    out = capsys.readouterr().out
    assert all(text in out for text in ("macro F1", "majority", "12-14"))
    assert (tmp_path / "run/accuracy_by_size.png").read_bytes().startswith(b"\x89PNG")
    assert "Accuracy by size" in (tmp_path / "run/report.html").read_text()
    model = keras_entail.load(tmp_path / "run")
    assert set(model.preprocessor.words) == {"P", "p", "x.1", "and", "or", "not"}
    assert model.labels == logic.RELATIONS
    answers = model.predict(["x.1", "P and p", "( P"], ["( not P )"] * 3)
    assert [answer.valid for answer in answers] == [True, False, False]
    with Session(serving.export_model(model, tmp_path / "models", max_tokens=8)) as session:
        for signature in ("serving_default", "accelerated"):
            inputs = {"premise": ["x.1", "P and p", "( P"], "hypothesis": ["( not P )"] * 3}
            served = answers_in(session.run(inputs, signature))
            assert [answer.label for answer in served] == [answer.label for answer in answers]
            assert served[0].probabilities == pytest.approx(answers[0].probabilities, abs=1e-4)


@pytest.mark.slow
def test_folds_are_learned_apart_and_go_on_after_a_kill(write, tmp_path, capsys, monkeypatch):
    for fold in (1, 2):
        train, test = logic.generate_relations(terms=24, entities=3, seed=fold)
        write(f"data/train_{fold}.tsv", rows(train))
        write(f"data/test_{fold}.tsv", rows(test))
    flags = [
        "relations",
        "--data",
        str(tmp_path / "data"),
        "--epochs",
        "25",
        "--batch-size",
        "16",
        "--out",
        str(tmp_path / "out"),
    ]
    train = Trainer.train

    def killed_in_the_second(trainer, spec, out, overwrite):
        if out.name == "fold_2":
            raise KeyboardInterrupt
        return train(trainer, spec, out, overwrite)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "train", killed_in_the_second)
        assert main(flags) == 130
    capsys.readouterr()
    assert main(flags) == 0
    assert re.findall(r"Training (fold_\d)", capsys.readouterr().err) == ["fold_2"]
    summary = json.loads((tmp_path / "out/folds.json").read_text())
    folds = [
        json.loads((tmp_path / f"out/fold_{n}/metrics.json").read_text())["test"] for n in (1, 2)
    ]
    assert summary["mean"]["accuracy"] == pytest.approx(sum(fold["accuracy"] for fold in folds) / 2)
    assert summary["mean"]["accuracy"] > 0.9 > summary["mean"]["majority_baseline"]
    assert main(flags) == 2


@pytest.mark.slow
def test_generated_folds_differ(tmp_path, capsys):
    assert (
        main(
            ["relations", "--folds", "2", "--epochs", "0", "--model", "sum", "--out", str(tmp_path)]
        )
        == 0
    )
    assert "relations (generated)" in capsys.readouterr().out
    first, second = (json.loads((tmp_path / f"fold_{n}/config.json").read_text()) for n in (1, 2))
    assert first["data"] != second["data"]


def test_dev_has_training_rows_and_long_generated_formulas():
    train = as_pairs(logic.generate_propositions(2, 200, variables="xyz"), "train")
    corpus = logic_corpora.logic_corpus("propositions", Corpus("", [train]))
    assert list(logic_corpora.by_size(corpus.dev)["operators"]) == ["2", "6", "9", "12"]
    assert set(train) & set(corpus.dev) == set(train) - set(corpus.train[0]) != set()
    assert all(isinstance(pair, Pair) and " a " not in pair.premise for pair in corpus.dev)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("=\ta\ta\n<\t( a b\ta\n", [], "rows:2: '( a b' is neither"),
        ("=\ta\ta\n?\ta\tb\n", [], "rows:2: unknown label '?'"),
        ("=\ta\ta\n", ["--folds", "2"], "generated data only"),
    ],
)
def test_bad_input(write, tmp_path, capsys, text, flags, message):
    assert (
        main(
            [
                "relations",
                "--train",
                str(write("rows", text)),
                "--out",
                str(tmp_path / "run"),
                *flags,
            ]
        )
        == 2
    )
    assert message in capsys.readouterr().err
