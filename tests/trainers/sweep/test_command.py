import csv
import gc
import json
import weakref

import pytest

import keras_entail
from keras_entail.assembly import encoding
from trainers import nli
from trainers.engine.progress import Progress
from trainers.kinds import classifier as classifier_training
from trainers.kinds.classifier import ClassifierTrainer
from trainers.sweep.__main__ import main


def board(out):
    return list(csv.DictReader((out / "leaderboard.csv").read_text().splitlines()))


def counted(monkeypatch, owner, name):
    function, results = getattr(owner, name), []

    def record(*arguments, **options):
        results.append(function(*arguments, **options))
        return results[-1]

    monkeypatch.setattr(owner, name, record)
    return results


@pytest.mark.slow
def test_a_sweep_that_is_stopped_resumed_and_extended(tiny, tmp_path, monkeypatch, capsys):
    out = tmp_path / "sweep"
    flags = [*tiny, "--out", str(out), "--search", "learning_rate=0.001..0.1", "--trials"]
    epochs = []

    def stop_in_the_second_trial(self, epoch, logs):
        epochs.append(epoch)
        if len(epochs) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(Progress, "on_epoch_end", stop_in_the_second_trial)
    assert main([*flags, "2"]) == 130
    assert not (out / "best").exists()
    for other, named in {
        ("--search", "dropout"): "space bag dropout was None",
        ("--dev", f"{tiny[2]}/test.jsonl"): "bag data dev rows was 60 and is 30",
    }.items():
        assert main([*flags, "2", *other]) == 2
        assert named in capsys.readouterr().err

    encoded = counted(monkeypatch, encoding, "encode")
    scored = counted(monkeypatch, classifier_training, "mark")
    assert main([*flags, "3"]) == 0
    assert epochs == [0, 1] * 3, "no epoch is trained twice, not even the winner's"
    assert len(encoded) == 1
    assert [len(marked.gold) for marked in scored] == [60, 30]
    rows, printed = board(out), capsys.readouterr().out
    scores = [float(row["dev accuracy %"]) for row in rows]
    assert scores == sorted(scores, reverse=True)
    assert [row["trial"] for row in rows if row["note"] == "the defaults"] == ["0000"]
    assert (out / "scores.png").read_bytes().startswith(b"\x89PNG")
    assert not list(out.rglob("*.npz"))

    assert main([*flags, "3"]) == 0
    assert capsys.readouterr().out == printed
    assert len(scored) == 2

    plain = [*tiny[1:], "--learning-rate", rows[0]["learning_rate"], "--out", str(tmp_path / "run")]
    assert nli.COMMAND.main(plain) == 0
    best, run = (
        json.loads((path / "metrics.json").read_text()) for path in (out / "best", tmp_path / "run")
    )
    assert best["history"] == run["history"]
    assert best["dev"]["accuracy"] == pytest.approx(scores[0] / 100, abs=1e-4)
    assert keras_entail.load(out / "best").predict("A dog runs.", "It moves.").valid


@pytest.mark.parametrize(("rates", "status"), [("0.01,1e30", 0), ("1e30", 2)])
def test_a_failed_trial_shows_its_cause(rates, status, tiny, tmp_path, capsys):
    flags = [*tiny, "--out", str(tmp_path), "--search", f"learning_rate={rates}"]
    assert main([*flags, "--batch-size", "16"]) == status
    printed = capsys.readouterr()
    assert "failed: the loss is not finite" in (printed.err if status else printed.out)
    assert "Traceback" not in printed.err
    assert (tmp_path / "best").exists() == (status == 0)


def test_other_people_s_folders_are_left_alone(tiny, write, capsys):
    notes = write("out/best/notes.txt", "mine")
    assert main([*tiny, "--out", str(notes.parents[1]), "--overwrite"]) == 2
    assert "is not a sweep" in capsys.readouterr().err
    assert notes.read_text() == "mine"


@pytest.mark.slow
def test_a_trial_s_network_is_freed(tiny, tmp_path, monkeypatch):
    """`tree-rnn` has a custom gradient, which TensorFlow would hold on to."""
    estimator, weights = ClassifierTrainer.estimator, []
    checked = []

    def watched(self, spec):
        gc.collect()
        assert not any(weight() is not None for weight in weights)
        checked.append(len(weights))
        made = estimator(self, spec)
        weights.extend(weakref.ref(weight.value) for weight in made.network.weights)
        return made

    monkeypatch.setattr(ClassifierTrainer, "estimator", watched)
    assert main([*tiny, "--model", "tree-rnn", "--trials", "1", "--out", str(tmp_path)]) == 0
    assert checked[-1] > 0, "the trial's weights were watched when the winner was built"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "score"),
    [
        ("denotation --graph demo --model order,box --set steps=3 scored_pairs=99", "dev KL"),
        ("logic relations --model sum --algorithm hyperband", "dev accuracy %"),
        ("parser --data demo --algorithm bayesian", "dev accuracy %"),
    ],
)
def test_the_other_tasks(flags, score, tmp_path):
    more = f"--epochs 1 --set units=8 --search dropout --trials 2 --out {tmp_path}"
    assert main(f"{flags} {more}".split()) == 0
    rows = board(tmp_path)
    scores = [float(row[score]) for row in rows]
    assert scores == sorted(scores, reverse=score != "dev KL")
    config = json.loads((tmp_path / "best/config.json").read_text())
    assert len(rows) == 2
    assert (config["model"], config["settings"]["dropout"]) == (
        rows[0]["model"],
        float(rows[0]["dropout"]),
    )
