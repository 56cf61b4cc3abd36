"""What every command does around its job: logging, errors and the process's settings."""

import argparse
import contextlib
import ctypes
import io
import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from tqdm.contrib.logging import logging_redirect_tqdm

from keras_entail.cli.quiet import quiet_tensorflow
from keras_entail.errors import InputError
from keras_entail.networks.onednn import use_onednn

_PACKAGES = ("keras_entail", "trainers", "serving")


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line. Flags cannot be shortened, so a new one breaks no script."""

    def __init__(self, prog: str, description: str | None = None, **options: object) -> None:
        defaults = {"formatter_class": argparse.RawDescriptionHelpFormatter, "allow_abbrev": False}
        super().__init__(prog, description=description, **{**defaults, **options})  # type: ignore[arg-type]

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


class IntermixedParser(Parser):
    """Takes positional arguments after flags too, as in `check RUN --document FILE CLAIM`."""

    def _match_arguments_partial(self, actions: Any, arg_strings_pattern: str) -> list[int]:
        # Before Python 3.13, an optional positional is given up as empty at the first flag.
        counts = list(super()._match_arguments_partial(actions, arg_strings_pattern))
        while counts and counts[-1] == 0 and "O" in arg_strings_pattern:
            counts.pop()
        return counts


def run(
    parser: argparse.ArgumentParser,
    job: Callable[[argparse.Namespace], None],
    argv: Sequence[str] | None,
) -> int:
    """Parses the flags, does the job and returns the exit status."""
    arguments = parser.parse_args(argv)
    os.environ["KERAS_BACKEND"] = "tensorflow"
    if "int8" in (vars(arguments).get(flag) for flag in ("precision", "teacher_precision")):
        use_onednn()
    quiet_tensorflow()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label in an ASCII locale
    keep_freed_memory()
    try:
        with _logging_to_stderr():
            job(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has all it wants. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    return 0


def keep_freed_memory() -> None:
    """Stops glibc from returning each step's tensors to the kernel and faulting them in again."""
    if sys.platform != "linux" or any(name.startswith("MALLOC_") for name in os.environ):
        return
    trim_threshold, top_pad, mmap_threshold = -1, -2, -3  # from malloc.h
    with contextlib.suppress(OSError, AttributeError):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 256 << 20)
        mallopt(top_pad, 64 << 20)
        mallopt(mmap_threshold, 32 << 20)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()


@contextlib.contextmanager
def _logging_to_stderr() -> Iterator[None]:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    loggers = [logging.getLogger(name) for name in _PACKAGES]
    for logger in loggers:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False  # TensorFlow's logging adds a handler to the root logger
    try:
        with logging_redirect_tqdm(loggers):
            yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
            logger.propagate = True
