"""`python -m benchmarks.serving PAIRS VERSION_DIR...`: exports from raw strings, in a session."""

import argparse
import concurrent.futures
import itertools
import resource
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tabulate import tabulate

from keras_entail.cli import runtime
from keras_entail.cli.quiet import quiet_tensorflow
from keras_entail.data.reader import read_pairs
from keras_entail.networks.onednn import use_onednn

if TYPE_CHECKING:
    from serving.verifying.session import Session

_BATCH, _BATCHES, _SINGLES, _THREADS, _STAGES = 256, 38, 2000, 8, 10


def main() -> int:
    parser = runtime.Parser("python -m benchmarks.serving", __doc__)
    parser.add_argument("pairs", metavar="PAIRS", help="a file of pairs; its parses are not used")
    parser.add_argument("versions", nargs="+", type=Path, metavar="VERSION_DIR")
    parser.add_argument("--soak", type=int, metavar="N", help="send N requests from 8 threads")
    use_onednn()
    quiet_tensorflow()
    _run(parser.parse_args())  # not by `runtime.run`, which tunes malloc as no server would
    return 0


def _run(arguments: argparse.Namespace) -> None:
    from serving.verifying.session import Session

    pairs = np.array(
        [(p.premise, p.hypothesis) for p in read_pairs(arguments.pairs, labelled=False)], object
    )
    rows = []
    for version in arguments.versions:
        with Session(version) as session:
            found = (
                _soak(session, pairs, arguments.soak) if arguments.soak else _speed(session, pairs)
            )
        rows.append({"model": version.parent.name, **found})
    print(tabulate(rows, "keys", "github", floatfmt=".2f"))


def _ask(session: "Session", pairs: np.ndarray, start: int, rows: int) -> Any:
    batch = pairs.take(range(start, start + rows), axis=0, mode="wrap")
    return session.run({"premise": batch[:, 0], "hypothesis": batch[:, 1]})


def _speed(session: "Session", pairs: np.ndarray) -> dict[str, Any]:
    def seconds(rows: int, requests: int) -> np.ndarray:
        _ask(session, pairs, 0, rows)
        times = [time.perf_counter()]
        for request in range(requests):
            _ask(session, pairs, request * rows, rows)
            times.append(time.perf_counter())
        return np.diff(times)

    median, slow = np.percentile(seconds(1, _SINGLES), [50, 99]) * 1000
    rate = round(_BATCH / seconds(_BATCH, _BATCHES).mean())
    awkward = pairs.take(range(_BATCH), axis=0, mode="wrap")
    awkward[:2] = [["a" * 10**7] * 2, ["word " * 512] * 2]
    start = time.perf_counter()
    _ask(session, awkward, 0, _BATCH)
    return {
        "median ms": median,
        "99th percentile ms": slow,
        f"pairs a second at {_BATCH}": rate,
        "ms for such a batch with two long rows": round((time.perf_counter() - start) * 1000),
    }


def _soak(session: "Session", pairs: np.ndarray, requests: int) -> dict[str, Any]:
    """Each request has a new word, which a cache would keep. An error ends the run."""
    expected = [_ask(session, pairs, row, 1) for row in range(min(len(pairs), _SINGLES))]

    def send(numbers: range) -> int:
        wrong = 0
        for number in numbers:
            row = number % len(expected)
            premise, hypothesis = pairs[row]
            outputs = session.run(
                {"premise": [premise, f"w{number}"], "hypothesis": [hypothesis, "a"]}
            )
            floats = (name for name, array in outputs.items() if array.dtype == np.float32)
            wrong += not all(
                np.allclose(outputs[k][0], expected[row][k][0], atol=1e-4) for k in floats
            )
        return wrong

    wrong, memory = 0, []
    with concurrent.futures.ThreadPoolExecutor(_THREADS) as pool:
        for start, end in itertools.pairwise(np.linspace(0, requests, _STAGES + 1, dtype=int)):
            wrong += sum(pool.map(send, (range(start + i, end, _THREADS) for i in range(_THREADS))))
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            memory.append(str(pages * resource.getpagesize() >> 20))
    if wrong:
        raise SystemExit(f"{wrong} of {requests} answers differ from those of one thread")
    return {"requests": requests, "MiB after each tenth": " ".join(memory)}


if __name__ == "__main__":
    sys.exit(main())
