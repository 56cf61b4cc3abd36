"""Writing a file so that a kill, a full disk or another writer never leaves half of it."""

import contextlib
import errno
import logging
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock

_LOG = logging.getLogger(__name__)
PARTIAL = ".partial-"  # starts the name of a file that is still being written


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` once it is whole and on disk.

    Each writer has a path of its own. A link stays a link to the new file.
    """
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f"{PARTIAL}{secrets.token_hex(4)}-{path.name[-50:]}")
    try:
        temporary.touch(0o600 if target.exists() else 0o666, exist_ok=False)
        yield temporary
        flush(temporary)
        move(temporary, target)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):  # the user knows only `path`
            error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def move(new: Path, path: Path) -> None:
    """Puts a file in place. It gets the permissions and the owner of one that it replaces."""
    if path.exists():
        with contextlib.suppress(PermissionError):  # only to a group of one's own, unless root
            os.chown(new, -1 if os.geteuid() else path.stat().st_uid, path.stat().st_gid)
        shutil.copymode(path, new)
    new.replace(path)


def flush(path: Path) -> None:
    """Waits until a file, or a folder's list of names, is on disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # some file systems cannot, for folders
            raise
    finally:
        os.close(descriptor)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace")


def waited_for(lock_file: Path, holder: str) -> contextlib.AbstractContextManager[object]:
    """Takes a lock, and says so if it has to wait for its `holder`."""
    lock = filelock.FileLock(lock_file)
    try:
        return lock.acquire(timeout=0)
    except filelock.Timeout:
        _LOG.info("Waiting for %s", holder)
        return lock.acquire()
