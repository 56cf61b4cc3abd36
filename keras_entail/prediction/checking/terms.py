"""The words by which a claim is compared with a document."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from keras_entail.english.numbers import ADDED
from keras_entail.text.passages import FUNCTION_WORDS

_STEM_LETTERS = 6
# Chinese and Japanese have no spaces.
_WORD = re.compile(
    r"[\u3040-\u9fff]|\d+(?:,\d\d\d(?!\d))*(?:\.\d+)?(?:(?:st|nd|rd|th)\b)?|[^\W\d_][^\W\d_\u3040-\u9fff]*"
)
_ENDING = re.compile(r"(?<=\w{3})(ing|ied|ies|ed|es|ly|e|s|y)$")
_NUMBERS = {word: str(number) for word, number in ADDED.items() if word != "one"}
_MONTHS = {
    month: month[:3]
    for month in (
        "january",
        "february",
        "august",
        "sept",
        "september",
        "october",
        "november",
        "december",
    )
}


class Term(NamedTuple):
    """A word's stem or a number's digits, and where it stands in its text."""

    stem: str
    word: str
    start: int
    end: int

    @property
    def is_content(self) -> bool:
        return self.word.casefold() not in FUNCTION_WORDS

    @property
    def is_number(self) -> bool:
        return self.stem[0].isdigit()


def terms_of(text: str) -> Iterator[Term]:
    for match in _WORD.finditer(text):
        word = match[0].casefold()
        if not word.isascii():
            word = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word)) or word
        if word[0].isdigit():
            stem = re.sub(r",|[a-z]+$|\.0+$|^0+(?=\d)", "", word)
        else:
            stem = _NUMBERS.get(word) or _MONTHS.get(word) or _ENDING.sub("", word)[:_STEM_LETTERS]
        yield Term(stem, match[0], *match.span())
