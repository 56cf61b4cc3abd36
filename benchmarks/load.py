"""Puts `keras-entail serve` under load on loopback, or runs a model on Spark.

    python -m benchmarks.load MODEL PAIRS_FILE [--precision int8]
    python -m benchmarks.load MODEL PAIRS_FILE --spark 100000

Every answer is compared with that of `load`. First 16 clients send requests of each size, and their
pairs a second are set against those of `load` in batches. Then 32 clients send single pairs for a
minute, with a third of the requests bad, while the server's memory is read.
"""

import argparse
import concurrent.futures
import http.client
import itertools
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import Any

import keras_entail
from keras_entail.cli import runtime

_BAD = (b"{", b'{"premise": 5, "hypothesis": "A."}', b'{"premise": "A."}', b"\xff")
Pairs = Sequence[tuple[str, str]]


def _differs(found: dict[str, float], expected: Any) -> bool:
    return any(abs(found[name] - p) > 1e-4 for name, p in expected.probabilities.items())


def _client(
    port: int, pairs: Pairs, expected: Sequence[Any], size: int, seconds: float, bad: bool
) -> int:
    """Returns how many pairs were answered, and raises at the first answer that is wrong."""
    connection, end, done = (
        http.client.HTTPConnection("127.0.0.1", port),
        time.monotonic() + seconds,
        0,
    )
    starts = range(0, len(pairs) - size + 1, size)
    bodies = [
        json.dumps([{"premise": p, "hypothesis": h} for p, h in pairs[n : n + size]])
        for n in starts
    ]
    for turn, (start, body) in enumerate(itertools.cycle(zip(starts, bodies, strict=True))):
        if time.monotonic() > end:
            break
        wrong = bad and turn % 3 == 2
        connection.request("POST", "/predict", _BAD[turn % len(_BAD)] if wrong else body)
        answers = json.load(response := connection.getresponse())
        if response.status // 100 != (4 if wrong else 2):
            raise RuntimeError(f"HTTP {response.status}: {answers}")
        for row, answer in enumerate(() if wrong else answers, start):
            if _differs(answer["probabilities"], expected[row]):
                raise RuntimeError(f"{pairs[row]} gave {answer}")
            done += 1
    return done


def _megabytes(port: int) -> int:
    (connection := http.client.HTTPConnection("127.0.0.1", port)).request("GET", "/metrics")
    text = connection.getresponse().read().decode()
    return round(float(re.findall(r"\nprocess_resident_memory_bytes (.*)", text)[0]) / 2**20)


def _under_load(arguments: argparse.Namespace, model: Any, pairs: Pairs) -> None:
    expected, started = model.predict(*zip(*pairs, strict=True)), time.monotonic()
    model.predict(*zip(*pairs, strict=True))
    speed = len(pairs) / (time.monotonic() - started)
    command = [sys.executable, "-m", "keras_entail", "serve", arguments.model, "--port", "0"]
    server = subprocess.Popen(
        [*command, "--precision", model.precision], stderr=subprocess.PIPE, text=True
    )
    try:
        port = int(
            next(line for line in server.stderr or () if "Serving" in line)
            .strip("/\n")
            .rpartition(":")[2]
        )
        for clients, size, seconds in ((16, 1, 8), (16, 16, 8), (16, 64, 8), (32, 1, 60)):
            with concurrent.futures.ThreadPoolExecutor(clients) as pool:
                started, share = time.monotonic(), len(pairs) // clients
                parts = (slice(n * share, (n + 1) * share) for n in range(clients))
                runs = [
                    pool.submit(_client, port, pairs[p], expected[p], size, seconds, clients == 32)
                    for p in parts
                ]
                memory = []
                while concurrent.futures.wait(runs, timeout=10).not_done:
                    memory.append(_megabytes(port))
            served = sum(run.result() for run in runs) / (time.monotonic() - started)
            print(
                f"{clients} clients, {size} to a request: {served:.0f} pairs a second, "
                f"{served / speed:.0%} of {speed:.0f}; MiB {memory}"
            )
    finally:
        server.terminate()


def _on_spark(model: Any, pairs: Pairs, count: int) -> None:
    import pyspark
    from pyspark.sql import SparkSession

    from serving import spark

    expected = model.predict(*zip(*pairs, strict=True))
    # Executors of a local cluster are started from these.
    os.environ.update(SPARK_HOME=pyspark.__path__[0], PYSPARK_PYTHON=sys.executable)
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_SCALA_VERSION="2.13")
    session = (
        SparkSession.builder.master("local-cluster[2,1,1024]")
        .config(map={"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"})
        .getOrCreate()
    )
    rows = [(n % len(pairs), *pairs[n % len(pairs)]) for n in range(count)]
    frame = session.createDataFrame(rows, "row int, premise string, hypothesis string")
    found = spark.predict(frame, model).select("row", "probabilities").collect()
    different = sum(_differs(row[1], expected[row[0]]) for row in found)
    print(f"{different} of {len(found):,} answers differ")


def _run(arguments: argparse.Namespace) -> None:
    model = keras_entail.load(arguments.model, precision=arguments.precision)
    pairs = [(p.premise, p.hypothesis) for p in keras_entail.data.read_pairs(arguments.pairs)]
    if arguments.spark:
        _on_spark(model, pairs, arguments.spark)
    else:
        _under_load(arguments, model, pairs[: arguments.rows])


if __name__ == "__main__":
    parser = runtime.Parser("python -m benchmarks.load", __doc__)
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("pairs", metavar="PAIRS_FILE")
    parser.add_argument("--precision")
    parser.add_argument("--rows", type=int, default=2048, help="of the file (default: %(default)s)")
    parser.add_argument("--spark", type=int, metavar="ROWS")
    raise SystemExit(runtime.run(parser, _run, None))
