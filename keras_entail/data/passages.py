"""A document that is a list of passages, however it was stored."""

import ast
import json
import re
import warnings
from collections.abc import Mapping

import numpy as np

from keras_entail.errors import InputError
from keras_entail.files.sheets import is_missing

Document = str | tuple[str, ...]  # one text, or its passages

# The columns of ragas and deepeval. None of these holds a mere premise.
PASSAGE_COLUMNS = ("retrieved_contexts", "retrieval_context", "contexts", "passages")
DOCUMENT_COLUMNS = ("document", *(name.replace("_", "") for name in PASSAGE_COLUMNS))

_TEXT_KEYS = ("text", "content", "page_content", "passage", "snippet")
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ARRAY = re.compile(rf"\[(?:{_QUOTED})(?:\s+(?:{_QUOTED}))+\]")  # numpy writes no commas


def as_document(value: object) -> Document:
    """Takes a text or a list. A passage is a string, or an object with one under a usual key."""
    if isinstance(value, str):
        return value
    if not isinstance(value, list | tuple | np.ndarray):
        raise InputError(f"a document must be a string or a list of passages, not {value!r:.60}")
    return tuple(map(_passage, value))


def in_cell(text: str) -> Document:
    """Reads a cell in which JSON, pandas or numpy has saved a list. Any other cell is its text."""
    if not re.fullmatch(r"""(?s)\s*\[\s*(?:["'{].*)?\]\s*""", text):
        return text
    if _ARRAY.fullmatch(cell := text.strip()):
        cell = f"[{','.join(re.findall(_QUOTED, cell))}]"
    for read in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):  # of escapes that Python does not know
                return as_document(read(cell))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return text


def _passage(passage: object) -> str:
    """A missing one stays in the list, so that the others keep their numbers."""
    fields = passage if isinstance(passage, Mapping) else getattr(passage, "__dict__", {})
    for text in (passage, *map(fields.get, _TEXT_KEYS)):
        if isinstance(text, str):
            return str(text)
    if not is_missing(passage):
        raise InputError(f"a passage must be a string, or have one as 'text', not {passage!r:.60}")
    return ""
