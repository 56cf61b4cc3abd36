"""Under default settings, nothing is lost or leaked, and no score is silently wrong."""

import dataclasses
import json
import types
import zipfile

import pytest

import keras_entail
import trainers
from keras_entail import InputError, Pair
from keras_entail.cli.main import main
from keras_entail.cli.output import check_output
from keras_entail.corpora.corpus import Corpus, find_splits
from keras_entail.data.labels import meanings
from keras_entail.evaluation.marks import remembered_numbering
from keras_entail.runs import clearing
from keras_entail.runs.folder import model_digest
from keras_entail.text.forms import learn_spelling
from trainers import nli
from trainers.jobs import splits
from trainers.sweep.__main__ import main as sweep

pytestmark = pytest.mark.xdist_group("safe defaults")

TINY = {"model": "bag", "vectors": None, "epochs": 1, "settings": {"units": 4, "word_units": 4}}
FLAGS = "--vectors none --model bag --epochs 1 --set units=4 word_units=4"


@pytest.fixture
def rows(small_corpus):
    return [Pair(p.premise, p.hypothesis, p.label) for p in small_corpus.train[0][:90]]


@pytest.fixture
def file(rows, write):
    return write("rows.jsonl", "\n".join(json.dumps(dataclasses.asdict(row)) for row in rows))


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def test_overwriting_removes_all_that_we_wrote_and_nothing_else(file, write, tmp_path):
    command = f"--train {file} {FLAGS} --out {tmp_path}/run --overwrite".split()
    assert nli.COMMAND.main(command) == 0
    theirs = ["logs/notes.txt", "logs/train/plot.png", "checkpoint/mine.npz", "seeds.txt"]
    for name in theirs:
        write(f"run/{name}", "mine")
    (tmp_path / "run/model.keras").chmod(0o640)
    assert nli.COMMAND.main([*command, "--seed", "1"]) == 0
    assert (tmp_path / "run/model.keras").stat().st_mode & 0o777 == 0o640
    assert sum("tfevents" in name for name in files_in(tmp_path / "run")) == 2
    assert nli.COMMAND.main([*command, "--seeds", "2"]) == 0
    left = {name for name in files_in(tmp_path / "run") if not name.startswith("seed_")}
    assert left == {*theirs, "seeds.json"}
    assert nli.COMMAND.main([*command, "--seeds", "2", "--seed", "1"]) == 0
    assert {path.name for path in (tmp_path / "run").glob("seed_*")} == {"seed_1", "seed_2"}
    assert not (tmp_path / "run/.next").exists()


@pytest.mark.parametrize(
    ("files", "flags"),
    [
        ({"report.html": "mine", "checkpoint/job.json": "{}"}, ""),
        ({"seeds.json": "[1, 2]"}, "--seeds 2"),
        ({"seeds.json": '{"seeds": [1, 2]}'}, "--seeds 2 --overwrite"),
        ({"config.json": '{"format_version": 1}', "model.keras": "mine"}, "--overwrite"),
    ],
)
def test_a_file_of_the_user_s_is_never_replaced(file, write, tmp_path, files, flags):
    for name, content in files.items():
        write(f"run/{name}", content)
    before = files_in(tmp_path / "run")
    assert nli.COMMAND.main(f"--train {file} {FLAGS} --out {tmp_path}/run {flags}".split()) == 2
    assert files_in(tmp_path / "run") == before


def test_a_sweep_stays_whole_until_its_successor_is(file, tmp_path):
    out = tmp_path / "sweep"
    common = f"nli --train {file} --out {out} --search dropout --trials 1 --overwrite"
    assert sweep(f"{common} {FLAGS}".split()) == 0
    before, digest = files_in(out), model_digest(out / "best")
    assert sweep(f"{common} {FLAGS} learning_rate=1e30 --batch-size 8".split()) == 2
    assert files_in(out).items() >= before.items()
    assert sweep(f"{common} --init {out}/best --epochs 1".split()) == 0
    assert json.loads((out / "best/config.json").read_text())["init"] == {"sha256": digest}
    assert not (out / ".next").exists()


@pytest.mark.parametrize("fresh", [True, False])
def test_a_secret_of_one_row_is_not_stored(rows, trained, tmp_path, fresh):
    rows += [Pair("My card is 4111999.", "The card 4111999 is mine.", "neutral")] * 5
    rows += [Pair(f"A wombat is {verb}.", "It is.", "neutral") for verb in ("up", "in", "out")]
    options = TINY if fresh else {"init": trained("bag").path, "epochs": 1}
    run = trainers.train(rows, rows[:9], out=tmp_path, **options)
    assert "wombat" in run.model.preprocessor.words
    with zipfile.ZipFile(tmp_path / "model.keras") as archive:
        assert not any(b"4111999" in archive.read(name) for name in archive.namelist())


