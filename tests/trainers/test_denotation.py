"""From a graph to a probability model, and from that to a classifier with CPR."""

import dataclasses
import json

import keras
import numpy as np
import pytest
import tensorflow as tf
from export_checks import MAX_TOKENS, check_export, check_without_python

import keras_entail
import serving
import trainers
from keras_entail import InputError
from keras_entail.assembly import encoding
from keras_entail.cli.main import main as cli
from keras_entail.data.phrase_pairs import read_phrase_pairs
from keras_entail.denotation import write_graph
from keras_entail.layers import CPRFeature, Preprocessor
from keras_entail.models.settings import ProbabilitySettings
from serving.verifying.session import Session
from trainers import denotation, graph
from trainers.jobs.job import Job
from trainers.jobs.probability_data import ProbabilityData
from trainers.jobs.tasks import DENOTATION
from trainers.kinds.probability_plan import Plan

pytestmark = pytest.mark.xdist_group("denotation")

SMALL = "--batch-size 48 --learning-rate 0.01 --set units=24 dimensions=16 scored_pairs=600"
PREMISES = ["A poodle is sleeping in a park.", "Dogs", ""]
HYPOTHESES = ["An animal", "A zorb isn't in a gym. " * 9, "dog"]


@pytest.fixture(scope="module")
def place(tmp_path_factory, small_graph, small_corpus):
    place = tmp_path_factory.mktemp("denotation")
    write_graph(small_graph, place / "graph")
    assert graph.main(f"--graph {place}/graph --pairs {place} --rows 2000".split()) == 0
    for name, rows in {"train": small_corpus.train[0], "dev": small_corpus.dev}.items():
        (place / f"{name}.jsonl").write_text(
            "\n".join(json.dumps(dataclasses.asdict(p)) for p in rows)
        )
    return place


@pytest.fixture(scope="module")
def run(place):
    flags = f"--graph {place}/graph --train {place}/train.jsonl --dev {place}/dev.jsonl {SMALL}"
    flags += f" pair_batch_size=24 cross_fit=2 --epochs 4 --vectors none --out {place}/run"
    assert denotation.COMMAND.main(flags.split()) == 0
    return place / "run"


def conditionals(model, premises, hypotheses):
    return [answer.p_hypothesis_given_premise for answer in model.predict(premises, hypotheses)]


def test_the_sentence_model_learns_and_predicts(run):
    metrics = json.loads((run / "metrics.json").read_text())
    medians = {k: s["median"] for k, s in metrics["dev_sentences"]["by_label"].items()}
    assert medians["entailment"] > medians["contradiction"] + 0.15
    assert metrics["test"]["r"] > 0.5
    assert metrics["test_unseen_pairs"]["rows"] < metrics["test"]["rows"] == 600
    assert "By label: dev sentences" in (run / "report.html").read_text()

    model = keras_entail.load(run)
    answers = model.predict(PREMISES, HYPOTHESES)
    assert answers[2] == keras_entail.Probabilities(0, 0, 0, 0, False)
    alone = model.predict("poodle sleeping in park", "animal")
    assert vars(answers[0]) == pytest.approx(vars(alone), abs=1e-5)


def export_and_check(run, base, native):
    model = keras_entail.load(run)
    version = serving.export_model(model, base, max_tokens=MAX_TOKENS)
    with Session(version) as session:
        check_export(model, version, session)
        assert session.run({"text": PREMISES}, "embed")["valid"].tolist() == [True, True, False]
    check_without_python(model, version, native)


@pytest.mark.slow
def test_the_sentence_model_s_export(run, tmp_path, native):
    export_and_check(run, tmp_path, native)


@pytest.mark.slow
def test_boxes_from_pair_files_evaluate_and_export(place, tmp_path, capsys, native):
    flags = f"--train {place}/train.txt.gz --test {place}/test.txt.gz --model box {SMALL}"
    flags += f" pair_batch_size=32 --epochs 3 --vectors none --out {tmp_path}"
    assert denotation.COMMAND.main(flags.split()) == 0
    capsys.readouterr()
    assert cli(f"evaluate {tmp_path} --input {place}/test.txt.gz --json".split()) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores == json.loads((tmp_path / "metrics.json").read_text())["test"]
    assert cli(f"predict {tmp_path} --input {place}/test.txt.gz".split()) == 0
    rows = map(json.loads, capsys.readouterr().out.splitlines())
    predicted = [row["p_hypothesis_given_premise"] for row in rows]
    gold = read_phrase_pairs(place / "test.txt.gz").gold
    assert 0.5 < scores["r"] == pytest.approx(np.corrcoef(gold[:, 3], predicted)[0, 1], abs=1e-4)
    assert scores["groups"]["frequent"]["rows"] == np.sum(gold[:, :2].min(axis=1) * 300 > 9.5)
    export_and_check(tmp_path, tmp_path / "models", native)


