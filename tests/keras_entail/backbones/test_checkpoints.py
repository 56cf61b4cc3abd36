"""Against what `transformers` gave, as recorded by tests/fixtures/backbones/record.py."""

import hashlib
import http.server
import json
import os
import shutil
import threading
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf
from export_checks import numbers
from safetensors.numpy import load_file, save_file

import trainers
from keras_entail import InputError
from keras_entail.backbones.checkpoint import read_checkpoint
from keras_entail.backbones.hub import locate_backbone
from keras_entail.backbones.tokenizers import read_tokenizer
from keras_entail.layers.pack_pair import PackPair

ROWS = [("a dog", "a cat", label) for label in ("entailment", "neutral", "contradiction")]
PUBLISHED = ["cross-encoder/nli-MiniLM2-L6-H768", "sentence-transformers/all-MiniLM-L6-v2"]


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


@pytest.mark.parametrize("name", ["bert", "roberta", "distilbert", *PUBLISHED])
def test_tokens_and_probabilities_are_the_original_s(name, backbones, recorded, tmp_path):
    if name in PUBLISHED and "KERAS_ENTAIL_BACKBONES" not in os.environ:
        pytest.skip("KERAS_ENTAIL_BACKBONES does not name a folder of published checkpoints")
    folder = Path(os.environ["KERAS_ENTAIL_BACKBONES"] if name in PUBLISHED else backbones) / name
    assert packed(read_checkpoint(folder), recorded["pairs"]) == recorded[name]["ids"]
    if expected := recorded[name].get("probabilities"):
        model = imported(folder, tmp_path)
        assert model.labels == ("contradiction", "entailment", "neutral")
        found = numbers(model.predict(*zip(*recorded["pairs"], strict=True)))
        np.testing.assert_allclose(found, expected, atol=1e-4)
        assert np.ptp(expected, axis=0).max() > 0.01


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_older_files_and_half_precision(family, backbones, recorded, tmp_path):
    folder = shutil.copytree(backbones / family, tmp_path / family)
    (folder / "tokenizer.json").unlink()
    stored = load_file(folder / "model.safetensors")
    renamed = {
        k.replace("Norm.weight", "Norm.gamma"): v.astype(ml_dtypes.bfloat16)
        for k, v in stored.items()
    }
    save_file(renamed, folder / "model.safetensors")
    found, usual = read_checkpoint(folder), read_checkpoint(backbones / family)
    assert packed(found, recorded["pairs"]) == recorded[family]["ids"]
    np.testing.assert_allclose(found.weights["embedded"], usual.weights["embedded"], rtol=0.01)


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_plain_forms_and_marks_in_the_text(family, backbones):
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


def test_a_download_is_cached(backbones, tmp_path, monkeypatch):
    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = backbones / "distilbert" / self.path.rpartition("/")[2]
            found = "/tiny/" in self.path and file.is_file()
            content = file.read_bytes() if found else b""
            self.send_response(200 if found else 404)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("X-Error-Code", "EntryNotFound")
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content if self.command == "GET" else b"")

        do_GET = do_HEAD

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(InputError, match=r"cannot download.*give --backbone a folder"):
        locate_backbone("someone/tiny")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        folder = locate_backbone("someone/tiny")
        with pytest.raises(InputError, match=r"cannot download config\.json of someone/other"):
            locate_backbone("someone/other")
        server.shutdown()
    assert locate_backbone("someone/tiny") == folder
    assert read_checkpoint(folder).labels[0] == "CONTRADICTION"
