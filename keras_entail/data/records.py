"""Rows whose fields have names: JSON objects, and a program's own mappings."""

import functools
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from keras_entail.data.columns import RECORD, Columns, Field, Row, plain_name
from keras_entail.data.passages import DOCUMENT_COLUMNS, as_document
from keras_entail.errors import InputError
from keras_entail.files import Line
from keras_entail.files.sheets import cell_text

_AS_WRITTEN = json.JSONDecoder(parse_int=str, parse_float=str)
_AS_NUMBERS = json.JSONDecoder(
    parse_int=lambda digits: int(digits) if len(digits) < 100 else digits,
    parse_constant=lambda name: None,
)


def json_rows(source: str, lines: Iterable[Line], columns: Columns) -> Iterator[Row]:
    """Reads one object from each line."""
    line = ""

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        nonlocal line
        for number, line in lines:
            if not line.strip():
                continue
            try:
                record = _AS_WRITTEN.decode(line)
            except (json.JSONDecodeError, RecursionError) as error:
                cause = getattr(error, "msg", "nested too deeply")
                raise InputError(
                    f"{source}:{number}: is not a whole JSON object: {cause}"
                ) from error
            if not isinstance(record, dict):
                raise InputError(f"{source}:{number}: expected a JSON object with named fields")
            yield number, record

    for number, cells in record_rows(source, records(), columns):
        if columns.whole:
            cells[RECORD] = _AS_NUMBERS.decode(line)
        yield number, cells


def record_rows(
    source: str, records: Iterable[tuple[int, Mapping[Any, Any]]], columns: Columns
) -> Iterator[Row]:
    """Rows may differ in their keys. One without a label has none, but some row must have one."""
    first: tuple[list[str], str] | None = None
    labelled = told = False

    @functools.lru_cache(maxsize=64)
    def fields_in(keys: tuple[Any, ...]) -> list[tuple[str, Any, Field]]:
        nonlocal first, labelled, told
        header, where = list(map(str, keys)), f"{source}:{number}"
        found = columns.require(header, where, optional="label")
        first, labelled = first or (header, where), labelled or "label" in found
        told = told or columns.tell_of_predictions(header, source)
        return [(part, keys[header.index(field.name)], field) for part, field in found.items()]

    for number, record in records:
        cells: dict[str, Any] = {}
        for part, key, field in fields_in(tuple(record)):
            value = record[key]
            if field.path or not isinstance(value, str):
                value = field_text(part, field, value, f"{source}:{number}")
            cells[part] = value
        yield number, cells
    if first and not labelled:
        columns.require(*first)


def field_text(part: str, field: Field, value: Any, where: str) -> str:
    """Returns the text of a part, given its column's value."""
    try:
        value = field.within(value)
    except KeyError as error:
        if part == "label":
            return ""
        raise InputError(f"{where}: has no field {str(field)!r} for the {part}") from error
    if isinstance(value, list | tuple | np.ndarray) and (
        part == "document" or (part == "premise" and plain_name(field.name) in DOCUMENT_COLUMNS)
    ):
        try:
            return json.dumps(as_document(value), ensure_ascii=False)  # as a table's cell holds it
        except InputError as error:
            raise InputError(f"{where}: {error}") from error
    if isinstance(value, Mapping | list | tuple | np.ndarray) or (
        isinstance(value, bool) and part != "label"
    ):
        nested = f"; name a field in it, as in --columns {part}={field}.FIELD"
        advice = nested if isinstance(value, Mapping) else ""
        raise InputError(f"{where}: {str(field)!r} must be text, not {value!r:.60}{advice}")
    return cell_text(value)
