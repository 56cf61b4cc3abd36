import numpy as np
import pytest
import tensorflow as tf

from keras_entail.models.features import Sentences


def explainer(feature):
    """Returns a function from pairs to the rows of the signature `explain`, as Python strings."""
    explain, strings = feature.signatures()["explain"], tf.TensorSpec([None], tf.string)
    graph = tf.function(
        lambda *sides: explain(*map(Sentences.of, sides)), [strings] * 2, autograph=False
    )

    def rows(pairs):
        found = graph(*(np.array(side, object) for side in zip(*pairs, strict=True)))
        columns = {k: np.char.decode(v.numpy().astype(bytes)).tolist() for k, v in found.items()}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    return rows


@pytest.fixture(scope="package")
def feature():
    from keras_entail.layers import NaturalLogicFeature

    return NaturalLogicFeature()


@pytest.fixture(scope="package")
def explain(feature):
    return explainer(feature)


@pytest.fixture
def explain_with(feature):
    return lambda file: explainer(type(feature)(file, parser=feature.parser, tables=feature.tables))
