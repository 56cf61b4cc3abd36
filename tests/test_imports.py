import subprocess
import sys

import pytest

COMMANDS = [
    "keras_entail",
    "trainers.snli",
    "trainers.denotation",
    "trainers.graph",
    "trainers.nli",
    "trainers.logic",
    "trainers.parser",
    "trainers.sick",
    "trainers.sweep",
    "trainers.unlabelled",
    "serving.export",
    "serving.check",
    "serving.client",
]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("flag", "status"), [("--help", 0), ("--no-such-flag", 2)])
def test_flags_are_answered_without_tensorflow(command, flag, status):
    process = [sys.executable, "-X", "importtime", "-m", command, flag]
    result = subprocess.run(process, capture_output=True, text=True)
    assert result.returncode == status
    assert "keras_entail.cli" in result.stderr
    assert "tensorflow" not in result.stderr


LAYERS_THEN_EACH_MODULE = """
import importlib, pkgutil, sys
import keras_entail.layers
heavy = {"tensorflow_datasets", "keras_tuner", "spacy", "keras_entail.evaluation.plots"}
assert not heavy & sys.modules.keys(), heavy & sys.modules.keys()
for module in list(pkgutil.walk_packages(keras_entail.__path__, "keras_entail.")):
    for name in [name for name in sys.modules if name.startswith("keras_entail")]:
        del sys.modules[name]
    importlib.import_module(module.name)
"""


def test_layers_are_light_and_any_module_can_be_imported_first():
    result = subprocess.run([sys.executable, "-c", LAYERS_THEN_EACH_MODULE], capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