@pytest.mark.slow
def test_an_interrupted_run_ends_as_if_never_stopped(place, tmp_path, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    flags = f"--graph {place}/graph {SMALL} steps=5 --epochs 2 --vectors none --out".split()
    with monkeypatch.context() as patch:
        patch.setattr("trainers.engine.progress.Progress.on_epoch_end", interrupt)
        assert denotation.COMMAND.main([*flags, str(tmp_path / "stopped")]) == 130
    for name in ("stopped", "whole"):
        assert denotation.COMMAND.main([*flags, str(tmp_path / name)]) == 0
    assert capsys.readouterr().err.count("Resuming after epoch 1") == 1
    stopped, whole = (
        json.loads((tmp_path / name / "metrics.json").read_text()) for name in ("stopped", "whole")
    )
    assert stopped["test"] == whole["test"]


def test_held_out_phrases_reach_neither_training_nor_dev(small_graph, write):
    held = read_phrase_pairs(write("held", "Animal\t0.5\tperson\t0.5\t0\t0\n"))
    words = sorted({word for phrase in small_graph.phrases for word in phrase.split()})
    preprocessor = Preprocessor(words)
    settings = ProbabilitySettings(steps=10, scored_pairs=3000)

    spec = Job(DENOTATION, settings={**vars(settings), "batch_size": 128}).spec()

    def lone_words(files):
        data = ProbabilityData("", small_graph, files, None)
        feed = Plan(data, preprocessor, settings.scored_pairs).feed(spec, seed=0)
        batches = [inputs for inputs, *_ in (*feed.train(range(1)), *feed.dev)]
        rows = [row[row > 0] for inputs in batches for row in inputs["short_ids"].numpy()]
        return {words[row[0] - 513] for row in rows if len(row) == 1}

    assert lone_words({}) - lone_words({"held_out": held}) >= {"animal", "person"}


def test_cpr_in_a_user_s_model(run, tmp_path):
    strings = [keras.Input((), dtype="string") for _ in range(2)]
    feature = CPRFeature.from_run(run, reverse=True, pmi=True)(*strings)
    model = keras.Model(strings, keras.layers.Dense(1)(feature))
    assert len(model.trainable_weights) == 2
    inputs = tuple(map(tf.constant, (PREMISES, HYPOTHESES)))
    model.compile("sgd", "mse")
    model.fit(inputs, tf.ones(3), verbose=0)
    model.save(tmp_path / "host.keras")
    loaded = keras.saving.load_model(tmp_path / "host.keras")
    loaded.trainable = False
    loaded.trainable = True
    assert len(loaded.trainable_weights) == 2
    found = loaded.layers[2](*inputs).numpy()
    source = keras_entail.load(run)
    forth, back = (
        conditionals(source, PREMISES, HYPOTHESES),
        conditionals(source, HYPOTHESES, PREMISES),
    )
    np.testing.assert_allclose(found[:, :2].T, [forth, back], atol=1e-5)
    prior = source.predict(PREMISES[0], HYPOTHESES[0]).p_hypothesis
    assert found[0, 2] == pytest.approx(np.log(forth[0] / prior), abs=1e-4)


def test_training_pairs_get_the_cross_fitted_feature_and_others_the_served_one(run, small_corpus):
    train, dev = small_corpus.train[0][:50], small_corpus.train[0][50:60]
    parts = [train + small_corpus.test[:10], dev]
    plain, out_of_fold = (
        np.concatenate(
            [
                p.features["cpr"]
                for p in encoding.encode(Preprocessor(cpr=cpr), parts, small_corpus.labels)
            ]
        )
        for cpr in (CPRFeature.from_run(run), CPRFeature.from_options({"cpr": run}))
    )
    assert (plain != out_of_fold).ravel().tolist() == [True] * 50 + [False] * 20
    assert np.corrcoef(plain[:50, 0], out_of_fold[:50, 0])[0, 1] > 0.3


@pytest.mark.slow
def test_lstm_in_two_stages_exports_both_models(run, small_corpus, tmp_path, native):
    settings = {"units": 8, "epochs": 1, "batch_size": 16, "second_epochs": 12}
    trained = trainers.train(
        small_corpus, model="lstm", cpr=run, settings=settings, out=tmp_path / "run"
    )
    first, second = trained.metrics["first_stage"]["history"], trained.metrics["history"]
    assert trained.metrics["dev"]["accuracy"] == pytest.approx(
        max(e["val_accuracy"] for e in second)
    )
    assert trained.metrics["dev"]["accuracy"] > first[0]["val_accuracy"] + 0.05
    export_and_check(trained, tmp_path / "models", native)


def test_cpr_joins_a_trained_model_without_changing_it(run, trained, small_corpus, tmp_path):
    origin = trained("bag")
    joined = trainers.train(small_corpus, init=origin, cpr=run, epochs=0, out=tmp_path / "run")
    before, after = (r.model.predict(PREMISES[0], HYPOTHESES[0]) for r in (origin, joined))
    assert after.probabilities == pytest.approx(before.probabilities, abs=1e-5)
    assert "cpr" in joined.model.network.input
    with pytest.raises(InputError, match="holds a classifier, where a probability model"):
        trainers.train(small_corpus, cpr=origin, out=tmp_path / "other")
    with pytest.raises(InputError, match="holds a probability model, where a classifier"):
        trainers.train(small_corpus, init=run, out=tmp_path / "other")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "give --graph DIR"),
        ("--graph nowhere", "nowhere: no such folder"),
        ("--graph demo --model lstm", "choose from order, box"),
        ("--graph demo --set cross_fit=2", "needs labelled sentences"),
        ("--graph demo --hold-out {0}/dev.jsonl", "has labels, where probabilities"),
        ("--graph demo --test {0}/dev.jsonl", "no training file has"),
    ],
)
def test_bad_input(place, flags, message, tmp_path, capsys):
    assert (
        denotation.COMMAND.main([*flags.format(place).split(), "--out", str(tmp_path / "run")]) == 2
    )
    assert message in capsys.readouterr().err
    assert not (tmp_path / "run").exists()
