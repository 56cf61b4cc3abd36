import json
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest
from export_checks import FITTING, HYPOTHESES, PREMISES, numbers
from server_double import serve

from keras_entail import InputError, Probabilities
from keras_entail.prediction.answers import answers_in
from serving import Client, ServerError, client
from serving.calling.pacing import Pace, estimated_tokens

pytestmark = pytest.mark.xdist_group("attention")
both = pytest.mark.parametrize("protocol", ["rest", "grpc"])


@pytest.fixture
def server(exported, monkeypatch):
    monkeypatch.setattr("serving.calling.remote._FIRST_PAUSE", 0.001)
    with serve(*exported("attention")) as double:
        yield double


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def assert_same(found, expected):
    assert [(type(a), a.label, a.valid, list(a.probabilities)) for a in found] == [
        (type(a), a.label, a.valid, list(a.probabilities)) for a in expected
    ]
    np.testing.assert_allclose(numbers(found), numbers(expected), atol=1e-5)


@both
def test_a_model_without_a_prover_is_explained_by_the_built_in_one(server, protocol):
    with Client(server.urls[protocol], "entail") as served:
        assert served.explain("No animal barked.", "No dog barked.").relation == "<"


def test_a_model_s_own_prover_explains_even_if_it_never_overrules(server, monkeypatch):
    run, strings = server.session.run, ("relation", "joined", "grade", "reason")
    own = {
        name: np.array([text])
        for name, text in zip(strings, [b"#", b"#", b"", b"too long"], strict=True)
    }
    own |= {f"{side}_marks": np.array([b""]) for side in ("premise", "hypothesis")}
    monkeypatch.setitem(server.session.signatures, "explain", None)
    monkeypatch.setattr(
        server.session, "run", lambda x, name: own if name == "explain" else run(x, name)
    )
    with Client(server.urls["grpc"], "entail") as served:
        assert "too long" in served.explain("No animal barked.", "No dog barked.").reason


@both
def test_a_long_list_is_split_and_keeps_its_order(server, trained, small_corpus, protocol):
    premises = [*PREMISES, "\ud800 \0", *(pair.premise for pair in small_corpus.train[0])]
    hypotheses = [*HYPOTHESES, "\U0001f415", *(pair.hypothesis for pair in small_corpus.train[0])]
    with Client(server.urls[protocol], "entail") as served:
        assert served.predict([], []) == []
        found = served.predict(premises, hypotheses)
        assert_same(found, trained("attention").model.predict(premises, hypotheses))
        assert (max(server.requests), sum(server.requests)) == (256, len(premises))
        exact = answers_in(server.session.run({"premise": ["A dog"], "hypothesis": ["Dogs"]}))
        assert [served.predict("A dog", "Dogs")] == exact
        assert not served.predict("", "").valid
    with Client(server.urls[protocol], "entail", signature="accelerated") as served:
        assert [answer.valid for answer in served.predict(PREMISES, HYPOTHESES)] == FITTING


@both
def test_the_answers_of_other_kinds_of_model(server, protocol):
    names = ("p_premise", "p_hypothesis", "p_joint", "p_hypothesis_given_premise")
    outputs = dict(zip(names, np.float32([[0.5], [0.25], [0.125], [1]]), strict=True))
    server.faults += [{**outputs, "valid": np.array([True])}, outputs]
    with Client(server.urls[protocol], "entail") as served:
        assert served.predict("a", "b") == Probabilities(0.5, 0.25, 0.125, 1.0, True)
        with pytest.raises(ServerError, match="is no keras_entail model"):
            served.predict("a", "b")


@both
def test_a_busy_or_slow_server_is_tried_again_but_not_for_ever(server, protocol):
    with Client(server.urls[protocol], "entail", retries=2) as served:
        server.faults += ["UNAVAILABLE"] * 2
        assert served.predict("a", "b").valid
        server.faults += ["UNAVAILABLE"] * 4
        with pytest.raises(ServerError, match=r"queue is full \(3 tries\)"):
            served.predict("a", "b")
    assert len(server.requests) == 6
    server.faults[:] = [1.0, 1.0]
    slow = Client(server.urls[protocol], "entail", timeout=0.1, retries=1)
    with slow, pytest.raises(ServerError, match=r"(within 0\.1 s|DEADLINE_EXCEEDED).*2 tries"):
        slow.predict("a", "b")


@both
def test_a_request_that_the_server_cuts_off_is_sent_in_parts(server, trained, protocol):
    premises = [f"A man number {row} feeds dogs. " * 10 for row in range(40)]
    hypotheses, server.most_bytes = ["A man feeds dogs."] * 40, 3000
    with Client(server.urls[protocol], "entail", timeout=600) as served:
        found = served.predict(premises, hypotheses)
        assert_same(found, trained("attention").model.predict(premises, hypotheses))
        assert server.requests[1] < server.requests[0] / 3 < 40 / 3
        server.most_bytes = 0
        flag = "--rest_api_timeout_in_ms" if protocol == "rest" else "DEADLINE_EXCEEDED"
        with pytest.raises(ServerError, match=f"{flag}.*4 tries"):
            served.predict("a", "b")


