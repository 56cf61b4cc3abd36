import hashlib
import http.server
import threading

import pytest

from keras_entail import InputError
from keras_entail.backbones.conversion import as_run
from keras_entail.backbones.hub import locate_backbone
from keras_entail.runs.folder import read_config


@pytest.fixture
def hub(backbones, tmp_path, monkeypatch):
    """Serves the tiny checkpoints as someone/NAME. `faults` maps a file to a status and a code."""

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            *_, name, _, revision, file = f"////{self.path}".split("/")
            path, answer = backbones / name / file, (200, "")
            if not path.parent.is_dir():
                answer = 401, "RepoNotFound"
            elif revision not in ("main", "a" * 40):
                answer = 404, "RevisionNotFound"
            elif not path.is_file():
                answer = 404, "EntryNotFound"
            status, code = server.faults.get(file, answer)
            content = path.read_bytes() if status == 200 else b""
            self.send_response(status)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("X-Error-Code", code)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", len(content))
            self.end_headers()
            if self.command == "GET" and code != "cut off":
                self.wfile.write(content)

        do_GET = do_HEAD

        def log_message(self, *arguments):
            pass

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # between the library's own tries
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.faults = {}
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("name", ["distilbert", "deberta-v2"])
def test_older_files_and_shards_are_fetched_and_then_work_offline(name, hub, backbones):
    folder = locate_backbone(f"hf://someone/{name}")
    assert {f.name for f in folder.iterdir()} == {f.name for f in (backbones / name).iterdir()}
    hub.shutdown()
    hub.server_close()
    assert locate_backbone(f"someone/{name}") == folder
    with pytest.raises(InputError, match=r"connection failed.*To work offline"):
        locate_backbone("someone/bert")


def test_a_converted_checkpoint_needs_neither_the_hub_nor_its_cache(hub, monkeypatch):
    run = as_run(f"hf://someone/bert@{'a' * 40}")
    assert read_config(run)["labels"] == ["contradiction", "entailment", "neutral"]
    monkeypatch.delattr("keras_entail.backbones.hub.locate_backbone")
    assert as_run(f"hf://someone/bert@{'a' * 40}") == run


@pytest.mark.parametrize(
    ("name", "faults", "message"),
    [
        ("other", {}, "no such model, or it is private"),
        ("bert@v9", {}, "no such revision"),
        ("bert", {"config.json": (403, "GatedRepo")}, "it is gated. Accept its terms"),
        ("bert", {"model.safetensors": (404, "EntryNotFound")}, "has no model.safetensors"),
        ("bert", {"model.safetensors": (200, "cut off")}, "the connection failed"),
        # With each of these, vocab.txt would be a silent change of tokenizer.
        ("bert", {"tokenizer.json": (429, "")}, "tokenizer.json of .*limits the rate"),
        ("bert", {"tokenizer.json": (503, "")}, r"the server failed \(HTTP 503\)"),
        ("bert", {"tokenizer.json": (403, "")}, "refuses access"),
        ("distilbert", {"tokenizer_config.json": (429, "")}, "limits the rate"),
        ("a/b", {}, "expected hf://OWNER/NAME"),
    ],
)
def test_each_failure_is_told_apart(name, faults, message, hub):
    hub.faults = faults
    with pytest.raises(InputError, match=message):
        locate_backbone(f"hf://someone/{name}")
