import concurrent.futures
import json
import shutil
import time

import pytest
from safetensors.numpy import load_file, save_file

import keras_entail
from keras_entail import InputError
from keras_entail.backbones import conversion
from keras_entail.backbones.conversion import as_run


@pytest.fixture
def checkpoint(backbones, tmp_path):
    return shutil.copytree(backbones / "deberta-v3", tmp_path / "mine")


def test_it_is_converted_once_at_a_time_and_again_if_it_changes(checkpoint, monkeypatch):
    calls = []

    def convert(source, model, name, run, short):
        calls.append(run)
        (run / "model.keras").touch()
        time.sleep(0.1)
        (run / "config.json").touch()

    monkeypatch.setattr(conversion, "_convert", convert)
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        (run,) = set(pool.map(as_run, [checkpoint] * 3))
    assert len(calls) == 1

    killed = run.with_name(f".partial-{run.name}-1")
    run.rename(killed)
    assert as_run(checkpoint) == run
    assert (len(calls), killed.exists()) == (2, False)

    (checkpoint / "tokenizer_config.json").write_text("{}")
    assert as_run(checkpoint) != run
    assert as_run("snli-small") == "snli-small"


@pytest.mark.parametrize(
    ("changes", "dropped", "message"),
    [
        ({"id2label": None}, None, r"only numbers its classes \(LABEL_0.*id2label.*--labels"),
        ({}, "classifier", "no classification head.*--backbone"),
        ({"problem_type": "regression"}, None, "gives scores"),
        ({"architectures": ["DebertaV2ForTokenClassification"]}, None, "no classification head"),
        ({"model_type": "t5"}, None, "'t5'; supported are .*bart.*Choose a checkpoint"),
        ({"intermediate_size": 8}, None, "weights do not fit its config"),
        ({"embedding_size": 8}, None, "has the embedding_size 8"),
        ({}, "deberta.encoder.rel", "lacks 'encoder.rel_embeddings.weight'"),
    ],
)
def test_what_cannot_judge_pairs_says_what_to_do(changes, dropped, message, checkpoint, tmp_path):
    config, weights = checkpoint / "config.json", checkpoint / "model.safetensors"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    if dropped:
        save_file({k: v for k, v in load_file(weights).items() if dropped not in k}, weights)
    with pytest.raises(InputError, match=message):
        keras_entail.load(checkpoint)
    assert not list((tmp_path / "cache").rglob("*.keras"))


def test_a_missing_shard_is_named(backbones, tmp_path):
    folder = shutil.copytree(backbones / "deberta-v2", tmp_path / "sharded")
    (folder / "model-00002-of-00003.safetensors").unlink()
    with pytest.raises(InputError, match="lacks model-00002-of-00003"):
        keras_entail.load(folder)
