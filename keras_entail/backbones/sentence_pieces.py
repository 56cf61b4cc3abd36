"""A SentencePiece tokenizer that splits as `transformers` does, from either kind of file."""

import base64
import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError

from keras_entail.errors import InputError
from keras_entail.text.sentence_piece import SentencePieceTokenizer

Step = Sequence[str]  # see `SentencePieceTokenizer`
Read = tuple[SentencePieceTokenizer, dict[str, int]]

# The fields of SentencePiece's model file that are read or written here.
_SCHEMA = """
name: "pieces.proto"
message_type { name: "Piece"
  field { name: "text" number: 1 type: TYPE_STRING }
  field { name: "score" number: 2 type: TYPE_FLOAT }
  field { name: "kind" number: 3 type: TYPE_INT32 default_value: "1" } }
message_type { name: "Training"
  field { name: "algorithm" number: 3 type: TYPE_INT32 default_value: "1" } }
message_type { name: "Normalizer"
  field { name: "table" number: 2 type: TYPE_BYTES }
  field { name: "prefix_space" number: 3 type: TYPE_BOOL }
  field { name: "tidy_spaces" number: 4 type: TYPE_BOOL } }
message_type { name: "Model"
  field { name: "pieces" number: 1 type_name: "Piece" label: LABEL_REPEATED }
  field { name: "training" number: 2 type_name: "Training" }
  field { name: "normalizer" number: 3 type_name: "Normalizer" } }
"""
_UNIGRAM = 1
_NORMAL, _UNKNOWN, _CONTROL = 1, 2, 3

# Sums of such scores are exact in float32, so that "0 00" ties with "00 0" as in `tokenizers`.
_SCORE_STEP = 2**-13

_SPACE_MARK = "\u2581"
_SPACE = r"[\s\v\x{85}\p{Z}]"
_LOWER = (("\u03a3", "\u03c3"), ("lower",))  # letter by letter, and so with no final sigma

# SentencePiece's table composes a letter with its marks. `tokenizers` does so only where they are
# under 6 bytes together. These rewrites part the others by control characters that the table drops.
_MARK = r"[\pM\x{1160}-\x{11ff}\x{ff9e}\x{ff9f}]"
_PARTINGS = (
    (f"({_MARK})", "\x01\\1"),
    (rf"((?:\x01{_MARK})+)", "\\1\x02"),
    (r"([\x03-\x{7ff}])\x01([\x{80}-\x{ffff}])\x02", r"\1\2"),
    (r"([\x{800}-\x{ffff}])\x01([\x{80}-\x{7ff}])\x02", r"\1\2"),
    (r"([\x03-\x7f])\x01([\x{80}-\x{7ff}])\x01([\x{80}-\x{7ff}])\x02", r"\1\2\3"),
)


def from_description(found: Mapping[str, Any], options: Mapping[str, Any], path: Path) -> Read:
    """Reads the content of a `tokenizer.json` whose model is Unigram."""
    model, table = found["model"], b""
    steps: list[Step] = []
    if model.get("byte_fallback"):
        raise InputError(f"{path}: falls back on bytes, which is not supported")
    parts = [*_parts(found["normalizer"], "normalizers")]
    parts += _parts(found["pre_tokenizer"], "pretokenizers")
    _check(options, path)
    if "do_lower_case" in options and "XLM" not in options.get("tokenizer_class", ""):
        parts = [part for part in parts if part["type"] != "Lowercase"]
        steps += _LOWER * bool(options["do_lower_case"])
    has_table = any(part.get("precompiled_charsmap") for part in parts)
    for part in parts:
        if part["type"] == "Precompiled":
            table = base64.b64decode(part["precompiled_charsmap"] or "")
        elif part["type"] != "Strip" or not has_table:
            steps += _steps(part, path, after_table=bool(table))
    if not any(part["type"] == "Metaspace" for part in parts):
        raise InputError(f"{path}: does not mark spaces as SentencePiece does")
    marks = {token["content"] for token in found["added_tokens"]}
    return _tokenizer(model["vocab"], model["unk_id"], marks, table, steps)


