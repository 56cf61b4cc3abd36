"""The one way in for text files: compression, archives, encodings and line ends."""

import codecs
import contextlib
import dataclasses
import gzip
import io
import os
import sys
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from keras_entail.errors import InputError

PathLike = str | os.PathLike[str]

MAX_LINE_CHARACTERS = 2**24
_ZIP_MAGIC = b"PK\x03\x04"
_GZIP_MAGIC = b"\x1f\x8b"
_READ_ERRORS = (OSError, EOFError, zlib.error, zipfile.BadZipFile, UnicodeError)


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("keras_entail.windows_1252", _as_windows_1252)


@dataclasses.dataclass(frozen=True)
class TextFile:
    """A file, standard input (the path `-`), or a member of a zip archive."""

    path: Path
    member: str | None = None

    @classmethod
    def at(cls, place: "PathLike | TextFile") -> "TextFile":
        """Returns the file at `place`; an archive stands for the only file in it."""
        if isinstance(place, TextFile):
            return place
        path = Path(place)
        if not is_archive(path):
            return cls(path)
        members = archive_members(path)
        if any(file.member == "[Content_Types].xml" for file in members):
            raise InputError(f"{path}: is a spreadsheet or document; save it as CSV")
        if len(members) != 1:
            raise InputError(
                f"{path}: the archive holds {len(members)} files where one was expected; "
                "unpack the one you mean, or give a corpus's archive to --data"
            )
        return members[0]

    @property
    def name(self) -> str:
        """The file's name without its folders."""
        return PurePosixPath(self.member).name if self.member else self.path.name

    def __str__(self) -> str:
        if str(self.path) == "-":
            return "standard input"
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Streams the lines, numbered from 1 and without their ends."""
        number = 0
        try:
            with contextlib.ExitStack() as stack:
                text = _decoded(self._open(stack))
                stack.callback(text.detach)  # leaves standard input open
                while line := text.readline(MAX_LINE_CHARACTERS + 1):
                    number += 1
                    if len(line) > MAX_LINE_CHARACTERS:
                        raise InputError(
                            f"{self}:{number}: the line has over {MAX_LINE_CHARACTERS:,} characters"
                        )
                    if number == 1 and "\0" in line:
                        raise InputError(f"{self}:1: is a binary file, not text")
                    yield number, line.removesuffix("\n")
        except _READ_ERRORS as error:
            where = f"{self}:{number + 1}" if number else str(self)
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"{where}: cannot be read: {cause}") from error

    def _open(self, stack: contextlib.ExitStack) -> Any:
        stream: IO[bytes] | gzip.GzipFile
        if str(self.path) == "-":
            stream = sys.stdin.buffer
        elif self.member:
            archive = stack.enter_context(zipfile.ZipFile(self.path))
            stream = stack.enter_context(archive.open(self.member))
        else:
            stream = stack.enter_context(self.path.open("rb"))
        if _peek(stream).startswith(_GZIP_MAGIC):
            stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
        return stream


def _peek(stream: Any) -> bytes:
    return bytes(stream.peek(4)[:4])


def _decoded(stream: Any) -> io.TextIOWrapper:
    start = _peek(stream)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return io.TextIOWrapper(stream, "utf-16")
    for encoding, zeros, letters in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
        if start[zeros::2] == b"\0\0" and all(start[letters::2]):
            return io.TextIOWrapper(stream, encoding)
    return io.TextIOWrapper(stream, "utf-8-sig", errors="keras_entail.windows_1252")


def is_archive(path: Path) -> bool:
    """Whether `path` is a zip archive, whatever its name."""
    try:
        if not path.is_file():  # opening a pipe to look would use up its start
            return False
        with path.open("rb") as file:
            return file.read(4) == _ZIP_MAGIC
    except OSError:
        return False  # reading it will say why


def archive_members(path: Path) -> list[TextFile]:
    """Lists an archive's files, without those that macOS adds."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
    except _READ_ERRORS as error:
        raise InputError(f"{path}: is a damaged zip archive: {error}") from error
    files = [TextFile(path, name) for name in names if not name.startswith("__MACOSX/")]
    return [file for file in files if not file.name.startswith(".")]
