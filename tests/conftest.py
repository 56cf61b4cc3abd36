import functools
import gc
import hashlib
import http.server
import os
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import filelock
import pytest
from extras import skip_unless_required
from hypothesis import settings

os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", NO_GCE_CHECK="true", NO_PROXY="127.0.0.1")
os.environ.update(no_proxy="127.0.0.1", no_grpc_proxy="127.0.0.1")
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_XET="1")
# Two test processes share the cores, and the tensors are tiny.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # for int8, on older CPUs too
os.environ.update(TF_NUM_INTRAOP_THREADS="1", OMP_NUM_THREADS="1")
# Optimising XLA's machine code takes far longer than running it on such tensors.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")

BACKBONES = Path(__file__).parent / "fixtures" / "backbones"

pytest.register_assert_rewrite("export_checks")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile(
    "fuzz", derandomize=False, deadline=None, database=None, max_examples=10_000
)
settings.load_profile("seeded")

_GROWTH = 400 << 20  # of a test process, after which it frees what it can


def pytest_collection_finish():
    # The millions of objects that the imports made would otherwise be walked by each collection.
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000)  # tracing makes many objects, and little rubbish until it ends


def _resident():
    """This process's memory in bytes; 0 where the system does not say."""
    statm = Path("/proc/self/statm")
    return int(statm.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") if statm.exists() else 0


@pytest.fixture(autouse=True)
def freed_graphs(floor=[0]):  # noqa: B006
    """Graphs are cycles, and hold memory that Python's collector does not count and so leaves."""
    if "tensorflow" not in sys.modules:
        yield
        return
    from trainers.engine import memory

    with memory.unlisting_gradients():
        yield
    if _resident() > floor[0] + _GROWTH:
        memory.free_memory()
        floor[0] = _resident()


@pytest.fixture(autouse=True)
def undrawn_figures(request, monkeypatch):
    """Drawing a report's figures takes a third of a tiny training; evaluation's tests do it."""
    if "tensorflow" in sys.modules and request.path.parent.name != "evaluation":
        monkeypatch.setattr("keras_entail.evaluation.plots.as_svg", lambda figure: b"<svg/>")


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch, tmp_path):
    """Fails any look-up of another host, and points downloads at a closed local port."""
    look_up = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        assert host in ("127.0.0.1", "localhost"), f"a test tried to reach {host}"
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("KERAS_ENTAIL_CACHE", str(tmp_path / "cache"))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in ("KERAS_ENTAIL_MIRROR", "HF_ENDPOINT"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        yield


@pytest.fixture
def mirror(tmp_path, monkeypatch, loopback_only):
    """A loopback server for the files in `mirror.folder`; `mirror.gets` lists its downloads."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            server.gets.append(self.path)
            super().do_GET()

        def log_message(self, *args):
            pass

    folder = tmp_path / "mirror"
    folder.mkdir()
    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.folder, server.gets = folder, []
        monkeypatch.setenv("KERAS_ENTAIL_MIRROR", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def corpora():
    if "KERAS_ENTAIL_CORPORA" not in os.environ:
        pytest.skip("KERAS_ENTAIL_CORPORA does not name a folder of real corpora")
    return Path(os.environ["KERAS_ENTAIL_CORPORA"])


@pytest.fixture(scope="session")
def backbones():
    """The folder of tiny random checkpoints, one for each family."""
    return BACKBONES


@pytest.fixture(scope="session")
def small_corpus():
    from keras_entail.data import demo_corpus

    return demo_corpus(train=600, dev=90, test=90)


@pytest.fixture(scope="session")
def trained(tmp_path_factory, small_corpus):
    """Returns a small run of the named model, which is trained once."""
    import trainers

    @functools.cache
    def run(model):
        out = tmp_path_factory.mktemp(model) / "run"
        settings = {
            "worlds" if model == "tree-worlds" else "units": 16,
            "epochs": 2,
            "batch_size": 32,
        }
        backbone = BACKBONES / "roberta" if model == "transformer" else None
        if backbone:
            settings = {"epochs": 2, "learning_rate": 0.003}
        return trainers.train(
            small_corpus, model=model, out=out, settings=settings, backbone=backbone
        )

    return run


@pytest.fixture(scope="session")
def exported(tmp_path_factory, trained):
    """Returns the version's folder and a graph session for the named model, exported once."""
    from export_checks import MAX_TOKENS

    import serving
    from serving.verifying.session import Session

    @functools.cache
    def export(name):
        base = tmp_path_factory.mktemp("models") / "entail"
        version = serving.export_model(trained(name).model, base, max_tokens=MAX_TOKENS)
        return version, Session(version)

    return export


@pytest.fixture(scope="session")
def native(pytestconfig):
    """load_saved_model.cc, compiled once and kept. `.ci/run` does not let it skip."""
    import tensorflow as tf

    if not (shutil.which("g++") and sys.platform == "linux"):
        skip_unless_required("there is no g++ for Linux")
    source = Path(__file__).parent / "serving" / "load_saved_model.cc"
    libraries = tf.sysconfig.get_lib()
    flags = [*tf.sysconfig.get_compile_flags(), "-w", "-DNDEBUG", "-Wl,--no-as-needed"]
    flags += [*tf.sysconfig.get_link_flags(), "-l:libtensorflow_cc.so.2", f"-Wl,-rpath,{libraries}"]
    key = hashlib.sha256(source.read_bytes() + repr([tf.__version__, flags]).encode()).hexdigest()
    program = pytestconfig.cache.mkdir("native") / key[:16]
    with filelock.FileLock(program.with_suffix(".lock")):
        if not program.exists():
            subprocess.run(["g++", source, "-o", program.with_suffix(".new"), *flags], check=True)
            program.with_suffix(".new").rename(program)
    return program


@pytest.fixture(scope="session")
def small_graph():
    from keras_entail.denotation import demo_graph

    return demo_graph(scenes=300)


@pytest.fixture(scope="session")
def english():
    """spaCy's model and WordNet's folder. `.ci/run` installs them, and does not let this skip."""
    from keras_entail import InputError
    from keras_entail.denotation import resources

    try:
        return resources.locate()
    except InputError as error:
        return skip_unless_required(str(error))


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def full_sick():
    """A few rows in the layout of SICK's full release."""
    header = "pair_ID sentence_A sentence_B entailment_label sentence_A_original SemEval_set"
    splits = zip("abcd", ("TEST", "TRAIN", "TRIAL", "TRAIN"), strict=True)
    rows = [f"1 {premise} h NEUTRAL x {split}" for premise, split in splits]
    return "\n".join([header, *rows]).replace(" ", "\t")
