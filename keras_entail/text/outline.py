"""A text's sentences, each with the heading and the lead-ins that it stands under."""

import dataclasses
import json
import re
from collections.abc import Iterator

from keras_entail.text import markdown
from keras_entail.text.citations import SOURCE_LINE, Mark, without_marks
from keras_entail.text.excerpts import Excerpt
from keras_entail.text.markdown import Block
from keras_entail.text.passages import FUNCTION_WORDS, sentence_spans

SOURCE, FIELD = "source", "field"

_LINE = re.compile(r"[^\n]+")
_STARTS_ANEW = re.compile(r"(?:[A-Z][\w'/-]*(?: [\w'/-]+){0,3}:\s|\(?[a-z]\) |\[\^?\d+\])")
_ENDED = re.compile(r"""[.!?][\"'\u201d\u2019)]*$""")
_NOTHING_MORE = re.compile(r"[*_\s]*\Z")
_JSON_TOKEN = re.compile(r"""("(?:[^"\\]|\\.)*")(\s*:)?|([\[{])|[\]}]|[^\s,\[\]{}"]+""")
_JSON_ESCAPE = re.compile(r"\\[nrt]|\\(?=[\"/])")
_JSON_WORDS = {"true": "yes", "false": "no", "null": "unknown"}


@dataclasses.dataclass(eq=False)
class Sentence:
    """One sentence, heading, item or row.

    Attributes:
        words: Its text, without markup or citations.
        kind: That of its `Block`; `SOURCE` for a line that names a source, or `FIELD` in JSON.
        heading: The heading that it stands under, if any.
        lead: The lead-in that it finishes, if any.
        leads: Whether it is such a lead-in itself.
        marks: Its citations.
    """

    words: Excerpt
    kind: str
    heading: "Sentence | None" = None
    lead: "Sentence | None" = None
    leads: bool = False
    marks: list[Mark] = dataclasses.field(default_factory=list)

    @property
    def lead_ins(self) -> list["Sentence"]:
        """From the outermost on."""
        return [*self.lead.lead_ins, self.lead] if self.lead else []

    @property
    def is_whole(self) -> bool:
        """Whether it is written as a sentence, and not as a part of one."""
        text = self.words.text
        return bool(_ENDED.search(text)) and not text[0].islower() and text.count(" ") > 1


def sentences_of(source: str) -> list[Sentence]:
    """Reads Markdown, plain text or a JSON record."""
    if _is_record(source):
        return list(_fields(source))
    found: list[Sentence] = []
    heading, depth = None, 0
    leads: dict[int, Sentence | None] = {}  # for each depth, what its items finish
    for block in (part for whole in markdown.blocks_of(source) for part in _parts(whole, source)):
        last = found[-1] if found and found[-1].kind != markdown.HEADING else None
        announced = last if last and last.words.text.endswith(":") else None
        own = block.depth + (block.kind in (markdown.ROW, markdown.CODE))
        if own > depth:
            unfinished = last if last and not _ENDED.search(last.words.text) else None
            leads |= dict.fromkeys(range(depth + 1, own + 1), announced or unfinished)
        if own != depth or block.opens or block.kind == markdown.HEADING:
            announced = None
        depth = own
        for number, sentence in enumerate(_sentences(block, found)):
            if block.kind == markdown.HEADING:
                heading = sentence
            else:
                sentence.heading = heading
                if not number or block.kind == markdown.QUOTE:
                    sentence.lead = announced or leads.get(depth)
                if sentence.lead and len(sentence.lead_ins) > 8:
                    sentence.lead = None
                if sentence.lead:
                    sentence.lead.leads = True
            found.append(sentence)
    return found


