import contextlib
import resource
import signal

import keras
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

from keras_entail.layers import Classifier
from keras_entail.prediction.predictor import Predictor
from serving import export, export_model
from serving.layout import ExportError
from serving.verifying.session import Session

pytestmark = pytest.mark.xdist_group("bag")


def visible(base):
    return {entry.name for entry in base.iterdir() if not entry.name.startswith(".")}


def test_the_command_adds_the_next_version_and_keeps_edited_configs(trained, write, capsys):
    base = write("mod\u00e8le 2/batching.config", "mine").parent
    (base / "9").mkdir()
    assert export.main([str(trained("bag").path), "--to", str(base), "--max-tokens", "1"]) == 0
    assert capsys.readouterr().out == f"{base / '10'}\n"
    assert visible(base) == {"9", "10", "models.config", "batching.config", "monitoring.config"}
    assert (base / "batching.config").read_text() == "mine"
    config = text_format.Parse((base / "models.config").read_bytes(), ModelServerConfig())
    (model,) = config.model_config_list.config
    assert (model.name, model.base_path) == ("mod_le_2", "/models/mod\u00e8le 2")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--to {base} --max-tokens 0", "--max-tokens must be from 1 to 512"),
        ("--to {base}/1", "is a version"),
        ("--to {base}/models.config", "is a file"),
    ],
)
def test_bad_input(trained, exported, flags, message, capsys):
    base = exported("bag")[0].parent
    assert export.main([str(trained("bag").path), *flags.format(base=base).split()]) == 2
    assert message in capsys.readouterr().err
    assert not (base / "2").exists()


def test_a_wrong_answer_publishes_nothing(trained, tmp_path, monkeypatch):
    def wrong(*arguments, run=Session.run):
        return {k: a + 0.001 if k == "probabilities" else a for k, a in run(*arguments).items()}

    monkeypatch.setattr(Session, "run", wrong)
    with pytest.raises(ExportError, match="for probabilities of serving_default, where the model"):
        export_model(trained("bag").model, tmp_path)
    assert not visible(tmp_path)


class InPython(keras.layers.Layer):
    def call(self, inputs):
        return tf.ensure_shape(tf.py_function(tf.identity, [inputs], inputs.dtype), inputs.shape)


def test_an_op_that_the_server_lacks_is_named(trained, tmp_path):
    model = trained("bag").model
    network = keras.Model(model.network.input, InPython()(model.network.output))
    with pytest.raises(ExportError, match=r"TF Serving 2\.19 is not known to have EagerPyFunc"):
        export_model(Predictor(Classifier(model.preprocessor, network, model.labels)), tmp_path)
    assert not visible(tmp_path)


@contextlib.contextmanager
def files_of_at_most(size):
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("file", ["variables/variables.data-00000-of-00001", "saved_model.pb"])
def test_a_disk_that_fills_publishes_nothing(trained, exported, tmp_path, file):
    size = (exported("bag")[0] / file).stat().st_size
    with pytest.raises(OSError, match="File too large"), files_of_at_most(size * 9 // 10):
        export_model(trained("bag").model, tmp_path)
    assert not visible(tmp_path)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["lock"]
