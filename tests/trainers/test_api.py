import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import keras_entail
import trainers
from keras_entail import InputError
from trainers import nli, snli
from trainers.engine import checkpoint


def table(pairs, header="premise,hypothesis,label", labels=None):
    rows = (f"{p.premise},{p.hypothesis},{labels[p.label] if labels else p.label}" for p in pairs)
    return "\n".join([header, *rows]) + "\n"


@pytest.mark.xdist_group("bag")
def test_the_run_folder(trained, small_corpus):
    run = trained("bag")
    names = {"model.keras", "config.json", "metrics.json", "report.html", "logs"}
    assert {entry.name for entry in run.path.iterdir()} == names
    assert list(run.path.glob("logs/validation/events.*"))
    config = json.loads((run.path / "config.json").read_text())
    assert (config["format_version"], config["seed"], config["settings"]["units"]) == (3, 0, 16)
    assert config["data"]["train"]["rows"] == 600
    assert str(run.path.parent) not in json.dumps([config, run.metrics])
    scores = keras_entail.evaluate(run.model, small_corpus.test)
    assert run.metrics["test"] == {**scores, "overlap": {"train": 0, "dev": 0}}
    assert "demo (generated)" in (run.path / "report.html").read_text()
    with pytest.raises(InputError, match="finished run"):
        trainers.train(small_corpus, out=run.path)


@pytest.mark.slow
def test_a_killed_run_resumes_and_ends_as_if_never_stopped(write, small_corpus, tmp_path, capsys):
    path = write("train.csv", table(small_corpus.train[0] * 2))
    flags = ["--train", str(path), "--vectors", "none", "--model", "bag", "--epochs", "8"]
    flags += ["--batch-size", "16", "--set", "units=16", "patience=8", "--out"]
    process = [sys.executable, "-m", "trainers.nli", *flags, tmp_path / "killed"]
    with subprocess.Popen(process, stderr=subprocess.PIPE, text=True) as trainer:
        assert any(line.startswith("Epoch 2/8") for line in trainer.stderr)
        trainer.kill()
    with pytest.raises(InputError, match="has not finished"):
        keras_entail.load(tmp_path / "killed")

    assert nli.COMMAND.main([*flags, str(tmp_path / "killed")]) == 0
    err = capsys.readouterr().err
    assert "Resuming after epoch" in err
    assert "Epoch 2/8" not in err
    assert nli.COMMAND.main([*flags, str(tmp_path / "whole")]) == 0
    killed, whole = (
        keras_entail.load(tmp_path / n).network.get_weights() for n in ("killed", "whole")
    )
    for first, second in zip(killed, whole, strict=True):
        np.testing.assert_array_equal(first, second)


def test_stops_early_and_keeps_the_best_epoch(small_corpus, tmp_path):
    # With the dev labels shifted, learning the task lowers the dev score.
    shift = {"entailment": "neutral", "neutral": "contradiction", "contradiction": "entailment"}
    train = small_corpus.train[0]
    dev = [(p.premise, p.hypothesis, shift[p.label]) for p in train]
    settings = {"units": 32, "patience": 2, "batch_size": 16, "learning_rate": 0.01}
    run = trainers.train(
        train, dev, out=tmp_path, model="bag", vectors=None, epochs=30, settings=settings
    )
    scores = [logs["val_accuracy"] for logs in run.metrics["history"]]
    assert len(scores) == run.metrics["best_epoch"] + 2 < 30
    assert run.metrics["dev"]["accuracy"] == pytest.approx(max(scores))
    assert max(scores) > scores[-1]


