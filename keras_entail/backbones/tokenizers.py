"""A checkpoint's tokenizer, from `tokenizer.json` or from the older files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import keras

from keras_entail.backbones import sentence_pieces, tokenizer_settings
from keras_entail.backbones.hub import SENTENCE_PIECES, TOKENIZER
from keras_entail.errors import InputError
from keras_entail.runs.folder import read_json
from keras_entail.text.subwords import BytePairTokenizer, WordPieceTokenizer


def read_tokenizer(
    folder: Path, plain: bool = True
) -> tuple[keras.layers.Layer, Mapping[str, int]]:
    """Returns the tokenizer, and the checkpoint's own id of each piece.

    `plain` is that of `WordPieceTokenizer` and `BytePairTokenizer`.
    """
    given = tokenizer_settings.read_settings(folder)
    found = read_json(folder / TOKENIZER) if (folder / TOKENIZER).exists() else {}
    if found:
        tokenizer, ids = _from_description(found, given, folder / TOKENIZER, plain)
    else:
        tokenizer, ids = _from_older_files(folder, given, plain)
    added = tokenizer_settings.added_tokens(folder, given, found.get("added_tokens", []), ids)
    lower = getattr(tokenizer, "lower", ["lower"] in getattr(tokenizer, "steps", []))
    strip = getattr(tokenizer, "strip_accents", False)
    ids = {**ids, **{token["content"]: token["id"] for token in added}}
    is_deberta = hasattr(tokenizer, "steps") and "[CLS]" in ids
    space = ids.get("\u2581", -1) + 1 if is_deberta else 0
    return tokenizer_settings.with_added(tokenizer, added, lower, strip, space), ids


def _from_older_files(folder: Path, given: Mapping[str, Any], plain: bool) -> tuple[Any, Any]:
    for name in SENTENCE_PIECES:
        if (folder / name).exists():
            return sentence_pieces.from_model_file(folder / name, given)
    if (folder / "vocab.txt").exists():
        ids = {piece: number for number, piece in enumerate(_lines(folder / "vocab.txt"))}
        usual = {"lowercase": True, "strip_accents": None, "handle_chinese_chars": True}
        return _word_pieces(ids, "[UNK]", _overridden(usual, given), plain), ids
    if (folder / "merges.txt").exists():
        ids = read_json(folder / "vocab.json")
        merges = [line for line in _lines(folder / "merges.txt") if not line.startswith("#version")]
        return _byte_pairs(ids, merges, given.get("add_prefix_space", False), plain), ids
    raise InputError(
        f"{folder}: has no {TOKENIZER}, vocab.txt, merges.txt or SentencePiece model; "
        "save its tokenizer there too"
    )


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8").rstrip("\n").split("\n")


def _overridden(normalizer: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """As in `transformers`, `tokenizer_config.json` has the last word."""
    names = {"do_lower_case": "lowercase", "strip_accents": "strip_accents"}
    names["tokenize_chinese_chars"] = "handle_chinese_chars"
    return {**normalizer, **{own: given[name] for name, own in names.items() if name in given}}


def _from_description(
    found: Mapping[str, Any], given: Mapping[str, Any], path: Path, plain: bool
) -> tuple[keras.layers.Layer, Any]:
    model, normalizer, splitter = (
        found.get(k) or {} for k in ("model", "normalizer", "pre_tokenizer")
    )
    if isinstance(model.get("vocab"), list):  # of pieces with their scores
        return sentence_pieces.from_description(found, given, path)
    steps = normalizer.get("type"), splitter.get("type")
    if steps == ("BertNormalizer", "BertPreTokenizer") and "merges" not in model:
        normalizer = _overridden(normalizer, given)
        return _word_pieces(model["vocab"], model["unk_token"], normalizer, plain), model["vocab"]
    if steps == (None, "ByteLevel") and "merges" in model:
        prefixed = given.get("add_prefix_space", splitter["add_prefix_space"])
        return _byte_pairs(model["vocab"], model["merges"], prefixed, plain), model["vocab"]
    raise InputError(f"{path}: is neither BERT's WordPiece, RoBERTa's byte pairs nor SentencePiece")


def _word_pieces(
    ids: Mapping[str, int], unknown: str, normalizer: Mapping[str, Any], plain: bool
) -> Any:
    pieces = {number: piece for piece, number in ids.items()}
    lower, strip = normalizer["lowercase"], normalizer["strip_accents"]
    # No word has a space in it, so that is what an id without a piece gets.
    lines = (pieces.get(number) or f"no piece {number}" for number in range(max(pieces) + 1))
    strip = lower if strip is None else strip
    return WordPieceTokenizer(
        "\n".join(lines), unknown, lower, strip, normalizer["handle_chinese_chars"], plain
    )


def _byte_pairs(
    ids: Mapping[str, int], merges: Sequence[Any], prefix_space: bool, plain: bool
) -> Any:
    # The vocabulary spells a visible byte as itself, and the others in order from U+0100 on.
    hidden = [byte for byte in range(256) if not chr(byte).isprintable() or byte == ord(" ")]
    spellings = (chr(256 + hidden.index(byte) if byte in hidden else byte) for byte in range(256))
    pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in merges)
    return BytePairTokenizer(
        " ".join(str(ids[spelling]) for spelling in spellings),
        " ".join(f"{ids[left]} {ids[right]} {ids[left + right]}" for left, right in pairs),
        prefix_space,
        plain,
    )
