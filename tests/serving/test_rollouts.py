"""The client against a server whose version changes, or whose queue is short."""

import numpy as np
import pytest

import serving
from serving.calling import remote, transports


class Rolling:
    """Serves a second version, with its classes in the other order, after some requests."""

    def __init__(self, after=1e9, keeps=True, tells=True, most_rows=1e9):
        self.after, self.keeps, self.tells, self.most_rows = after, keeps, tells, most_rows
        self.rows = []

    def pinned(self, target):
        return target

    def send(self, inputs, target):
        self.rows.append(rows := len(inputs["premise"]))
        latest = 1 + (len(self.rows) > self.after)
        if rows > self.most_rows:
            raise transports.TooMuch("HTTP 429")
        if (version := target.version or latest) != latest and not self.keeps:
            raise transports.NotFound("HTTP 404")
        order = slice(None, None, 1 if version == 1 else -1)
        outputs = {
            "classes": np.array([[b"yes", b"no"][order]] * rows, object),
            "probabilities": np.array([[1 / (1 + version), 0.0][order]] * rows),
            "label": np.array([b"yes"] * rows, object),
            "valid": np.ones(rows, bool),
        }
        return outputs, version if self.tells else None


def answers_of(server, rows=600):
    client = serving.Client("http://127.0.0.1:1", "entail")
    client._transport = server
    return {tuple(sorted(a.probabilities.items())) for a in client.predict(["A dog."] * rows, "A.")}


@pytest.mark.parametrize(
    ("options", "version"), [({}, 1), ({"keeps": False}, 2), ({"tells": False}, 2)]
)
def test_all_rows_of_a_call_are_answered_by_one_version(options, version):
    assert answers_of(Rolling(after=1, **options)) == {(("no", 0), ("yes", 1 / (1 + version)))}


def test_a_full_queue_makes_the_requests_smaller(monkeypatch):
    monkeypatch.setattr(remote, "_FIRST_PAUSE", 0)
    assert len(answers_of(server := Rolling(most_rows=40), rows=100)) == 1
    assert server.rows[:2] == [100, 25]


def test_no_rows_make_no_request():
    assert (answers_of(server := Rolling(), rows=0), server.rows) == (set(), [])
