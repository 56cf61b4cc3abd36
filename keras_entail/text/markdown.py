"""Markdown, or plain text, as blocks of words without their markup."""

import collections
import dataclasses
import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from keras_entail.text.excerpts import Excerpt

HEADING, PARAGRAPH, ITEM, QUOTE, ROW, CODE = "heading", "paragraph", "item", "quote", "row", "code"

_INERT = "\ue000"  # stands in for a character that would be taken for markup, and is none
_LINE_END = re.compile(r"\r\n?|\n")
_MARKER = re.compile(r"^[ \t]*(?:(\d{1,9})([.)])|([-+]))(?=\s|$)[ \t]*(\S?)", re.MULTILINE)
_OTHER_BULLET = re.compile(r"(?m)^([ \t]*)[\u2022\u2023\u25aa\u25cf\u25e6](?=[ \t])")
_LETTERED = re.compile(r"(?m)^([ \t]*)(\(?[a-h]\))(?=[ \t])")
_NO_MARKUP = re.compile(r"(?m)(?:^|(?<=^ ))>(?==| ?[$\u00a3\u20ac]?\d)|(?<=\d)\*(?=\d)")
_INLINE_MARKUP = re.compile(r"[*_`\[<&\\]")
_INLINE_PIECE = re.compile(r"(?s).{1,2000}(?:\Z|(?<=[.!?])\s|\n)|.{1,2000}")  # bounds the parser
_FORMATTING = re.compile(r"(?i)</?(a|b|br|code|div|em|i|li|mark|ol|p|span|strong|su[bp]|u|ul)\b")
_DESTINATION = re.compile(r"\]\((?:[^()]|\([^()]*\))*\)")


@dataclasses.dataclass(frozen=True)
class Block:
    """A heading, a paragraph, a table's row or a line of code.

    Attributes:
        kind: Which of those. A paragraph in a list is an `ITEM`, and one in a quotation a `QUOTE`.
        words: Its text, with its line breaks. A row reads "The price of plan Pro is $12".
        depth: The number of lists and quotations around it.
        opens: Whether it is the first block of its item.
    """

    kind: str
    words: Excerpt
    depth: int = 0
    opens: bool = False


@functools.cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    # Indented prose is no code, and nothing may vanish as HTML or as the definition of a link.
    rules = ["code", "html_block", "reference", "inline", "text_join"]
    return MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable(rules)


def blocks_of(source: str) -> Iterator[Block]:
    prepared = _prepared(source)
    starts = [0, *(end.end() for end in _LINE_END.finditer(source)), len(source)]
    around: list[str] = []
    header: list[Excerpt] = []
    cells: list[Excerpt] = []
    tokens, cursor = _parser().parse(prepared), 0

    def located(content: str, line: int) -> Excerpt:
        """Finds the lines of a block's content, each of which ends its line of the source."""
        parts: list[Excerpt | str] = []
        for number, text in enumerate(content.split("\n"), line):
            text = text.strip()
            start = max(prepared.rfind(text, starts[number], starts[number + 1]), starts[number])
            parts += [Excerpt.of(prepared, start, start + len(text)), "\n"]
        return Excerpt.joined(parts[:-1])

    for number, token in enumerate(tokens):
        before = tokens[number - 1].type
        if token.type in ("list_item_open", "blockquote_open"):
            around.append(ITEM if token.type == "list_item_open" else QUOTE)
        elif token.type in ("list_item_close", "blockquote_close"):
            around.pop()
        elif token.type == "fence":
            for line, text in enumerate(token.content.split("\n")[:-1], token.map[0] + 1):
                yield Block(CODE, _restored(located(text, line), source), len(around))
        elif token.type == "tr_open":
            cells, cursor = [], starts[token.map[0]]
        elif token.type == "tr_close" and tokens[number + 1].type == "thead_close":
            header = cells
        elif token.type == "tr_close":
            yield Block(ROW, _row(header, cells), len(around))
        elif before in ("th_open", "td_open") and token.type == "inline":
            text = token.content.replace("|", "\\|")
            start = max(prepared.find(text, cursor), cursor)
            cursor = start + len(text)
            cells.append(_plain(Excerpt.of(prepared, start, cursor), source))
        elif token.type == "inline":
            kind = HEADING if before == "heading_open" else (around or [PARAGRAPH])[-1]
            words = _plain(located(token.content, token.map[0]), source)
            yield Block(kind, words, len(around), tokens[number - 2].type == "list_item_open")


