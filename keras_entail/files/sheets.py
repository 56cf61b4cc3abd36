"""The rows of Excel workbooks and Parquet files."""

import contextlib
import datetime
import itertools
import json
import math
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO, Any, Self

from keras_entail.files.limits import MAX_HELD_BYTES, RefusalError, check_unpacked

Line = tuple[int, str]

_ROWS_AT_ONCE = 1024
_ROWS_TO_JUDGE_A_SHEET = 30


class Cells(str):
    """A line whose cells are known. As text, it has tabs between them."""

    cells: list[str]

    def __new__(cls, values: Iterable[object]) -> Self:
        cells = list(map(cell_text, values))
        line = super().__new__(cls, "\t".join(cells))
        line.cells = cells
        return line


def cell_text(value: object) -> str:
    """Spells a typed value as it would stand in a text file."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


@contextlib.contextmanager
def _read_as(kind: str) -> Iterator[None]:
    """These libraries meet a damaged file with errors of any type."""
    try:
        yield
    except RefusalError:
        raise
    except Exception as error:
        raise OSError(f"as {kind}: {error!s:.200}") from error


def workbook_lines(file: IO[bytes], sheet: str | None) -> Iterator[Line]:
    """Yields a sheet's rows by their numbers. A formula gives the value that was saved with it."""
    import openpyxl
    from openpyxl.utils.escape import unescape

    with _read_as("an .xlsx workbook"):
        members = zipfile.ZipFile(file).infolist()
        packed = sum(member.compress_size for member in members)
        check_unpacked(sum(member.file_size for member in members), packed, MAX_HELD_BYTES)
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it drops
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        for each in book.worksheets:
            each.reset_dimensions()  # many programs write wrong ones
        for number, row in enumerate(_choose(book, sheet).values, 1):
            yield number, Cells(unescape(v) if isinstance(v, str) else v for v in row)


def _choose(book: Any, name: str | None) -> Any:
    """Without a `name`, takes the only visible sheet that has a table, or else the first."""

    def has_table(sheet: Any) -> bool:
        rows = itertools.islice(sheet.values, _ROWS_TO_JUDGE_A_SHEET)
        return any(sum(value is not None for value in row) > 1 for row in rows)

    if name is None:
        found = [s for s in book.worksheets if s.sheet_state == "visible" and has_table(s)]
        found = found or book.worksheets[:1]
    else:
        found = [s for s in book.worksheets if s.title.casefold() == name.casefold()]
    if len(found) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in found or book.worksheets)
        raise RefusalError(f"it has the sheets {titles}; name one of them, as in FILE.xlsx#SHEET")
    return found[0]


def parquet_lines(file: IO[bytes]) -> Iterator[Line]:
    """Yields the columns' names as line 1, and then the rows."""
    from pyarrow import parquet

    with _read_as("Parquet"):
        about, size, unpacked = parquet.read_metadata(file), file.seek(0, 2), 0
        # Not against the columns' own sizes: on a damaged file, `group.column` aborts the process.
        for group in map(about.row_group, range(about.num_row_groups)):
            check_unpacked(group.total_byte_size, size, MAX_HELD_BYTES)
        # As dictionaries, so that one long string in every row is not copied for each.
        texts = [
            c.path
            for c in about.schema
            if c.physical_type == "BYTE_ARRAY" and not c.max_repetition_level
        ]
        table = parquet.ParquetFile(file, read_dictionary=texts, pre_buffer=False)
        yield 1, Cells(table.schema_arrow.names)
        batches = (
            batch
            for group in range(about.num_row_groups)
            for batch in table.iter_batches(_ROWS_AT_ONCE, [group], use_threads=False)
        )
        rows = (row for batch in batches for row in zip(*map(_values, batch.columns), strict=True))
        for number, line in enumerate(map(Cells, rows), 2):
            unpacked += len(line) + 1
            check_unpacked(unpacked, size)
            yield number, line


def _values(column: Any) -> list[Any]:
    if not hasattr(column, "dictionary"):
        return list(column.to_pylist())
    used = column.indices.unique()
    values = dict(zip(used.to_pylist(), column.dictionary.take(used).to_pylist(), strict=True))
    return [values[index] for index in column.indices.to_pylist()]
