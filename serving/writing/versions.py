"""Numbered versions under a base folder, which TF Serving may be polling.

The server loads any folder whose name is a number, whole or not, and ignores all other names.
"""

import contextlib
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from keras_entail.atomic import flush, waited_for

_RECORDS = ".exports"


@contextlib.contextmanager
def staging(base: Path) -> Iterator[Path]:
    """Yields a path to write an export to. Exports into one folder take turns."""
    records = base.absolute() / _RECORDS
    records.mkdir(parents=True, exist_ok=True)
    staged = records / "staged"
    with waited_for(records / "lock", f"another export into {base}"):
        if staged.exists():  # an export was killed
            shutil.rmtree(staged)
        try:
            yield staged
        finally:
            shutil.rmtree(staged, ignore_errors=True)


def publish(staged: Path, base: Path) -> Path:
    """Inside `staging`, renames a finished export to the next version, and returns its new path.

    An empty file records each number. One that was deleted to roll back is thus not given to
    another model, which a server that had not yet noticed would never load.
    """
    for path in (*staged.rglob("*"), staged):
        flush(path)
    names = (entry.name for folder in (base, staged.parent) for entry in folder.iterdir())
    number = max((int(name) for name in names if re.fullmatch("[0-9]+", name)), default=0) + 1
    (staged.parent / str(number)).touch()
    flush(staged.parent)
    version = staged.rename(base / str(number))
    flush(base)
    return version