def _sentences(block: Block, earlier: list[Sentence]) -> list[Sentence]:
    """A citation belongs to the sentence that it stands in or after."""
    if block.kind in (SOURCE, markdown.CODE):
        return [Sentence(block.words, block.kind)] if block.words else []
    words, marks = without_marks(block.words)
    whole = block.kind in (markdown.HEADING, markdown.ROW)
    parts = [words.stripped()] if whole else [words[a:b] for a, b in sentence_spans(words.text)]
    sentences = [Sentence(part, block.kind) for part in parts if part]
    waiting = list(sentences)
    for mark in reversed(marks):
        while len(waiting) > 1 and waiting[-1].words.span[0] > mark.place:
            waiting.pop()
        for sentence in waiting[-1:] or earlier[-1:]:
            sentence.marks.insert(0, mark)
    return sentences or ([Sentence(block.words, SOURCE)] if marks else [])


def _parts(block: Block, source: str) -> Iterator[Block]:
    """Cuts a paragraph at those of its line breaks that do not just wrap it."""
    if block.kind not in (markdown.PARAGRAPH, markdown.ITEM, markdown.QUOTE):
        yield block
        return
    lines = [line.stripped() for line in block.words.found(_LINE) if line.text.strip()]
    held: list[Excerpt | str] = []
    for number, line in enumerate(lines):
        following = lines[number + 1].text if number + 1 < len(lines) else ""
        kind = block.kind
        if not held and SOURCE_LINE.match(line.text) and not line.text.endswith(":"):
            kind = SOURCE
        elif not held and kind == markdown.PARAGRAPH and _is_title(line, following, source):
            kind = markdown.HEADING
        held += [line, "\n"]
        anew = _STARTS_ANEW.match(following) and line.text.split()[-1] not in FUNCTION_WORDS
        ends = line.text.endswith(":") or anew or SOURCE_LINE.match(following) or not following
        if ends or kind != block.kind:
            yield Block(kind, Excerpt.joined(held[:-1]), block.depth, block.opens)
            held, block = [], dataclasses.replace(block, opens=False)


def _is_title(line: Excerpt, following: str, source: str) -> bool:
    """Whether a line is all in bold or capitals, or is a few titled words above a sentence."""
    (start, end), words = line.span, line.text.split()
    if _ENDED.search(line.text) or line.text.endswith((":", ",")) or len(words) > 12:
        return False
    if _NOTHING_MORE.match(source, end):  # a title stands above something
        return False
    if source[max(start - 2, 0) : start] in ("**", "__") and source.startswith(("**", "__"), end):
        return "**" not in source[start:end] and not following[:1].islower()
    if line.text.isupper() and len(words) < 5 and line.text.replace(" ", "").isalpha():
        return not following[:1].islower()
    titled = all(word[0].isupper() or word in FUNCTION_WORDS for word in words)
    return titled and words[-1].lower() not in FUNCTION_WORDS and following[:1].isupper()


def _is_record(source: str) -> bool:
    if not source.lstrip().startswith(("{", "[")):
        return False
    try:
        json.loads(source)
    except (ValueError, RecursionError):
        return False
    return '":' in source


def _fields(source: str) -> Iterator[Sentence]:
    """Reads `{"hours": {"Monday": 9}}` as "hours Monday: 9"."""
    path: list[str] = []
    key = ""
    for token in _JSON_TOKEN.finditer(source):
        if token[2]:
            key = re.sub(r"_|(?<=[a-z])(?=[A-Z][a-z]{2})", " ", json.loads(token[1]))
        elif token[3]:
            path, key = [*path, key], ""
        elif token[0] in "]}":
            path, key = path[:-1], ""
        else:
            value = Excerpt.of(source, *token.span()).stripped('"').without(_JSON_ESCAPE, " ")
            if word := _JSON_WORDS.get(token[0]):
                value = Excerpt(word, value.places[[0] * (len(word) - 1) + [-1]])
            name = " ".join(filter(None, [*path[-1:], key]))
            for start, end in sentence_spans(value.text):
                yield Sentence(Excerpt.joined([f"{name}: ", value[start:end]]), FIELD)
