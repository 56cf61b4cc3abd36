"""Each private part of a library that we use: one file uses it, and the library still has it."""

import ast
import inspect
import pkgutil
from pathlib import Path

import keras
import keras_tuner
import pytest
import tensorflow as tf

from keras_entail.internals import sublayers, take_strings
from keras_entail.trees.backends import is_compiling
from trainers.engine.memory import unlisting_gradients

ROOT = Path(__file__).parents[1]
SOURCES = {
    path.relative_to(ROOT).as_posix(): ast.parse(path.read_text())
    for package in ("keras_entail", "trainers", "serving")
    for path in ROOT.glob(f"{package}/**/*.py")
}
# For a file, the class or module of a library whose private attributes it reads or overrides.
ATTRIBUTES = {
    "keras_entail/internals.py": {
        "keras.layers:Layer": "_convert_input_args _allow_non_tensor_positional_args",
        "keras:Model": "_flatten_layers",
    },
    "keras_entail/corpora/tfds_corpora.py": {
        "tensorflow_datasets.core.utils:gcs_utils": "_is_gcs_disabled"
    },
    "trainers/engine/memory.py": {
        "tensorflow.python.framework:ops": "_gradient_registry",
        "tensorflow.python.framework.registry:Registry": "_registry",
    },
    "trainers/engine/optimizer.py": {
        "keras.optimizers:Adam": "_all_reduce_sum_gradients _trainable_variables"
    },
    "trainers/engine/soap.py": {"keras.optimizers:Adam": "_momentums _velocities"},
    "trainers/sweep/tuner.py": {"keras_tuner:Tuner": "_try_run_and_update_trial"},
    "trainers/sweep/oracles.py": {
        "keras_tuner:Oracle": "_retry_queue _save_trial _duplicate",
        "keras_tuner.oracles:HyperbandOracle": "_current_iteration _get_size _get_num_brackets",
        "keras_tuner.oracles:BayesianOptimizationOracle": "_random_populate_space",
    },
}
PRIVATE_MODULES = ("tensorflow.python", "keras.src", "keras_tuner.src")


def names_in(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute | ast.FunctionDef):
            yield getattr(node, "attr", None) or node.name


NAMES = {file: set(names_in(tree)) for file, tree in SOURCES.items()}


@pytest.mark.parametrize(
    ("file", "place", "name"),
    [
        (file, place, name)
        for file, places in ATTRIBUTES.items()
        for place, names in places.items()
        for name in names.split()
    ],
)
def test_a_private_attribute(file, place, name):
    assert [each for each, names in NAMES.items() if name in names] == [file]
    owner = pkgutil.resolve_name(place)
    ours = [
        c for c in getattr(owner, "__mro__", [owner]) if getattr(c, "__module__", "") != "builtins"
    ]
    # Twice, since to set or override a name that the library no longer reads would do nothing.
    assert sum(inspect.getsource(each).count(name) for each in ours) >= 2


def test_each_name_from_a_private_module_is_imported_once():
    imports = [
        f"{node.module}:{alias.name}"
        for tree in SOURCES.values()
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module.startswith(PRIVATE_MODULES)
        for alias in node.names
    ]
    assert "tensorflow.python.framework:ops" in imports
    assert sorted(imports) == sorted(set(imports))
    for place in imports:
        pkgutil.resolve_name(place)


def test_a_layer_takes_lists_of_strings_and_shows_the_layers_inside():
    class Outer(keras.layers.Layer):
        def call(self, words):
            return tf.constant(isinstance(words[0], str))

    outer = Outer()
    outer.inner = [keras.Sequential([dense := keras.layers.Dense(1)])]
    outer.built = True
    take_strings(outer)
    assert outer(["a", "b"])
    assert {outer, dense} < set(sublayers(outer))


def test_a_custom_gradient_is_listed_and_can_be_unlisted():
    from tensorflow.python.framework.ops import _gradient_registry

    before = len(_gradient_registry.list())
    with unlisting_gradients():
        same = tf.custom_gradient(lambda x: (x, lambda dy: dy))
        tf.function(same, autograph=False).get_concrete_function(tf.TensorSpec([]))
        assert len(_gradient_registry.list()) > before
    assert len(_gradient_registry.list()) == before


def test_the_core_is_traced_as_for_xla():
    from serving.writing.signatures import XLAControlFlowContext

    def traced():
        return bool(tf.function(lambda: tf.constant(is_compiling()), autograph=False)())

    assert not traced()
    context = XLAControlFlowContext()
    context.Enter()
    try:
        function = tf.function(lambda: tf.constant(is_compiling()), autograph=False)
        concrete = function.get_concrete_function()
    finally:
        context.Exit()
    assert concrete()


def test_the_tuner_s_hook_still_takes_a_trial():
    hook = inspect.signature(keras_tuner.Tuner._try_run_and_update_trial)
    assert list(hook.parameters)[:2] == ["self", "trial"]
