"""The classes of words in `words.toml`."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

FILE = Path(__file__).with_name("words.toml")


def entries(text: str) -> list[str]:
    """Splits one of that file's lists, in which an underscore stands for a space."""
    return [word.replace("_", " ") for word in text.split()]


def members(*classes: str) -> set[str]:
    """Returns the words of these classes. Those that are listed by lemma come as lemmas."""
    tables: Mapping[str, Mapping[str, str]] = tomllib.loads(FILE.read_text("utf-8"))
    lists = {**tables["forms"], **tables["lemmas"]}
    return {word for name in classes for word in entries(lists[name])}