@pytest.mark.parametrize(("tokens_a_second", "largest"), [(200, 1500), (10**6, 256 * 400)])
def test_requests_follow_the_model_s_speed(tokens_a_second, largest):
    pace, tokens, sizes = Pace(30), np.full(256, 400), []
    for _ in range(9):
        sent = tokens[: pace.rows(tokens)]
        sizes.append(sent.sum())
        pace.answered(sent, sent.sum() / tokens_a_second)
        pace.answered(np.array([5]), 0.1)
    assert max(sizes) / tokens_a_second < 15
    assert largest - 400 < sizes[-1] <= largest
    rows = np.array([b"dog " * 9, "\u72ac".encode() * 12], object)
    assert estimated_tokens(rows, rows).tolist() == [22, 40]


@both
def test_versions_and_the_server_s_own_error(server, protocol):
    for version in (1, "1", "stable"):
        with Client(server.urls[protocol], "entail", version=version) as served:
            assert served.predict("a", "b").valid
    missing = Client(server.urls[protocol], "entail", version=2)
    with missing, pytest.raises(ServerError, match=r"Servable not found for request: entail, 2$"):
        missing.predict("a", "b")
    assert len(server.requests) == 4


@pytest.mark.parametrize("scheme", ["http", "grpc"])
def test_no_server(scheme, capsys):
    assert (
        client.main([f"{scheme}://127.0.0.1:{free_port()}", "m", "a", "b", "--retries", "0"]) == 2
    )
    assert "Connection refused" in capsys.readouterr().err


@pytest.mark.parametrize("url", ["127.0.0.1:8501", "http://127.0.0.1:x", "http://127.0.0.1/v1/m"])
def test_what_is_no_server_s_address(url):
    with pytest.raises(InputError, match="expected a server such as"):
        Client(url, "entail")


def test_the_command_needs_no_tensorflow_for_rest(server, trained):
    command = [sys.executable, "-X", "importtime", "-m", "serving.client", server.urls["rest"]]
    result = subprocess.run(
        [*command, "entail", "--input", "-"],
        input="premise,hypothesis\nA long sentence about a dog.,Dogs\nCats,\n",
        capture_output=True,
        text=True,
    )
    assert "tensorflow" not in result.stderr
    first, second = map(json.loads, result.stdout.splitlines())
    expected = trained("attention").model.predict("A long sentence about a dog.", "Dogs")
    assert first["probabilities"] == pytest.approx(expected.probabilities, abs=1e-5)
    assert not second["valid"]


@pytest.mark.skipif(not shutil.which("tensorflow_model_server"), reason="it is not on the PATH")
def test_a_real_server(trained, exported, tmp_path):
    base, ports = exported("attention")[0].parent, {"grpc": free_port(), "http": free_port()}
    models = tmp_path / "models.config"
    models.write_text((base / "models.config").read_text().replace("/models/entail", str(base)))
    command = ["tensorflow_model_server", f"--port={ports['grpc']}", "--enable_batching=true"]
    command += [f"--rest_api_port={ports['http']}", f"--model_config_file={models}"]
    command += [f"--batching_parameters_file={base}/batching.config"]
    command += [f"--monitoring_config_file={base}/monitoring.config"]
    expected = trained("attention").model.predict(PREMISES, HYPOTHESES)
    with subprocess.Popen(command) as real:
        try:
            for scheme, port in ports.items():
                with Client(f"{scheme}://127.0.0.1:{port}", "entail", retries=10) as served:
                    assert_same(served.predict(PREMISES, HYPOTHESES), expected)
        finally:
            real.kill()


def test_check_and_classify_work_as_with_the_loaded_model(server, trained, write, capsys):
    model, url = trained("attention").model, server.urls["rest"]
    document, claim = "A poodle runs in a park. A man sleeps.", "A dog runs."
    path = str(write("document.txt", document))
    assert client.main(["check", url, "entail", "--document", path, claim]) == 0
    assert client.main(["classify", url, "entail", "--labels", "dog,man", document]) == 0
    checked, classified = map(json.loads, capsys.readouterr().out.splitlines())
    expected = model.check(document, claim)
    assert checked["probabilities"] == pytest.approx(expected.probabilities, abs=1e-4)
    assert checked["evidence"] == list(map(vars, expected.evidence))
    expected = model.classify(document, ["dog", "man"])
    assert classified["probabilities"] == pytest.approx(expected.probabilities, abs=1e-4)
