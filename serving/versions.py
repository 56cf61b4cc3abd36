"""Numbered versions under a base folder, which TF Serving may be polling."""

import errno
import re
from pathlib import Path


def publish(staged: Path, base: Path) -> Path:
    """Renames a finished export to the next version number, and returns its new path."""
    while True:
        taken = [int(e.name) for e in base.iterdir() if re.fullmatch("[0-9]+", e.name)]
        version = base / str(max(taken, default=0) + 1)
        try:
            return staged.rename(version)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):  # another export was faster
                raise
