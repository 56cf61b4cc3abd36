"""Keeps TensorFlow's notices off a command's standard error, without importing TensorFlow."""

import contextlib
import logging
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

_LEVEL = "TF_CPP_MIN_LOG_LEVEL"
_STDERR = 2
_NOTICE = re.compile(rb"^(WARNING: All log messages before absl|[IWE]\d{4} [\d:.]+ ).*\n", re.M)


def quiet_tensorflow() -> None:
    """To see its notices all the same, set `TF_CPP_MIN_LOG_LEVEL` to less than 3."""
    logging.getLogger("tensorflow").setLevel(logging.ERROR)
    if os.environ.setdefault(_LEVEL, "3") == "3" and _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


class _Finder(MetaPathFinder):
    """Filters the import: some notices, such as oneDNN's, come before that variable is read."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "tensorflow" else None
        if spec and spec.loader:
            loader: Any = spec.loader
            loader.exec_module = _without_notices()(loader.exec_module)
        return spec


_FINDER = _Finder()


@contextlib.contextmanager
def _without_notices() -> Iterator[None]:
    """Holds back what native code writes to standard error, and then passes on the rest of it."""
    with contextlib.ExitStack() as stack:
        try:
            stderr = stack.enter_context(os.fdopen(os.dup(_STDERR), "wb"))
            held = stack.enter_context(tempfile.TemporaryFile())
        except OSError:  # no standard error, or no folder to write in
            yield
            return
        os.dup2(held.fileno(), _STDERR)
        try:
            yield
        finally:
            os.dup2(stderr.fileno(), _STDERR)
            held.seek(0)
            stderr.write(_NOTICE.sub(b"", held.read()))
