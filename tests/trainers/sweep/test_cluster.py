import csv
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

IMPATIENT = """
import sys
from trainers.sweep import __main__, cluster
cluster.SILENCE_SECONDS = 8
sys.exit(__main__.main())
"""


@pytest.fixture
def start(tiny):
    processes = []

    def started(*flags, **variables):
        command = [sys.executable, "-c", IMPATIENT, *tiny, *map(str, flags)]
        environment = os.environ | {f"KERASTUNER_{k}": str(v) for k, v in variables.items()}
        processes.append(
            subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment)
        )
        return processes[-1]

    yield started
    for process in processes:
        process.kill()


def read_until(process, pattern):
    assert any(re.search(pattern, line) for line in process.stderr), f"it never said {pattern}"


def finished(chief, out):
    said = chief.communicate(timeout=120)[1]
    assert chief.returncode == 0, said
    assert (out / "best/model.keras").exists()
    return said, list(csv.DictReader((out / "leaderboard.csv").read_text().splitlines()))


def test_local_workers_of_which_one_is_killed_and_then_the_chief(start, tmp_path):
    flags = ["--workers", 2, "--out", tmp_path, "--search", "learning_rate=0.01,0.02,0.03,1e30"]
    chief = start(*flags, "--batch-size", 16)
    for _ in range(2):
        read_until(chief, "Training bag")
    workers = Path(f"/proc/{chief.pid}/task/{chief.pid}/children").read_text().split()
    os.kill(int(workers[0]), signal.SIGKILL)
    read_until(chief, "killed by signal 9")
    read_until(chief, r"Trial \d+: val_accuracy")
    chief.kill()
    chief.communicate(timeout=120)  # ends only once the workers have closed its pipe too
    said, rows = finished(start(*flags, "--batch-size", 16), tmp_path)
    assert "Resuming after" in said
    assert [bool(row["dev accuracy %"]) for row in rows] == [True, True, True, False]
    assert "the loss is not finite" in rows[-1]["note"]


def test_workers_with_disks_of_their_own(start, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        place = {"ORACLE_IP": "127.0.0.1", "ORACLE_PORT": free.getsockname()[1]}

    def member(name, *flags):
        return start("--trials", 2, "--out", tmp_path / name, *flags, TUNER_ID=name, **place)

    chief, doomed, stranger = member("chief"), member("a"), member("b", "--seed", 1)
    read_until(doomed, "Training bag")
    doomed.kill()
    read_until(stranger, "was not given the chief's")
    survivor = member("c")
    said, rows = finished(chief, tmp_path / "chief")
    assert "which fell silent" in said
    assert all(row["dev accuracy %"] for row in rows)
    assert (len(rows), stranger.wait(), survivor.wait(60)) == (2, 2, 0)