def test_init_does_not_inherit_a_vocabulary_that_was_closed(rows, tmp_path):
    closed = {**TINY, "settings": {**TINY["settings"], "vocabulary_size": 1}}
    first = trainers.train(rows, out=tmp_path / "a", **closed)
    second = trainers.train(rows, init=first.model, epochs=0, out=tmp_path / "b")
    assert len(first.model.preprocessor.words) == 1 < 20 < len(second.model.preprocessor.words)


def test_a_class_that_the_rows_lack_is_kept_and_not_trained_away(rows, tmp_path):
    pair = "A man plays a guitar.", "The man plays a guitar for his friends."
    some = [row for row in rows if row.label != "neutral"]
    run = trainers.train(some, test=rows, init="snli-small", epochs=3, batch_size=8, out=tmp_path)
    assert run.model.labels == ("entailment", "neutral", "contradiction")
    assert run.model.predict(*pair).label == "neutral"


def test_labels_of_unknown_meaning_are_matched_to_the_head(rows, tmp_path, caplog):
    names = {"entailment": "Tick", "neutral": "Ask", "contradiction": "Flag"}
    renamed = [dataclasses.replace(row, label=names[row.label]) for row in rows]
    run = trainers.train(renamed, init="snli-small", overrule=True, epochs=0, out=tmp_path)
    assert "Ask is neutral, Flag is contradiction, Tick is entailment" in caplog.text
    model, start = run.model, keras_entail.load("snli-small", logic=True)
    pair = "The man does not own a dog.", "The man does not own a poodle."
    expected = {names[label]: p for label, p in start.predict(*pair).probabilities.items()}
    assert model.predict(*pair).probabilities == pytest.approx(expected, abs=1e-5)
    assert model.check(*pair).label == "Tick"
    scores = [keras_entail.evaluate(run.model, each)["accuracy"] for each in (rows, renamed)]
    assert scores[0] == scores[1] > 0.5


def test_a_run_remembers_how_its_files_were_read(rows, write, tmp_path, capsys):
    numbers = {"entailment": "1", "neutral": "0", "contradiction": "no way"}
    lines = [f"{row.hypothesis},{row.premise},{numbers[row.label]}" for row in rows]
    file = write("rows.csv", "\n".join(["then,if,mark", *lines]))
    reading = {"columns": ["if", "then", "mark"], "label_map": {"no way": "2"}}
    labels = ["neutral", "entailment", "contradiction"]
    run = trainers.train(file, out=tmp_path / "run", labels=labels, **reading, **TINY)
    assert main(["evaluate", str(run.path), "--input", str(file), "--json"]) == 0
    usual = keras_entail.evaluate(run.path, [dataclasses.asdict(row) for row in rows])
    assert json.loads(capsys.readouterr().out)["confusion_matrix"] == usual["confusion_matrix"]


def test_folds_hold_out_each_row_once_and_then_train_on_all(rows, tmp_path):
    run = trainers.train(rows, out=tmp_path, folds=3, **{**TINY, "epochs": 2})
    assert run.metrics["dev"]["rows"] == run.metrics["train"]["rows"] == len(rows)
    best = [
        fold["history"][fold["best_epoch"] - 1]["val_accuracy"] for fold in run.metrics["folds"]
    ]
    assert run.metrics["dev"]["accuracy"] == pytest.approx(sum(best) / 3, abs=0.01)
    assert run.metrics["best_epoch"] == sorted(f["best_epoch"] for f in run.metrics["folds"])[1]
    with pytest.raises(InputError, match="leave out the dev file"):
        trainers.train(rows, rows, out=tmp_path / "other", folds=3, **TINY)


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["", "--folds 2"])
def test_a_sweep_ranks_the_model_that_it_delivers(rows, write, tmp_path, flags):
    proved = [
        Pair(f"Ann has no {size} dog.", f"Ann has no {size} poodle.", "entailment")
        for size in ("big", "old", "wet", "sad", "fat")
    ]
    file = write("rows.jsonl", "\n".join(json.dumps(dataclasses.asdict(r)) for r in rows + proved))
    dev = flags or f"--dev {file}"
    command = f"nli --train {file} {dev} {FLAGS} --overrule --search dropout --trials 1"
    assert sweep(f"{command} --out {tmp_path}/s".split()) == 0
    listed = float((tmp_path / "s/leaderboard.csv").read_text().splitlines()[1].split(",")[1])
    scored = json.loads((tmp_path / "s/best/metrics.json").read_text())["dev"]["accuracy"]
    assert listed == pytest.approx(100 * scored, abs=0.01)


