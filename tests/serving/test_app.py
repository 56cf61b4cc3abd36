"""`keras-entail serve`, on loopback."""

import concurrent.futures
import contextlib
import dataclasses
import html
import json
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import requests
import uvicorn
from browser import HOSTILE, dumped
from fastapi.responses import HTMLResponse
from literal_model import Literal

import keras_entail
import serving
from keras_entail.cli.main import main
from serving.app import guards
from serving.app.routes import make_app

pytestmark = pytest.mark.xdist_group("app")

PAIR = {"premise": "The mill opened.", "hypothesis": "The mill opened."}
PREDICT = "v1/models/entail:predict"


class Gated(Literal):
    """It answers only while `gate` is open, fails on "boom", and counts the rows of each batch."""

    def __init__(self):
        super().__init__()
        self.gate, self.batches = threading.Event(), []
        self.gate.set()

    def _outputs(self, premises, hypotheses):
        self.batches.append(len(premises))
        self.gate.wait()
        if b"boom" in premises:
            raise RuntimeError
        outputs = super()._outputs(premises, hypotheses)
        return {**outputs, "classes": outputs["classes"].repeat(len(premises), 0)}


@contextlib.contextmanager
def running(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def served():
    with running(make_app(model := Gated())) as url:
        yield model, url
        model.gate.set()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def waiting_at(url):
    return float(
        re.search(r"\nkeras_entail_waiting_requests (.*)", requests.get(url + "metrics").text)[1]
    )


def test_each_job_answers_as_the_model_does(served):
    model, url = served
    claim = {"document": ["A mill.", "It opened."], "claim": "It opened [2].", "question": None}
    text = {"text": "sports news", "labels": ["sports", "cooking"]}
    jobs = {
        "predict": (PAIR, model.predict(*PAIR.values())),
        "check": (claim, model.check(*claim.values())),
        "classify": (text, model.classify(*text.values())),
    }
    for job, (asked, answer) in jobs.items():
        expected = json.loads(json.dumps(dataclasses.asdict(answer)))
        assert requests.post(url + job, json.dumps(asked)).json() == expected
        assert requests.post(url + job, json=[asked] * 2).json() == [expected] * 2
        assert requests.post(url + job, json=[]).json() == []
    assert 'route="/check",status="200"} 3' in requests.get(url + "metrics").text


def test_it_speaks_the_protocol_of_tf_serving(served):
    model, url = served
    sides = ["The mill opened.", ""], ["The mill not opened.", "A mill."]
    with serving.Client(url, "entail") as client:
        assert [a.label for a in client.predict(*sides)] == [a.label for a in model.predict(*sides)]
    rows = [PAIR, {**PAIR, "hypothesis": {"b64": "Q2F0cw=="}}]
    found = requests.post(url + PREDICT, json={"instances": rows}).json()["predictions"]
    assert [row["label"] for row in found] == ["entailment", "neutral"]
    assert requests.get(url + "v1/models/other").status_code == 404


@pytest.mark.parametrize(
    ("route", "body", "status", "named"),
    [
        ("predict", {**PAIR, "premise": 5}, 422, "premise"),
        ("predict", [PAIR, {"premise": "A."}], 422, "1.hypothesis"),
        ("predict", [PAIR] * 1025, 422, "1024"),
        ("predict", b"{", 422, "body"),
        ("predict", b"\xff", 400, "body"),
        ("predict", b" " * (guards.MOST_BYTES + 1), 413, "body"),
        ("check", {"document": ["A.", 1], "claim": "A."}, 422, "document.1"),
        ("check", {"document": "A.", "claim": "A.", "qestion": ""}, 422, "qestion"),
        ("classify", {"text": "A.", "labels": ["a"]}, 422, "labels"),
        (PREDICT, {"inputs": {"premise": [], "hypothesis": []}}, 400, "inputs.premise"),
        (PREDICT, {"inputs": {"premise": [["A."]], "hypothesis": ["A."]}}, 400, "inputs.premise"),
        (PREDICT, {"instances": [{"premise": "A."}]}, 400, "hypothesis"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_refused_by_name_and_never_reaches_the_model(
    served, route, body, status, named
):
    model, url = served
    response = requests.post(url + route, body if isinstance(body, bytes) else json.dumps(body))
    assert (response.status_code, named in response.json()["error"], model.batches) == (
        status,
        True,
        [],
    )


def test_waiting_requests_make_one_batch_and_a_full_queue_refuses_at_once(served, monkeypatch):
    model, url = served
    monkeypatch.setattr(guards, "MOST_WAITING", 5)
    model.gate.clear()
    with concurrent.futures.ThreadPoolExecutor(5) as pool:
        asked = [pool.submit(requests.post, url + "predict", json=PAIR)]
        wait_until(lambda: model.batches)
        bodies = [PAIR, {**PAIR, "premise": "boom"}, PAIR, PAIR]
        asked += [pool.submit(requests.post, url + "predict", json=body) for body in bodies]
        wait_until(lambda: waiting_at(url) == 5)
        assert requests.post(url + "predict", json=PAIR).status_code == 429
        model.gate.set()
    assert [each.result().status_code for each in asked] == [200, 200, 500, 200, 200]
    assert model.batches[:2] == [1, 4]


def test_only_loopback_is_answered_without_a_key(served, capsys):
    for header in ({"Host": "rebound.example"}, {"Origin": "https://other.example"}):
        assert requests.post(served[1] + "predict", json=PAIR, headers=header).status_code == 403
    assert main(["serve", "snli-small", "--host", "0.0.0.0"]) == 2
    assert "needs an API key" in capsys.readouterr().err
    with running(make_app(Gated(), api_key="sesame")) as url:
        keys = [{"Authorization": f"Bearer {key}"} for key in ("", "sesam", "sesame")]
        found = [requests.post(url + "predict", json=PAIR, headers=k).status_code for k in keys]
        assert found == [401, 401, 200]
        assert serving.Client(url.replace("//", "//:sesame@"), "entail").predict("A.", "A.").valid


DRIVER = """<script>onload = async () => {
  const found = {};
  for (const name of Object.keys(JOBS)) {
    document.querySelector(`nav [name=${name}]`).click();
    document.querySelector("#examples button").click();
    if (name == "check") byId("claim").value = byId("document").value = HOSTILE;
    await run();
    found[name] = byId("answer").innerText + byId("status").innerText;
  }
  found.nodes = document.querySelectorAll("script, img").length;
  found.overflow = document.documentElement.scrollWidth > innerWidth;
  document.body.dataset.found = JSON.stringify(found);
}</script>"""


@pytest.mark.slow
def test_the_page_shows_each_job_and_text_stays_text(tmp_path):
    app = make_app(keras_entail.load("nli-small"))
    page = (Path(serving.__file__).parent / "app" / "page.html").read_text("utf-8")
    driver = DRIVER.replace("HOSTILE", json.dumps(f"Ann has {HOSTILE}.").replace("</", "<\\/"))
    app.add_api_route("/driven", lambda: HTMLResponse(page + driver))
    with running(app) as url:
        assert not re.search(r"(src|href)=.(https?:)?//", requests.get(url).text)
        dom = dumped(
            url + "driven", tmp_path, "--window-size=380,700", "--virtual-time-budget=9000"
        )
    found = json.loads(html.unescape(re.search(r'data-found="(.*?)"', dom)[1]))
    assert re.search(r"^entailment.*\d%", found["predict"], re.DOTALL)
    assert re.search(r"Proved: the premise entails.*small↓", found["explain"], re.DOTALL)
    assert ("<img src=x" in found["check"], "sports" in found["classify"]) == (True, True)
    assert (found["nodes"], found["overflow"]) == (2, False)


@pytest.mark.slow
def test_schemathesis_finds_no_fault(served, tmp_path):
    program = Path(sys.executable).with_name("schemathesis")
    options = (
        "--checks not_a_server_error --max-examples 40 --seed 1 --phases examples,coverage,fuzzing"
    )
    command = [
        program,
        "run",
        served[1] + "openapi.json",
        *options.split(),
        "--exclude-path",
        "/explain",
    ]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 0, result.stdout[-3000:]


@pytest.mark.slow
def test_the_command_serves_an_export_and_finishes_its_work_on_sigterm(exported, trained):
    command = [
        sys.executable,
        "-m",
        "keras_entail",
        "serve",
        exported("bag")[0].parent,
        "--port",
        "0",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if "Serving" in line).split()[-1]
            with concurrent.futures.ThreadPoolExecutor(1) as pool:
                # The first proof waits for the prover to be loaded.
                asked = pool.submit(requests.post, url + "explain", json=PAIR)
                wait_until(lambda: waiting_at(url) == 1)
                process.send_signal(signal.SIGTERM)
            expected = trained("bag").model.explain(*PAIR.values())
            assert asked.result().json()["probabilities"] == pytest.approx(
                expected.probabilities, abs=1e-5
            )
            assert process.wait(60) == 0
        finally:
            process.kill()