def _row(header: Sequence[Excerpt], cells: Sequence[Excerpt]) -> Excerpt:
    names = [name.text.lower() if name.text.istitle() else name.text for name in header]
    (kind, subject), *rest = zip(names, cells, strict=True)
    facts = [(name or "value", cell) for name, cell in rest if cell.text]
    if not (subject.text and facts):
        named = [
            part
            for name, cell in [(kind, subject), *facts]
            if cell.text
            for part in (", ", f"{name}: " * bool(name), cell)
        ]
        return Excerpt.joined(named[1:])
    (name, cell), *facts = facts
    more: list[Excerpt | str] = [
        part for name, cell in facts for part in (f", and its {name} is ", cell)
    ]
    return Excerpt.joined([f"The {name} of {kind} ".rstrip() + " ", subject, " is ", cell, *more])


def _prepared(source: str) -> str:
    """Returns a text of the same length, in which no number or sign would pass for a bullet."""
    text = _NO_MARKUP.sub(_INERT, _OTHER_BULLET.sub(r"\1-", source.replace("\0", _INERT)))
    if len(_LETTERED.findall(text)) > 1:
        text = _LETTERED.sub(lambda letter: letter[1] + "-".ljust(len(letter[2])), text)
    markers = list(_MARKER.finditer(text))
    counts = collections.Counter(int(m[1]) if m[1] else m[3] for m in markers)
    characters = list(text)
    for marker in markers:
        above = text[max(marker.start() - 3, 0) : marker.start()].removesuffix("\n").rstrip("\r ")
        if marker[3]:
            spurious = counts[marker[3]] == 1 and (marker[4].isdigit() or above[-1:].isdigit())
        else:
            number = int(marker[1])
            alone = not (counts[number - 1] or counts[number + 1] or counts[number] > 1)
            spurious = not marker[4] or (alone and (number > 1 or above[-1:].isalnum()))
            spurious |= number > 999
        if spurious:
            characters[marker.start(3 if marker[3] else 2)] = _INERT
    return "".join(characters)


def _plain(words: Excerpt, source: str) -> Excerpt:
    """Takes out emphasis, the addresses of links, and tags that only format."""
    if _INLINE_MARKUP.search(words.text):
        parts = map(_inline, words.found(_INLINE_PIECE))
        words = Excerpt.joined(itertools.chain.from_iterable(parts))
    return _restored(words, source)


def _restored(words: Excerpt, source: str) -> Excerpt:
    if _INERT not in words.text:
        return words
    both = zip(words.text, words.places, strict=True)
    return Excerpt("".join(source[at] if c == _INERT else c for c, at in both), words.places)


def _inline(words: Excerpt) -> Iterator[Excerpt | str]:
    cursor, tokens = 0, _parser().inline.parse(words.text, _parser(), {}, [])
    for number, token in enumerate(tokens):
        own = token.markup if token.type == "text_special" else token.content
        if token.type in ("softbreak", "hardbreak"):
            yield "\n"
        elif token.type == "link_close" and token.markup != "autolink":
            destination = _DESTINATION.search(words.text, cursor)
            cursor = destination.end() if destination else cursor
        elif own and (start := words.text.find(own, cursor)) >= 0:
            cursor = start + len(own)
            if token.type == "text_special":
                yield Excerpt(token.content, np.full(len(token.content), words.places[start]))
            elif token.type == "html_inline" and _FORMATTING.match(own):
                yield "\n" * own.lower().startswith(("<br", "<li", "<p"))
            elif own.isdigit() and tokens[number - 1].type == "link_open":  # [1](address)
                yield from ("[", words[start:cursor], "]")
            else:
                yield words[start:cursor]
        else:
            yield own
