"""What a checkpoint's smaller files say of its tokenizer. Each is honoured, or refused by name."""

import json
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from keras_entail.backbones.hub import ADDED_TOKENS, SPECIAL_TOKENS, TOKENIZER_CONFIG
from keras_entail.errors import InputError
from keras_entail.runs.folder import read_json
from keras_entail.text.added_tokens import AddedTokens

# Each class of `transformers` that we can stand in for, and whether it sends `token_type_ids`.
_CLASSES = {
    **dict.fromkeys(("Bert", "Electra", "MobileBert", "DebertaV2"), True),
    **dict.fromkeys(("DistilBert", "Roberta", "XLMRoberta", "Bart", "PreTrained"), False),
    "TokenizersBackend": False,
}
_REFUSED = ("auto_map", "split_by_punct", "never_split", "split_special_tokens", "sp_model_kwargs")
_MARKS = {"[CLS]", "[SEP]", "[PAD]", "[UNK]", "[MASK]", "<s>", "</s>", "<pad>", "<unk>", "<mask>"}
_ROLES = {"cls_token": ("[CLS]", "<s>"), "sep_token": ("[SEP]", "</s>")}


def read_settings(folder: Path) -> dict[str, Any]:
    given = {**_read(folder / SPECIAL_TOKENS), **_read(folder / TOKENIZER_CONFIG)}
    refused = [name for name in _REFUSED if given.get(name)]
    refused += ["do_basic_tokenize"] * (given.get("do_basic_tokenize") is False)
    refused += ["tokenizer_class"] * (_class_of(given) not in ("", *_CLASSES))
    refused += [
        role for role, usual in _ROLES.items() if _text(given.get(role)) not in ("", *usual)
    ]
    if refused:
        setting = f"{refused[0]} to {given[refused[0]]!r:.60}"
        raise InputError(f"{folder / TOKENIZER_CONFIG}: sets {setting}, which is not supported")
    return given


def sends_segments(settings: Mapping[str, Any]) -> bool:
    """Whether the model is told which tokens are the hypothesis's."""
    if "model_input_names" in settings:
        return "token_type_ids" in settings["model_input_names"]
    return _CLASSES.get(_class_of(settings), True)


def added_tokens(
    folder: Path, settings: Mapping[str, Any], listed: list[Any], ids: Mapping[str, int]
) -> list[dict[str, Any]]:
    """Returns them as `tokenizer.json` has them `listed`. A mark such as [SEP] stays text."""
    names = (
        settings.get(key) or () for key in ("additional_special_tokens", "extra_special_tokens")
    )
    special = {
        _text(each) for own in names for each in (own.values() if isinstance(own, dict) else own)
    }
    older = {**{text: ids[text] for text in special if text in ids}, **_read(folder / ADDED_TOKENS)}
    found = [
        *(
            {"content": text, "id": n, "normalized": text not in special}
            for text, n in older.items()
        ),
        *listed,
        *({**token, "id": int(n)} for n, token in settings.get("added_tokens_decoder", {}).items()),
    ]
    tokens = {token["content"]: token for token in found if token["content"] not in _MARKS}
    if whole := [text for text, token in tokens.items() if token.get("single_word")]:
        raise InputError(
            f"{folder}: its added token {whole[0]!r} is single_word, which is not supported"
        )
    return list(tokens.values())


def with_added(
    tokenizer: Any, tokens: list[dict[str, Any]], lower: bool, strip: bool, space: int
) -> Any:
    """Tokens that are not `normalized` are sought first, in the text as it is written.

    Each stretch between those loses its last spaces. Before one of the others, a space is `space`.
    """

    def spelled(text: str) -> str:
        if strip:
            text = "".join(
                c for c in unicodedata.normalize("NFD", text) if unicodedata.category(c) != "Mn"
            )
        return text.lower() if lower else text

    for normalized in (True, False):
        rows = {
            spelled(t["content"]) if normalized else t["content"]: [
                t["id"] + 1,
                t.get("lstrip"),
                t.get("rstrip"),
            ]
            for t in tokens
            if bool(t.get("normalized")) == normalized
        }
        if rows:
            listed = json.dumps([[text, *rest] for text, rest in rows.items()])
            tokenizer = AddedTokens(
                tokenizer, listed, lower and normalized, strip and normalized, space * normalized
            )
    return tokenizer


def _class_of(settings: Mapping[str, Any]) -> str:
    return str(settings.get("tokenizer_class") or "").removesuffix("Fast").removesuffix("Tokenizer")


def _text(token: Any) -> str:
    return str((token["content"] if isinstance(token, dict) else token) or "")


def _read(path: Path) -> dict[str, Any]:
    return read_json(path) if path.exists() else {}
