"""tests/test_docs.py runs the examples."""

import doctest
import inspect

import pytest

from keras_entail import layers


@pytest.mark.parametrize("name", layers.__all__)
def test_each_public_layer_has_an_example(name):
    steps = doctest.DocTestParser().get_examples(getattr(layers, name).__doc__ or "")
    assert any(step.want for step in steps), "needs a `>>>` example with its output"


@pytest.mark.parametrize("name", layers.__all__)
def test_each_argument_is_explained(name):
    layer = getattr(layers, name)
    if layer.__init__.__module__.startswith("keras_entail"):
        arguments = set(inspect.signature(layer.__init__).parameters) - {"self", "kwargs", "dtype"}
        assert not {argument for argument in arguments if argument not in layer.__doc__}
