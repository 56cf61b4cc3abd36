import keras
import numpy as np
import pytest
import tensorflow as tf
from export_checks import numbers

import keras_entail
import serving
import trainers
from keras_entail import InputError, Predictor, layers
from serving.verifying.session import Session

pytestmark = pytest.mark.xdist_group("own models")

LABELS = ["entailment", "neutral", "contradiction"]
SIDES = ["A poodle is sleeping.", "Zebras"], ["A dog is resting.", "A dog runs far away from here."]


def network_for(preprocessor, activation="softmax"):
    inputs = keras_entail.model_inputs(preprocessor)
    embed, pool = keras.layers.Embedding(preprocessor.vocabulary_size(), 4), layers.MaskedPooling()
    first, second = (pool(embed(ids), keras.ops.not_equal(ids, 0)) for ids in inputs.values())
    return keras.Model(inputs, keras.layers.Dense(3, activation)(first - second))


@pytest.fixture(scope="module")
def model(small_corpus):
    preprocessor = layers.Preprocessor()
    preprocessor.adapt(small_corpus.train[0])
    network = network_for(preprocessor)
    network.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    network.fit(keras_entail.pair_dataset(preprocessor, small_corpus.dev), verbose=0)
    return Predictor(layers.Classifier(preprocessor, network, LABELS))


def test_a_fitted_network_with_any_names_exports(model, tmp_path):
    with Session(serving.export_model(model, tmp_path, max_tokens=16)) as session:
        found = session.run(dict(zip(("premise", "hypothesis"), SIDES, strict=True)))
    np.testing.assert_allclose(found["probabilities"], numbers(model.predict(*SIDES)), atol=1e-6)


def test_it_becomes_a_run_or_a_file_that_load_takes(model, tmp_path):
    model.model.save(tmp_path / "mine.keras")
    for source in (model.save(tmp_path / "run"), tmp_path / "mine.keras", model):
        found = keras_entail.load(source).predict(*SIDES)
        for one, other in zip(found, model.predict(*SIDES), strict=True):
            assert one.probabilities == pytest.approx(other.probabilities, abs=1e-6)
    with pytest.raises(InputError, match="holds a finished run"):
        model.save(tmp_path / "run")


@pytest.mark.parametrize("epochs", [0, 1])
def test_training_goes_on_from_it(model, small_corpus, tmp_path, epochs):
    before = numbers(model.predict(*SIDES))
    run = trainers.train(small_corpus, init=model, epochs=epochs, out=tmp_path)
    after = numbers(keras_entail.load(run.path).predict(*SIDES))
    assert np.allclose(before, after, atol=1e-6) == (epochs == 0)
    np.testing.assert_array_equal(numbers(model.predict(*SIDES)), before)


def test_adapt_keeps_a_rare_word_only_if_it_has_a_vector(write):
    texts, reader = ["A b 4111 cat", "a B", "a b.", "a b.", "c", "c", "c"], layers.Preprocessor()
    reader.adapt(tf.data.Dataset.from_tensor_slices(texts).batch(2))
    assert (reader.words, reader.vocabulary_size()) == (["a", "b"], 515)
    reader.adapt(texts, vectors=(vectors := write("v.txt", "cat 1 2\ndog 3 4\n")))
    assert reader.words == ["a", "b", "cat", "dog"]
    ids = reader((["dog cat"], ["a"]))["premise_ids"]
    assert keras_entail.word_embedding(reader, vectors)(ids).numpy().tolist() == [[[3, 4], [1, 2]]]


def test_mistakes_are_errors():
    reader = layers.Preprocessor(["a"])
    for inputs in (tf.constant(["a", "b", "c"]), tf.constant(["a", "b"]), (["a"], ["b"], ["c"])):
        with pytest.raises(ValueError, match="premises, hypotheses"):
            reader(inputs)
    with pytest.raises(ValueError, match="If it gives logits"):
        layers.Classifier(reader, network_for(reader, None), LABELS)
    other = keras.Input((3,), name="x")
    with pytest.raises(ValueError, match="named as the preprocessor's outputs"):
        layers.Classifier(reader, keras.Model(other, keras.layers.Softmax()(other)), LABELS)
