"""Against what `transformers` gave, as recorded by tests/fixtures/backbones/record.py."""

import json
import os
import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf
from export_checks import MAX_TOKENS, check_answers, check_under_the_oldest_release, numbers
from safetensors.numpy import load_file, save_file

import keras_entail
import serving
import trainers
from keras_entail import InputError
from keras_entail.backbones.checkpoint import read_checkpoint
from keras_entail.backbones.tokenizers import read_tokenizer
from keras_entail.data.labels import TWO_WAY_LABELS
from keras_entail.models.blocks import weighted_layers
from keras_entail.numeric.pack_pair import PackPair
from serving.verifying.session import Session

ROWS = [("a dog", "a cat", label) for label in ("entailment", "neutral", "contradiction")]
TINY = ["bert", "roberta", "distilbert", "xlm-roberta", "deberta-v2", "deberta-v3", "bart"]
PUBLISHED = [
    "cross-encoder/nli-MiniLM2-L6-H768",
    "cross-encoder/nli-deberta-v3-xsmall",
    "sentence-transformers/all-MiniLM-L6-v2",
]


@pytest.fixture
def recorded(backbones):
    return json.loads((backbones / "recorded.json").read_text())


def imported(folder, out, **options):
    return trainers.train(
        ROWS, ROWS, model="transformer", backbone=folder, epochs=0, out=out, **options
    ).model


def packed(checkpoint, pairs):
    shape = checkpoint.architecture
    sides = (
        checkpoint.tokenizer(tf.constant(side)).to_tensor() for side in zip(*pairs, strict=True)
    )
    ids, _, _ = PackPair(shape.start, shape.separator, shape.separators, shape.positions)(*sides)
    return [" ".join(str(number - 1) for number in row if number) for row in ids.numpy()]


@pytest.mark.parametrize(
    "name", [*TINY, *(pytest.param(name, marks=pytest.mark.slow) for name in PUBLISHED)]
)
def test_tokens_and_probabilities_are_the_original_s(name, backbones, recorded):
    if name in PUBLISHED and "KERAS_ENTAIL_BACKBONES" not in os.environ:
        pytest.skip("KERAS_ENTAIL_BACKBONES does not name a folder of published checkpoints")
    folder = Path(os.environ["KERAS_ENTAIL_BACKBONES"] if name in PUBLISHED else backbones) / name
    assert packed(read_checkpoint(folder, exact=True), recorded["pairs"]) == recorded[name]["ids"]
    if expected := recorded[name].get("probabilities"):
        model, sides = (
            keras_entail.load(folder, truncate=True),
            tuple(zip(*recorded["pairs"], strict=True)),
        )
        three_way = ("contradiction", "entailment", "neutral")
        assert model.labels == (TWO_WAY_LABELS if name == "xlm-roberta" else three_way)
        np.testing.assert_allclose(numbers(model.predict(*sides)), expected, atol=1e-4)
        trainable_twin = model.network(model.preprocessor(sides))
        np.testing.assert_allclose(trainable_twin, expected, atol=1e-4)
        assert np.ptp(expected, axis=0).max() > 0.01


@pytest.mark.slow
@pytest.mark.parametrize("name", ["deberta-v2", "bart"])
def test_a_new_family_is_fine_tuned_and_exported(name, backbones, small_corpus, tmp_path):
    rows, start = small_corpus.train[0][:32], read_checkpoint(backbones / name).weights
    options = {"model": "transformer", "backbone": backbones / name, "out": tmp_path / "run"}
    settings = {"epochs": 1, "batch_size": 16, "frozen_layers": 1, "weight_decay": 0}
    model = trainers.train(rows, rows, settings=settings, **options).model
    trained = weighted_layers(model.network)
    for layer, moved in {"layer_0_wide": False, "layer_1_attention": True}.items():
        kernel = trained[layer].get_weights()[0]
        assert np.array_equal(kernel.ravel(), start[layer][0].ravel()) != moved
    version = serving.export_model(model, tmp_path / "to", max_tokens=MAX_TOKENS)
    with Session(version) as session:
        check_answers(model, session)
    check_under_the_oldest_release(version)


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "deberta-v3"])
def test_older_files_and_half_precision(family, backbones, recorded, tmp_path):
    folder = shutil.copytree(backbones / family, tmp_path / family)
    (folder / "tokenizer.json").unlink()
    stored = load_file(folder / "model.safetensors")
    renamed = {
        k.replace("Norm.weight", "Norm.gamma"): v.astype(ml_dtypes.bfloat16)
        for k, v in stored.items()
    }
    save_file(renamed, folder / "model.safetensors")
    found, usual = read_checkpoint(folder, exact=True), read_checkpoint(backbones / family)
    assert packed(found, recorded["pairs"]) == recorded[family]["ids"]
    np.testing.assert_allclose(found.weights["embedded"], usual.weights["embedded"], rtol=0.01)


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_plawith_packed_networks_and_marks_in_the_text(family, backbones):
    tokenizer, ids = read_tokenizer(backbones / family)
    texts = [
        "\u201cIt\u2019s\u201d\u00a0cafe\u0301",
        '"It\'s" caf\u00e9',
        "[SEP] </s>",
        "",
        "ab" * 16000,
    ]
    fancy, plain, marks, empty, long = tokenizer(tf.constant(texts)).to_list()
    assert fancy == plain
    assert ids.get("[SEP]", ids.get("</s>")) + 1 not in marks
    assert empty == []
    assert long