def test_own_columns_labels_and_vectors(write, small_corpus, tmp_path, capsys):
    numbers = {"entailment": 1, "neutral": 0, "contradiction": 0}
    path = write("mine.csv", table(small_corpus.train[0][:100], "a,b,y", numbers) + ",empty,0\n")
    vectors = write("v.txt", "a 1 0\nunseen 0.5 2\n")
    flags = ["--train", path, "--columns", "a,b,y", "--labels", "<no>", "yes", "--vectors", vectors]
    flags += ["--model", "bag", "--epochs", "1", "--out", tmp_path / "run"]
    assert nli.COMMAND.main(list(map(str, flags))) == 0
    out, err = capsys.readouterr()
    assert "Run folder" in out
    assert all(text in err for text in ("set aside", "mine.csv:102", "cover"))
    report = (tmp_path / "run/report.html").read_text()
    assert "&lt;no&gt;" in report
    assert "<no>" not in report
    model = keras_entail.load(tmp_path / "run")
    assert model.labels == ("<no>", "yes")
    ids = model.preprocessor((["Unseen"], ["a"]))["premise_ids"]
    assert model.network.get_layer("words")(ids).numpy().tolist() == [[[0.5, 2]]]


@pytest.mark.xdist_group("bag")
def test_an_interrupted_overwrite_keeps_the_old_run(trained, small_corpus, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    out = shutil.copytree(trained("bag").path, tmp_path / "run")
    before = (out / "model.keras").read_bytes()
    monkeypatch.setattr(checkpoint.Checkpoint, "resume", interrupt)
    with pytest.raises(KeyboardInterrupt):
        trainers.train(small_corpus, out=out, model="bag", overwrite=True)
    assert (out / "model.keras").read_bytes() == before
    assert (out / "config.json").exists()


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["state.npz", "report.html", "logs"])
def test_a_full_disk_loses_no_epoch(victim, write, tmp_path, monkeypatch, capsys):
    def fill(self, epoch, logs):
        if victim == "logs":
            raise tf.errors.ResourceExhaustedError(None, None, "events; No space left on device")
        patch.setattr("keras_entail.atomic.flush", flush)

    def flush(path):
        if path.name.endswith(victim):
            Path("/dev/full").write_text("a")

    out = tmp_path / "run"
    flags = f"--train {write('good.csv', GOOD)} --vectors none --model bag --epochs 2 --out {out}"
    with monkeypatch.context() as patch:
        patch.setattr("trainers.engine.progress.Progress.on_epoch_end", fill)
        assert nli.COMMAND.main(flags.split()) == 2
    assert f"No space left on device: '{out}" in capsys.readouterr().err
    with pytest.raises(InputError, match="has not finished"):
        keras_entail.load(out)
    assert nli.COMMAND.main(flags.split()) == 0
    assert "Resuming after epoch" in capsys.readouterr().err


GOOD = "premise,hypothesis,label\na,b,entailment\nc,d,neutral\ne,f,neutral\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--train missing.csv", "missing.csv: cannot be read"),
        ("--data missing", "missing: no such folder"),
        ("--train good.csv --columns x,y,z", "good.csv:1: no column for the premise"),
        ("--train good.csv --test short.csv", "short.csv:5: the row has 1 cell"),
        ("--train good.csv --test odd.csv", "odd.csv:5: unknown label 'perhaps'"),
        ("--train good.csv --model bert", "unknown model 'bert'; choose from bag"),
        ("--train good.csv --vectors uneven.txt", "uneven.txt:2: the vector of 'z' has 1"),
        ("--train good.csv --vectors missing.txt", "missing.txt: no such file"),
        ("--train good.csv --set depth=3", "attention has no setting 'depth'"),
        ("--train good.csv --set dropout=1", "dropout must be a number of at least 0 and below 1"),
        ("--train good.csv --batch-size 0", "batch_size must be a whole number of at least 1"),
        ("--train good.csv --train-weights 1 2", "one positive number for each of the 1"),
        ("--train good.csv --seed -1", "the seed must be"),
        ("--train good.csv --out good.csv", "good.csv: is a file"),
    ],
)
def test_bad_input_is_refused_before_training(write, tmp_path, monkeypatch, capsys, flags, message):
    write("good.csv", GOOD)
    write("short.csv", GOOD + "g\n")
    write("odd.csv", GOOD + "g,h,perhaps\n")
    write("uneven.txt", "a 1 2\nz 1\n")
    monkeypatch.chdir(tmp_path)
    assert snli.COMMAND.main(["--vectors", "none", *flags.split()]) == 2
    out, err = capsys.readouterr()
    assert message in err.splitlines()[-1]
    assert not out
    assert not (tmp_path / "runs").exists()
