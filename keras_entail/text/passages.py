"""Cutting long text into pieces that a model can read. Nothing here imports TensorFlow."""

import re
from collections.abc import Iterator

from keras_entail.text.excerpts import Span

FUNCTION_WORDS = frozenset(
    """a about after all also an and are as at be been being but by can could did do does for from
    had has have he her here him his how i if in into is it its may me more my of on or our said s
    she so some t than that the their them then there these they this those to up us was we were
    what when where which while who will with would you your""".split()  # noqa: SIM905
)
PAIR_TOKENS = 480  # estimated; a cross-encoder reads 512
SENTENCE_TOKENS = 120
LONGEST_CLAIM = PAIR_TOKENS - SENTENCE_TOKENS  # of one statement: any sentence fits beside it
_PIECE = re.compile(r"[a-z]+|[0-9]+|\S")
_WINDOW = 4000  # characters
# No sentence ends with an abbreviation that needs a sequel, or with the year that it brings.
_GOES_ON = re.compile(
    r"(?i)\b(?:al|approx|ca|cf|e\.g|eq|esp|est|fig|i\.e|incl|pp?|resp|viz|vol|vs)\.$"
    r"|\b(?:al|co|corp|inc|jr|ltd)\. ?[\[(][^\])]*[\])]$"
)
_PAUSES = [re.compile(pause) for pause in (r"(?<=[.!?])\s", r"\n", r"(?<=[;:,])\s", r"\s")]


def estimated_tokens(text: str) -> int:
    """Returns about as many tokens as the usual tokenizers make of `text`.

    A served model does not show its tokenizer. Words count for more where few are English.
    """
    pieces = _PIECE.findall(text.lower())
    english = 6 * sum(map(FUNCTION_WORDS.__contains__, pieces)) >= len(pieces)
    letters = 8 if english else 4

    def tokens(piece: str) -> int:
        if not piece.isascii():
            return len(piece.encode(errors="replace"))
        return 1 + (len(piece) - 1) // (2 if piece.isdigit() or len(piece) > 20 else letters)

    return sum(map(tokens, pieces))


def sentence_spans(text: str) -> Iterator[Span]:
    """Finds the sentences of one paragraph, in which a line break is only a space."""
    start = 0
    for end in _sentence_ends(text.encode(errors="replace").decode().replace("\n", " ")):
        if not _GOES_ON.search(text[max(start, end - 24) : end].rstrip()):
            yield _stripped(text, start, end)
            start = end
    if text[start:].strip():
        yield _stripped(text, start, len(text))


def _sentence_ends(text: str) -> Iterator[int]:
    """Hands the library a bounded window at a time, since its time grows faster than its text."""
    import sentencex  # type: ignore[import-untyped]

    start = 0
    while start < len(text):
        window = text[start : start + _WINDOW]
        ends = [found["end_index"] for found in sentencex.get_sentence_boundaries("en", window)]
        if start + _WINDOW < len(text):
            ends = ends[:-1] or [window.rfind(" ") + 1 or _WINDOW]
        yield from (start + end for end in ends)
        start += max(ends, default=0) if start + _WINDOW < len(text) else _WINDOW


def _stripped(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    return start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())


def stretches(text: str, most_tokens: int) -> list[str]:
    """Returns the text whole if it is short enough, and else in parts, cut between sentences."""
    if not text.strip():
        return []
    return [text[start:end] for start, end in stretch_spans(text, most_tokens)]


def stretch_spans(text: str, most_tokens: int) -> Iterator[Span]:
    return _halved(text, *_stripped(text, 0, len(text)), most_tokens)


def _halved(text: str, start: int, end: int, most_tokens: int) -> Iterator[Span]:
    length = end - start
    if length < 2 or (
        length <= 12 * most_tokens and estimated_tokens(text[start:end]) <= most_tokens
    ):
        yield start, end
        return
    middle = start + length // 2
    for pause in _PAUSES:
        if cuts := [
            m.start() for m in pause.finditer(text, start + length // 5, end - length // 5)
        ]:
            middle = min((abs(cut - middle), cut) for cut in cuts)[1]
            break
    yield from _halved(text, *_stripped(text, start, middle), most_tokens)
    yield from _halved(text, *_stripped(text, middle, end), most_tokens)