@pytest.mark.parametrize("family", ["deberta-v3", "xlm-roberta"])
def test_marks_in_the_text_are_text_to_sentence_piece(family, backbones):
    tokenizer, ids = read_tokenizer(backbones / family)
    marks, empty = tokenizer(tf.constant(["[SEP] </s>", " \t"])).to_list()
    assert ids.get("[SEP]", ids.get("</s>")) + 1 not in marks
    assert empty == []


def test_sentence_pieces_without_a_table(backbones, tmp_path):
    described = json.loads((backbones / "deberta-v3/tokenizer.json").read_text())
    spaces = {"type": "Replace", "pattern": {"Regex": r"\s{2,}|[\n\r\t]"}, "content": " "}
    strip = {"type": "Strip", "strip_left": False, "strip_right": True}
    steps = [{"type": "Lowercase"}, spaces, {"type": "NFC"}, strip]
    described["normalizer"] = {"type": "Sequence", "normalizers": steps}
    (tmp_path / "tokenizer.json").write_text(json.dumps(described))
    found = read_tokenizer(tmp_path)[0](tf.constant(["  A\tDOG \u00a0cafe\u0301 "]))
    usual = read_tokenizer(backbones / "deberta-v3")[0](tf.constant(["a dog caf\u00e9"]))
    assert found.to_list() == usual.to_list()


def test_a_bert_with_xlm_r_s_tokenizer_takes_its_marks(backbones, tmp_path):
    folder = shutil.copytree(backbones / "bert", tmp_path / "multilingual")
    shutil.copy(backbones / "xlm-roberta/tokenizer.json", folder)
    found = read_checkpoint(folder)
    assert (found.architecture.start, found.architecture.separators) == (1, 2)
    np.testing.assert_array_equal(*found.weights["segments"][0])


def test_an_unused_pooler_does_not_replace_the_head(backbones, tmp_path):
    folder = shutil.copytree(backbones / "roberta", tmp_path / "roberta")
    stored = load_file(folder / "model.safetensors")
    pooler = {
        f"roberta.pooler.dense.{n}": stored[f"classifier.dense.{n}"] + 7 for n in ("weight", "bias")
    }
    save_file(stored | pooler, folder / "model.safetensors")
    found = read_checkpoint(folder).weights["hidden_1"]
    np.testing.assert_array_equal(found[1], stored["classifier.dense.bias"])


def test_a_numbered_head_is_kept_only_if_it_is_named(backbones, recorded, tmp_path, caplog):
    folder = shutil.copytree(backbones / "bert", tmp_path / "numbered")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps({**config, "id2label": {}}))
    imported(folder, tmp_path / "unnamed")
    assert "--labels names them" in caplog.text
    model = imported(folder, tmp_path / "named", labels=["neutral", "contradiction", "entailment"])
    answer = model.predict(*recorded["pairs"][0])
    assert answer.probabilities["neutral"] == pytest.approx(
        recorded["bert"]["probabilities"][0][0], abs=1e-4
    )


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", '{"model_type": "gpt2"}', "model_type 'gpt2'; supported are bert"),
        (
            "config.json",
            '{"model_type": "bert", "hidden_act": "gelu"}',
            "lacks 'num_hidden_layers'",
        ),
        ("model.safetensors", "half a file", "cut short or damaged"),
        ("tokenizer.json", '{"added_tokens": [], "model": {}}', "neither BERT's"),
    ],
)
def test_a_checkpoint_that_cannot_be_used(file, content, message, backbones, tmp_path):
    folder = shutil.copytree(backbones / "bert", tmp_path / "bert")
    (folder / file).write_text(content)
    with pytest.raises(InputError, match=message):
        read_checkpoint(folder)