def from_model_file(path: Path, options: Mapping[str, Any]) -> Read:
    """Reads DeBERTa's `spm.model` or XLM-R's `sentencepiece.bpe.model`."""
    try:
        model = _model_class().FromString(path.read_bytes())
    except DecodeError as error:
        raise InputError(f"{path}: is cut short or is not a SentencePiece model") from error
    unknown = [number for number, piece in enumerate(model.pieces) if piece.kind == _UNKNOWN]
    if model.training.algorithm != _UNIGRAM or not unknown:
        raise InputError(f"{path}: is not a unigram model of SentencePiece")
    _check(options, path)
    pieces = [(piece.text, piece.score) for piece in model.pieces]
    marks = {piece.text for piece in model.pieces if piece.kind == _CONTROL}
    steps: list[Step] = [*_LOWER] if options.get("do_lower_case") else []
    if path.name != "spm.model":  # XLM-R has four marks where its file has three
        first = ("<s>", "<pad>", "</s>", "<unk>")
        pieces, marks, unknown = [*((mark, 0.0) for mark in first), *pieces[3:]], {*first}, [3]
        steps = [(r"\x{85}", " ")]
    if not model.normalizer.table:
        steps += [(f"{_SPACE}+", " "), (" $", ""), ("^([^ ])", r" \1")]
    return _tokenizer(pieces, unknown[0], marks, model.normalizer.table, steps)


def _check(options: Mapping[str, Any], path: Path) -> None:
    if options.get("add_prefix_space") is False:
        raise InputError(f"{path}: is used with add_prefix_space false, which is not supported")


def _parts(step: Mapping[str, Any] | None, key: str) -> Iterator[Mapping[str, Any]]:
    if step and step["type"] == "Sequence":
        for inner in step[key]:
            yield from _parts(inner, key)
    elif step:
        yield step


def _steps(part: Mapping[str, Any], path: Path, after_table: bool) -> Sequence[Step]:
    """Translates one step. After a table, SentencePiece tidies the spaces and adds the first."""
    kind, pattern = part["type"], part.get("pattern", {}).get("Regex")
    prefixed = part.get("add_prefix_space", True) and part.get("prepend_scheme") != "never"
    if kind == "Metaspace" and part["replacement"] == _SPACE_MARK and prefixed:
        return [] if after_table else [(f"^([^ {_SPACE_MARK}])", r" \1")]
    if after_table:
        if kind == "WhitespaceSplit":  # the one space that the usual table leaves as it is
            return [(r"\x{85}", " ")]
        if (pattern, part.get("content")) == (" {2,}", " "):
            return []
    elif kind == "WhitespaceSplit":
        return [(f"{_SPACE}+", " "), (" $", "")]
    elif kind == "Strip":
        ends = {"strip_left": f"^{_SPACE}+", "strip_right": f"{_SPACE}+$"}
        return [(spaces, "") for end, spaces in ends.items() if part[end]]
    elif kind == "Lowercase":
        return _LOWER
    elif kind in ("NFC", "NFD", "NFKC", "NFKD"):
        return [(kind,)]
    elif kind == "Replace" and pattern in (" {2,}", r"\s+", r"\s{2,}|[\n\r\t]"):
        return [(pattern.replace(r"\s", _SPACE), part["content"].replace("\\", r"\\"))]
    raise InputError(f"{path}: has the step {part!s:.120}, which is not supported")


def _tokenizer(
    pieces: Sequence[Any], unknown: int, marks: Collection[str], table: bytes, steps: list[Step]
) -> Read:
    model, ids = _model_class()(), {}
    for number, (text, score) in enumerate(pieces):
        kind = _UNKNOWN if number == unknown else _CONTROL if text in marks else _NORMAL
        # `tokenizers` splits at spaces first, so it never finds a piece that has one inside.
        if not text or text in ids or "\0" in text or _SPACE_MARK in text[1:]:
            text, kind = f"no piece {number}", _CONTROL
        model.pieces.add(text=text, score=round(score / _SCORE_STEP) * _SCORE_STEP, kind=kind)
        ids[text] = number
    model.normalizer.table = table
    model.normalizer.prefix_space = model.normalizer.tidy_spaces = bool(table)
    serialized = base64.b64encode(model.SerializeToString()).decode()
    if table:
        parted, whole = SentencePieceTokenizer(serialized)(
            tf.constant(["a \x01\x02", "a"])
        ).to_list()
        steps = [*steps, *_PARTINGS] if parted == whole else steps
    return SentencePieceTokenizer(serialized, steps), ids


@functools.cache
def _model_class() -> Any:
    pool = descriptor_pool.DescriptorPool()
    pool.Add(text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto()))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))