def test_overlap_is_counted_as_the_model_reads(rows, tmp_path):
    shouted = [dataclasses.replace(row, premise=f" {row.premise.upper()}") for row in rows]
    run = trainers.train(rows[:60], shouted[58:70], shouted[67:], out=tmp_path, **TINY)
    assert run.metrics["dev"]["overlap"] == {"train": 2}
    assert run.metrics["test"]["overlap"] == {"train": 0, "dev": 3}
    assert "also in train" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("neutral", ["neutral", "maybe", "NEI"])
def test_false_beside_neutral_is_a_contradiction(neutral):
    assert [*meanings(["true", neutral, "false"]).values()] == [
        "entailment",
        "neutral",
        "contradiction",
    ]
    assert meanings(["true", "false"])["false"] == "not_entailment"


def test_a_parse_counts_only_while_it_is_of_its_sentence():
    parse = "( ( A dog ) ( runs ( -LRB- ( 5.0 -RRB- ) ) ) )"
    texts = ["A dog runs (5.0).", "A cat runs (5.0).", "A dog runs (50).", "A dog runs (-5.0)."]
    reader = keras_entail.layers.Preprocessor(trees=True)
    found, _ = reader.texts([Pair(text, "It runs.", None, parse) for text in texts])
    assert found == [parse, *texts[1:]]


def test_a_split_in_two_formats_is_refused(write, tmp_path):
    write("data/train.csv", "a"), write("data/train.xlsx", "a")
    with pytest.raises(InputError, match=r"train\.csv and train\.xlsx could each be"):
        find_splits(tmp_path / "data")


def test_the_only_row_of_a_label_is_never_set_aside():
    for place in range(1, 20):
        pairs = [Pair(f"p {n}", "h", "rare" if n == place else "ab"[n % 2]) for n in range(20)]
        assert pairs[place] in splits.checked(Corpus("", [pairs]), None).train[0]


def test_a_remembered_renaming_is_made_once(rows, file, write, tmp_path, capsys):
    swap = {"entailment": "contradiction", "contradiction": "entailment", "0": "neutral"}
    run = trainers.train(file, out=tmp_path / "run", label_map=swap, **TINY)
    entailed = [row for row in rows if row.label == "entailment"][:3]
    lines = [f"{row.premise}\t{row.hypothesis}\t" for row in entailed]
    for label, flags, meant in [
        ("entailment", [], "contradiction"),
        ("0", ["--labels", "entailment,neutral,contradiction"], "entailment"),
    ]:
        text = "\n".join(["premise\thypothesis\tlabel", *(line + label for line in lines)])
        capsys.readouterr()
        assert (
            main(
                ["evaluate", str(run.path), "--input", str(write("a.tsv", text)), "--json", *flags]
            )
            == 0
        )
        assert json.loads(capsys.readouterr().out)["per_class"][meant]["support"] == 3


def test_runs_that_numbered_their_labels_differently_are_not_compared():
    a, b = (types.SimpleNamespace(config={"reading": {"labels": [*own]}}) for own in ("xy", "yx"))
    assert remembered_numbering([Pair("A.", "B.", "0")], a, a) == ("x", "y")
    with pytest.raises(InputError, match="numbered their labels differently"):
        remembered_numbering([Pair("A.", "B.", "0")], a, b)


def test_a_sheet_s_answers_do_not_replace_its_workbook(write):
    book = write("book.xlsx", "theirs")
    with pytest.raises(InputError, match="is the input"):
        check_output(book, f"{book}#Sheet1")


def test_a_user_s_own_tensorboard_logs_are_not_ours(write, tmp_path):
    logs = [write(f"out/logs/{own}train/events.out.tfevents.1", "mine") for own in ("", "mine/")]
    clearing.remove_others(tmp_path / "out", keep="sweep")
    assert all(log.exists() for log in logs)
    assert clearing.log_files(tmp_path / "out") == logs[:1]


def test_a_spelling_names_no_word_that_is_not_stored():
    spelling = learn_spelling(["wear zorb quux", "wear red hat"], {"zorbs": "zorb"}, {"red", "hat"})
    assert (spelling.garments, spelling.modifiers) == (["hat"], ["and", "red"])
    assert "zorbs" not in spelling.forms
