"""`python -m benchmarks.sweep TASK ...`: runs that sweep, and reads its memory after each trial."""

import re
import resource
import subprocess
import sys
import time
from pathlib import Path


def main() -> int:
    started, memory = time.monotonic(), []
    command = [sys.executable, "-m", "trainers.sweep", *sys.argv[1:]]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr or ():
            print(line, end="", file=sys.stderr)
            if re.match(r"Trial \d+: val_", line):
                pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
                memory.append(pages * resource.getpagesize() >> 20)
    print("MiB after each trial:", *memory)
    print(f"Minutes in all: {(time.monotonic() - started) / 60:.1f}")
    return process.returncode


if __name__ == "__main__":
    sys.exit(main())
