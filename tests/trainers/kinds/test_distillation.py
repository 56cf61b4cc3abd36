import json
import types

import numpy as np
import pytest
import tensorflow as tf
from export_checks import numbers

import keras_entail
import trainers
from keras_entail import InputError, Pair, Predictor
from keras_entail.assembly import encoding
from keras_entail.evaluation.calibration import best_temperature, calibration
from keras_entail.layers import Preprocessor
from trainers.kinds import distillation, teacher


def test_the_loss():
    own, taught = np.array([0.5, 0.3, 0.2]), np.array([0.1, 0.1, 0.8])
    p, q = (np.sqrt(x) / np.sqrt(x).sum() for x in (taught, own))
    soft, hard = 4 * np.sum(p * np.log(p / q)), -np.log(0.3)
    targets = tf.constant([[1, *taught], [-1, *taught], [1, 0, 0, 0]], tf.float32)
    found = distillation.objective(0.75, 2).loss(targets, tf.constant([own] * 3, tf.float32))
    np.testing.assert_allclose(found, [0.75 * soft + 0.25 * hard, soft, hard], rtol=1e-5)


@pytest.mark.slow
def test_a_student_learns_from_unlabelled_pairs(tmp_path):
    rows = [("a pet", f"a {word}", word) for word in ("dog", "cat", "bird")]
    options = {"model": "bag", "vectors": None, "learning_rate": 0.02, "epochs": 2, "batch_size": 8}
    run = trainers.train(rows * 40, rows, **options, out=tmp_path / "teacher")
    dev = [("the pet", hypothesis, label) for _, hypothesis, label in rows]
    more = [row[:2] for row in [*rows * 40, dev[0]]]
    options |= {"teacher": run, "unlabelled": more, "labels": run.model.labels[::-1]}
    student = trainers.train(rows[:1], dev, **options, out=tmp_path / "student")
    assert student.metrics["train"] == {"rows": 121, "model_labelled": 120}
    assert student.metrics["dev"]["accuracy"] == 1


@pytest.mark.xdist_group("bag")
def test_the_teacher_s_pass_is_resumed(trained, small_corpus, monkeypatch):
    run, pairs, asked = trained("bag"), small_corpus.dev, []
    expected = numbers(run.model.predict(*run.model.preprocessor.texts(pairs)))
    predict = Predictor.predict

    def stopped_once(self, premises, hypotheses):
        asked.append(len(premises))
        if len(asked) == 2:
            raise KeyboardInterrupt
        return predict(self, premises, hypotheses)

    monkeypatch.setattr(Predictor, "predict", stopped_once)
    monkeypatch.setattr(teacher, "_ROWS_IN_A_FILE", 50)
    labels = run.model.labels
    with pytest.raises(KeyboardInterrupt):
        teacher.Teacher(run, labels).probabilities(pairs, labels)
    for _ in range(2):
        found = teacher.Teacher(run, labels).probabilities(pairs[::-1], labels[::-1])
        np.testing.assert_allclose(found[::-1, ::-1], expected, atol=1e-5)
    assert asked == [50, 40, 40]
    two_way = teacher.Teacher(run, ["no", "yes"]).probabilities(pairs, ["no", "yes"])
    np.testing.assert_allclose(two_way.T, [1 - expected[:, 0], expected[:, 0]], atol=1e-5)
    with pytest.raises(InputError, match=r"has the classes entailment, neutral.*--label-map"):
        teacher.Teacher(run, ["spam", "ham"])


def test_a_checkpoint_teaches_and_each_precision_has_its_own_answers(
    backbones, small_corpus, monkeypatch
):
    asked, labels, pairs = [], ["e", "n", "c"], small_corpus.dev[:3]

    def load(run, precision="float32"):
        asked.append(precision)
        names = json.loads((run / "config.json").read_text())["labels"]
        shares = {name: float(name == ("neutral" if asked[1:] else "entailment")) for name in names}
        answer = keras_entail.Prediction("", shares, True)
        return types.SimpleNamespace(predict=lambda premises, _: [answer] * len(premises))

    monkeypatch.setattr(teacher, "load", load)
    for precision, row in [("float32", [1, 0, 0]), ("int8", [0, 1, 0])] * 2:
        own = teacher.Teacher(backbones / "bert", labels, precision)
        assert own.probabilities(pairs, labels).tolist() == [row] * 3
        assert own.record().get("precision", "float32") == precision
    assert asked == ["float32", "int8"]


@pytest.mark.parametrize(("labelled", "asked"), [(True, ["a", "b"]), (False, ["b"])])
def test_a_teacher_without_a_share_is_asked_only_about_unlabelled_rows(labelled, asked):
    def probabilities(pairs, labels):
        assert [pair.premise for pair in pairs] == asked
        return np.full((len(pairs), 2), 0.5)

    parts = [[Pair("a", "h", "no"), Pair("b", "h", None)], [Pair("c", "h", "yes")]]
    train, dev = encoding.encode(Preprocessor(), parts, ["yes", "no"], probabilities, labelled)
    assert train.targets.numpy().tolist() == [[1, *[labelled / 2] * 2], [-1, 0.5, 0.5]]
    assert dev.targets.numpy().tolist() == [[0, 0, 0]]


def test_calibration():
    scores = calibration(np.array([0.9, 0.9, 0.5, 0.5, 1.0]), np.array([1, 0, 1, 1, 1], bool))
    assert scores["error"] == pytest.approx((2 * 0.4 + 2 * 0.5) / 5)
    too_sure = np.tile(np.array([0.75, 0.25]) ** 2, (4, 1))
    assert best_temperature(too_sure, np.array([0, 0, 0, 1])) == pytest.approx(2, abs=1e-3)


def test_a_calibrated_run_with_rounded_vectors(small_corpus, write, tmp_path):
    rng = np.random.default_rng(0)
    words = sorted({word for p in small_corpus.train[0] for word in p.premise.lower().split()})
    vectors = write(
        "v.txt", "\n".join(f"{w} {' '.join(map(str, rng.normal(size=300)))}" for w in words)
    )
    plain, run = (
        trainers.train(
            *[small_corpus.dev] * 2,
            model="bag",
            vectors=vectors,
            epochs=epochs,
            settings={"units": 16, "batch_size": 16, **more},
            out=tmp_path / str(len(more)),
        )
        for epochs, more in ((0, {}), (6, {"calibrate": True, "vector_step": 0.25}))
    )
    assert (run.path / "model.keras").stat().st_size < (
        plain.path / "model.keras"
    ).stat().st_size / 3
    model = keras_entail.load(run)
    found = numbers(model.predict(*model.preprocessor.texts(small_corpus.dev)))
    gold = np.array([model.labels.index(pair.label) for pair in small_corpus.dev])
    assert run.metrics["temperature"] != pytest.approx(1, abs=0.02)
    assert 0.26 < run.metrics["temperature"] < 7.9  # at a bound, it would not be the best
    assert best_temperature(found, gold) == pytest.approx(1, abs=0.01)
