"""The ids in settings.json are those of `transformers`, as record_settings.py found them."""

import json
import shutil
from pathlib import Path

import keras
import pytest
import tensorflow as tf

import keras_entail
from keras_entail import InputError
from keras_entail.backbones.checkpoint import read_checkpoint
from keras_entail.backbones.tokenizers import read_tokenizer

RECORDED = json.loads((Path(__file__).parents[2] / "fixtures/backbones/settings.json").read_text())


@pytest.fixture
def edited(backbones, tmp_path):
    def edit(name, changes):
        folder = shutil.copytree(backbones / name, tmp_path / name)
        for file, change in changes.items():
            old = json.loads((folder / file).read_text()) if (folder / file).exists() else {}
            (folder / file).write_text(json.dumps(old | change))
        return folder

    return edit


@pytest.mark.parametrize("case", RECORDED["cases"], ids=lambda case: case["title"])
def test_a_setting_gives_the_ids_of_transformers(edited, case):
    tokenizer, _ = read_tokenizer(edited(case["name"], case["changes"]), plain=False)
    saved = keras.saving.deserialize_keras_object(keras.saving.serialize_keras_object(tokenizer))
    assert (saved(tf.constant(RECORDED["texts"])) - 1).to_list() == case["ids"]


@pytest.mark.parametrize(
    ("name", "file", "change"),
    [
        ("bert", "tokenizer_config.json", {"tokenizer_class": "BertJapaneseTokenizer"}),
        ("bert", "tokenizer_config.json", {"do_basic_tokenize": False}),
        ("deberta-v3", "tokenizer_config.json", {"split_by_punct": True}),
        ("deberta-v3", "tokenizer_config.json", {"add_prefix_space": False}),
        ("bert", "config.json", {"auto_map": {"AutoModel": "mine.Model"}}),
        ("bert", "adapter_config.json", {"adapter_config": 1}),
        ("roberta", "config.json", {"pad_token_id": None}),
    ],
)
def test_what_is_not_honoured_is_refused_by_name(edited, name, file, change):
    with pytest.raises(InputError, match=next(iter(change))):
        keras_entail.load(edited(name, {file: change}))


def test_a_tokenizer_that_sends_no_segments_gives_both_sentences_the_first(edited):
    names = {"model_input_names": ["input_ids", "attention_mask"]}
    first, second = read_checkpoint(edited("bert", {"tokenizer_config.json": names})).weights[
        "segments"
    ][0]
    assert (first == second).all()


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_pair_is_cut_only_on_request(edited, side):
    limits = {"model_max_length": 12, "truncation_side": side}
    model = keras_entail.load(edited("bert", {"tokenizer_config.json": limits}))
    long, kept = "a a a a a . . . . .", {"left": "a a a . . . . .", "right": "a a a a a . . ."}
    whole, fitting = model.predict([long, kept[side]], "a")
    assert (whole.valid, fitting.valid, "--truncate" in whole.reason) == (False, True, True)
    cut = keras_entail.load(model, truncate=True).predict(long, "a")
    assert cut.probabilities == pytest.approx(fitting.probabilities, abs=1e-6)
