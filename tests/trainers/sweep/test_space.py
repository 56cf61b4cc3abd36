from pathlib import Path

import keras_tuner
import pytest

from keras_entail import InputError
from keras_entail.models.settings import Range
from trainers.jobs.job import Job
from trainers.jobs.tasks import NLI, SICK
from trainers.sweep.flags import COMMANDS
from trainers.sweep.folder import SweepFolder
from trainers.sweep.oracles import Budget, make_oracle
from trainers.sweep.space import Space, read_space, searched_models


def oracle_for(algorithm, space, folder, trials=None, minutes=None):
    (folder / "sweep.json").write_text('{"format_version": 1, "algorithm": "", "space": {}}')
    (folder / "trials").mkdir(exist_ok=True)
    objective = keras_tuner.Objective("val_accuracy", "max")
    oracle = make_oracle(
        algorithm,
        space,
        Budget(trials, minutes),
        folder=SweepFolder(folder),
        signature="",
        objective=objective,
        seed=1,
    )
    keras_tuner.Tuner(oracle, lambda hp: None, directory=folder)
    return oracle


def search(oracle, score):
    """Yields the values of each trial, and reports their `score`."""
    while (trial := oracle.create_trial("only")).status == "RUNNING":
        values = trial.hyperparameters.values
        oracle.update_trial(trial.trial_id, {"val_accuracy": score(values), "val_loss": 0})
        trial.status = "COMPLETED"
        oracle.end_trial(trial)
        yield values


@pytest.mark.parametrize("task", COMMANDS)
def test_every_model_starts_at_its_defaults_and_draws_valid_settings(task, tmp_path):
    job = Job(COMMANDS[task].task, [*COMMANDS[task].task.models])
    space = Space.of(job, {})
    count = len(job.models)
    specs = list(map(space.spec, search(oracle_for("random", space, tmp_path, count + 8), len)))
    assert specs[:count] == list(map(job.spec, job.models))
    assert len(set(specs)) == count + 8
    for domains in space.domains.values():
        assert {"learning_rate", "batch_size", "weight_decay", "dropout"} <= domains.keys()


def test_ranges_follow_the_task_and_what_is_set_stays():
    (domains,) = Space.of(Job(SICK, ["tree-lstm"], {"dropout": "0.3"}), {}).domains.values()
    assert domains["batch_size"] == [16, 32, 64]
    assert domains["learning_rate"] == Range(5e-4, 8e-3)
    assert "l2" in domains
    assert "dropout" not in domains


@pytest.mark.parametrize(
    "text",
    [
        'model = ["bag", "sum"]\nunits = [8, 4]\nsoap = "auto"\n[sum]\nunits = "2..6"',
        '{"model": "bag,sum", "sum.units": "2..6", "units": "8,4", "soap": [true, false]}',
    ],
)
def test_a_file_narrows_the_space(text, write):
    ranges = read_space(write("space", text))
    assert Space.of(Job(NLI, searched_models([], ranges)), ranges).domains == {
        "bag": {"units": [4, 8], "soap": [False, True]},
        "sum": {"units": Range(2, 6), "soap": [False, True]},
    }


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ({"l2": "auto"}, "cannot search l2: bag can take"),
        ({"lstm.units": "4"}, "cannot search lstm.units"),
        ({"dropout": "0..1"}, "dropout must be a number of at least 0 and below 1"),
        ({"units": "9..3"}, "a lower number, then a higher"),
        ({"units": []}, "no value"),
        ({"patience": "auto"}, "no usual range"),
        ({"epochs": "1,2"}, "both set and searched"),
        ({"model": "sum"}, "named twice"),
    ],
)
def test_a_bad_space(ranges, message):
    with pytest.raises(InputError, match=message):
        Space.of(Job(NLI, searched_models(["bag"], ranges), {"epochs": 1}), ranges)


def test_hyperband_gives_the_best_of_its_short_trials_all_epochs(tmp_path):
    space = Space.of(Job(NLI, ["bag"], {"epochs": 3}), {"dropout": "0..0.9"})
    oracle = oracle_for("hyperband", space, tmp_path)
    specs = list(map(space.spec, search(oracle, lambda values: values["dropout"])))
    short, full = ([s.settings.dropout for s in specs if s.training.epochs == n] for n in (1, 3))
    assert len(short) == 3
    assert max(short) in full
    assert min(short) not in full
    extended = oracle_for("hyperband", space, tmp_path, trials=len(specs) + 2)
    extended.reload()
    assert len(list(search(extended, len))) == 2
    with pytest.raises(InputError, match="only 2 points; use --algorithm random"):
        oracle_for("hyperband", Space.of(Job(NLI, ["bag"]), {"units": "1,2"}), tmp_path)


def test_a_trial_that_kills_the_sweep_is_given_up(tmp_path):
    handed = []
    for _ in range(4):
        oracle = oracle_for("random", Space.of(Job(NLI, ["bag"]), {}), tmp_path)
        oracle.reload()
        handed.append(oracle.create_trial("only").trial_id)
    assert handed == ["0000"] * 3 + ["0001"]
    assert "the sweep died" in oracle.trials["0000"].message


def test_a_full_disk_ends_the_search(tmp_path, monkeypatch):
    oracle = oracle_for("random", Space.of(Job(NLI, ["bag"]), {}), tmp_path)
    monkeypatch.setattr("keras_entail.atomic.flush", lambda _: Path("/dev/full").write_text("a"))
    with pytest.raises(OSError, match="No space left"):
        oracle.create_trial("only")


def test_bayesian_search_closes_in(tmp_path):
    space = Space.of(Job(NLI, ["bag"]), {"dropout": "0..0.9"})
    oracle = oracle_for("bayesian", space, tmp_path, trials=8)
    assert len(list(search(oracle, lambda values: -((values["dropout"] - 0.6) ** 2)))) == 8
    assert oracle.ranked()[0].hyperparameters["dropout"] == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize("algorithm", ["random", "bayesian"])
def test_a_small_space_is_tried_once(algorithm, tmp_path):
    space = Space.of(Job(NLI, ["bag"]), {"units": "1,2,3,4,5"})
    found = search(oracle_for(algorithm, space, tmp_path, trials=20), lambda v: v["units"])
    assert sorted(values["units"] for values in found) == [1, 2, 3, 4, 5]


def test_minutes_are_counted_across_restarts(tmp_path, monkeypatch):
    now = [0.0]
    monkeypatch.setattr("trainers.sweep.oracles.time.monotonic", lambda: now[0])

    def a_minute(values):
        now[0] += 60
        return 0

    space = Space.of(Job(NLI, ["bag"]), {})
    assert len(list(search(oracle_for("random", space, tmp_path, minutes=2), a_minute))) == 2
    now[0] += 10**6
    oracle = oracle_for("random", space, tmp_path, minutes=3)
    oracle.reload()
    assert len(list(search(oracle, a_minute))) == 1


def test_a_trial_that_outlives_two_workers_fails(tmp_path):
    oracle = oracle_for("random", Space.of(Job(NLI, ["bag"]), {}), tmp_path, trials=1)
    first = oracle.create_trial("a")
    assert oracle.create_trial("b").status == "IDLE"
    assert oracle.give_up("a", "fell silent")
    assert not oracle.is_done
    assert oracle.create_trial("b") is first
    oracle.give_up("b", "fell silent")
    assert (first.status, first.message) == ("FAILED", "twice, its worker fell silent")
    assert oracle.is_done
