import json

import numpy as np
import pytest
from export_checks import HYPOTHESES, MAX_TOKENS, PREMISES, check_answers, numbers

import serving
import trainers
from keras_entail import InputError
from keras_entail.models.blocks import weighted_layers
from serving.verifying.session import Session
from trainers import denotation
from trainers.sweep.__main__ import main as sweep


@pytest.mark.xdist_group("transformer")
@pytest.mark.slow
def test_init_needs_no_backbone_and_frozen_layers_stay(trained, small_corpus, tmp_path):
    first = trained("transformer")
    settings = {"epochs": 1, "frozen_layers": 1}
    second = trainers.train(small_corpus, init=first, settings=settings, out=tmp_path)
    old, new = (weighted_layers(run.model.network) for run in (first, second))
    same = {n for n in old if np.array_equal(old[n].get_weights()[0], new[n].get_weights()[0])}
    assert same == {
        "words",
        "positions",
        "segments",
        "embedded",
        *(n for n in old if "layer_0" in n),
    }


def test_init_takes_a_checkpoint_with_its_head(backbones, tmp_path):
    recorded = json.loads((backbones / "recorded.json").read_text())
    head = json.loads((backbones / "bert/config.json").read_text())["id2label"]
    rows = [(*recorded["pairs"][0], label) for label in "enc"]
    options = {"epochs": 1, "learning_rate": 1e-12}
    run = trainers.train(rows, rows, init=backbones / "bert", **options, out=tmp_path)
    assert run.model.labels == tuple(head[number][0].lower() for number in "012")
    found = numbers([run.model.predict(*rows[0][:2])])
    np.testing.assert_allclose(found[0], recorded["bert"]["probabilities"][0], atol=1e-4)
    assert run.metrics["before"]["dev"]["a"]["accuracy"] == pytest.approx(1 / 3)


@pytest.mark.slow
def test_word_pieces_with_cpr_are_exported(backbones, small_corpus, tmp_path):
    flags = f"--graph demo --epochs 0 --set units=8 dimensions=8 scored_pairs=99 --out {tmp_path}/p"
    assert denotation.COMMAND.main(flags.split()) == 0
    options = {"model": "transformer", "backbone": backbones / "bert", "epochs": 1}
    model = trainers.train(small_corpus, **options, cpr=tmp_path / "p", out=tmp_path / "run").model
    features = model.preprocessor((PREMISES, HYPOTHESES))
    assert not np.allclose(
        model.network(features), model.network({**features, "cpr": features["cpr"] + 9})
    )
    assert numbers(model.predict(PREMISES, HYPOTHESES)).any()
    with Session(serving.export_model(model, tmp_path / "to", max_tokens=MAX_TOKENS)) as session:
        check_answers(model, session)


@pytest.mark.slow
def test_a_sweep_between_it_and_another_model(backbones, tmp_path, capsys):
    flags = f"relations --model transformer --backbone {backbones}/bert --out {tmp_path}"
    assert sweep(flags.split()) == 2
    flags = flags.replace("relations", "nli --data demo").replace(
        "transformer ", "transformer,bag ", 1
    )
    assert sweep([*flags.split(), "--epochs", "1", "--trials", "2"]) == 0
    assert capsys.readouterr().out.count("the defaults") == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backbone": "x"}, "--backbone is for --model transformer"),
        ({"model": "transformer", "vectors": __file__}, "leave out --vectors"),
        ({"model": "transformer", "backbone": "/no/such/folder"}, "neither a folder nor a name"),
    ],
)
def test_options_that_do_not_fit(options, message, small_corpus, tmp_path):
    with pytest.raises(InputError, match=message):
        trainers.train(small_corpus, out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
