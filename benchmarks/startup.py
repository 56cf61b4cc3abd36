"""Times commands on one pair, as multiples of the time that importing TensorFlow takes.

python -m benchmarks.startup [--checkpoint hf://NAME]
"""

import argparse
import collections
import statistics
import subprocess
import sys
import time

from keras_entail.evaluation.tables import Table

_IMPORT = "import tensorflow, tensorflow_text, keras"
_PAIR = ["Nobody who keeps a pet is lonely.", "Nobody who keeps a small pet is lonely."]


def _seconds(arguments: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.startup", description=__doc__)
    parser.add_argument("--checkpoint", default="hf://cross-encoder/nli-deberta-v3-xsmall")
    parser.add_argument("--turns", type=int, default=3)
    arguments = parser.parse_args()
    checkpoint = f"predict {arguments.checkpoint}"
    jobs = ["predict nli-small", "explain nli-small", checkpoint, f"{checkpoint} --precision int8"]
    commands = {_IMPORT: ["-c", _IMPORT]}
    commands |= {job: ["-m", "keras_entail", *job.split(), *_PAIR] for job in jobs}
    _seconds(commands[jobs[-1]])  # the first use downloads and converts
    times = collections.defaultdict(list)
    for _ in range(arguments.turns):
        for name, command in commands.items():
            times[name].append(_seconds(command))
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    rows = [[name, f"{s:.1f}", f"{s / medians[_IMPORT]:.2f}"] for name, s in medians.items()]
    print(Table(["", "seconds", "times the import"], rows))


if __name__ == "__main__":
    main()
