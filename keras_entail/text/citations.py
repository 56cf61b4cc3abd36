"""The marks by which a text cites its sources. They assert nothing."""

import re
from typing import NamedTuple

from keras_entail.text.excerpts import Excerpt

SOURCE = r"(?:passage|source|document|doc|context|chunk|excerpt|snippet|reference|ref\.?)s?"
_NUMBERS = rf"\d{{1,3}}(?:(?:,? and |, ?| ?[-\u2013&;] ?)(?:{SOURCE}[ _#]*)?\d{{1,3}})*"
NAMED = rf"{SOURCE}[ _#:]*{_NUMBERS}\b"  # "passages 1 and 3"
_ADDRESS = r"(?:https?://|www\.)[^\s)\]]+|[\w-]+\.(?:pdf|docx?|txt|md|html?|pptx?|xlsx?|csv)\b"
_SITE = r"[\w.-]+\.(?:com|org|net|gov|edu|io)(?:\.\w\w)?"
_PAGE = r"(?:pp?\.|pages?|section|para\.?|\u00a7) ?\d[\d.,\u2013 -]*"
_INSIDE = "|".join(
    [
        rf"(?:(?:see|from|per|in|according to|as \w+ in) )?(?:the )?{NAMED}(?:, {_PAGE})?",
        rf"(?:{SOURCE}|cite|citation)\s*:[^()\[\]]{{0,200}}|{SOURCE}|citation needed",
        rf"(?:see )?(?:{_ADDRESS})(?:[,#: ]+(?:{_PAGE}|page=\d+))?|{_PAGE}|{_SITE}",
        r"(?-i:[A-Z][\w-]+(?: et al\.?,?| (?:and|&) [A-Z][\w-]+,)) \d{4}[a-z]?",
    ]
)
_NO_INTERVAL = r"(?<!range )(?<!interval )(?<!between )(?<!list )(?<!array )(?<!= )"
_ONE = (
    rf"{_NO_INTERVAL}\[\[?\^?(?!0, ?\d){_NUMBERS}\]\]?|\[\^\w+\]|\u3010[^\u3011]{{0,80}}\u3011"
    rf"|\(\s?(?:{_INSIDE})\s?\)|\[(?:{_INSIDE})\]|(?<=[.,!?])[\u00b9\u00b2\u00b3\u2070-\u2079]+"
)
_MARKS = re.compile(rf"(?i) ?(?:{_ONE})(?:,? ?(?:{_ONE}))*")
_CITING = re.compile(rf"(?i){NAMED}|(?<=[\[\u3010^]){_NUMBERS}|[\u00b9\u00b2\u00b3\u2074-\u2079]")
SOURCE_LINE = re.compile(
    rf"(?i)[\W_]*(?:(?:{SOURCE}|citations?|see also|read more|retrieved from|link)\s*:"
    rf"|\[\^?\w{{1,3}}\]:|(?:\[\d{{1,3}}\] [^\n]{{0,200}}?)?(?:{_ADDRESS})(?:, {_PAGE})?\W*$)"
)


class Mark(NamedTuple):
    """A citation, with the offset at which it stood and the passages that it names, from 1."""

    place: int
    numbers: list[int]


def without_marks(words: Excerpt) -> tuple[Excerpt, list[Mark]]:
    marks = [Mark(mark.span[0], cited_numbers(mark.text)) for mark in words.found(_MARKS)]
    return words.without(_MARKS), marks


def cited_numbers(text: str) -> list[int]:
    numbers: list[int] = []
    for found in _CITING.findall(text):
        if len(found) == 1 and not found.isascii():
            numbers.append(
                "\u00b9\u00b2\u00b3\u2074\u2075\u2076\u2077\u2078\u2079".index(found) + 1
            )
        for first, last in re.findall(r"([0-9]+)(?: ?[-\u2013] ?([0-9]+))?", found):
            numbers += range(int(first), int(last or first) + 1)
    return numbers
