"""What a claim asserts: each of its sentences as a hypothesis that can stand alone."""

import dataclasses
import re

from keras_entail.prediction.answers import Skipped
from keras_entail.prediction.checking import phrases
from keras_entail.text import markdown
from keras_entail.text.citations import cited_numbers
from keras_entail.text.excerpts import Excerpt, Span
from keras_entail.text.outline import SOURCE, Sentence, sentences_of
from keras_entail.text.passages import FUNCTION_WORDS

_YES_OR_NO = re.compile(r"(?i)\W*(?:(yes|correct|true)|no|false)(?:, \w+ \w+(?:n't| not)?)?\W*$")
_INVERTED = re.compile(
    r"(?is)\W*(do|does|did|is|are|was|were|am|has|have|had|can|could|may|must|should|will|would)"
    r" ((?:(?:the|an?|my|your|our|this|that|these|all) )?(?:(?-i:[A-Z])\S* )*?\S+) (.+?)\W*$"
)
_PRONOUN = re.compile(r"(?:He|She|His|Her|It|Its|They|Their|This|These|That|Those|Both)\b")
_PERSON = re.compile(r"(?:He|She)\b|(His|Her)\b")
_EXPLETIVE = re.compile(r"It(?:'s| is| was| takes)(?: \w+){1,3} (?:to|that)\b")
_NAME = re.compile(r"[A-Z][\w'.-]*(?: [A-Z][\w'-]*)*")
_ROW_NUMBER = re.compile(r"\d{1,3}\.?")
_SIGNS = {
    "more than ": r">",
    "less than ": r"<",
    "at least ": r">=|\u2265",
    "at most ": r"<=|\u2264",
}
_SHORT_ANSWER = 8  # words


@dataclasses.dataclass(frozen=True)
class Statement:
    """A sentence of a claim that asserts something.

    Attributes:
        span: Where the sentence stands in the claim.
        words: What it says, after the lead-ins that it finishes.
        hypothesis: That, as a model is asked it: with its question, or with what it refers to.
        alone: The same without the sentence before it, for when that one is not supported.
        cited: The passages that it names, counted from 1.
        subject: The first cell, if it is a row of a table.
    """

    span: Span
    words: Excerpt
    hypothesis: str
    alone: str
    cited: list[int]
    subject: str


def statements_of(claim: str, question: str = "") -> tuple[list[Statement], list[Skipped]]:
    statements: list[Statement] = []
    skipped: list[Skipped] = []
    question = " ".join(question.split())
    sentences = sentences_of(claim)
    if question and len(sentences) == 1 and sentences[0].kind == markdown.HEADING:
        sentences[0].kind = markdown.PARAGRAPH  # the whole answer, set as a heading
    for sentence in sentences:
        span, words = _with_markup(claim, sentence.words.span), _asserted(sentence.words)
        if reason := _reason_to_skip(sentence, words, question):
            skipped.append(Skipped(claim[slice(*span)], *span, reason))
            continue
        leads = [part for lead in sentence.lead_ins for part in _lead_in(lead, sentence)]
        words = Excerpt.joined([*leads, words])
        alone = hypothesis = _as_sentence(words.text)
        if question and not leads and (answer := _as_answer(question, sentence, not statements)):
            alone = hypothesis = answer
        elif statements and _PRONOUN.match(alone) and not _EXPLETIVE.match(alone):
            alone, hypothesis = _resolved(alone, statements[-1].alone)
        cited = [n for each in (*sentence.lead_ins, sentence) for n in _cited(each)]
        cited, subject = list(dict.fromkeys(cited)), _subject(claim, sentence)
        statements.append(Statement(span, words, hypothesis, alone, cited, subject))
    return statements, skipped


def _subject(claim: str, sentence: Sentence) -> str:
    cell = claim[slice(*sentence.words.span)].partition("|")[0].strip(" *_`")
    return cell if sentence.kind == markdown.ROW and not _ROW_NUMBER.fullmatch(cell) else ""


def _cited(sentence: Sentence) -> list[int]:
    marked = [number for mark in sentence.marks for number in mark.numbers]
    return marked + cited_numbers(sentence.words.text)


def _with_markup(claim: str, span: Span) -> Span:
    start, end = span
    while start and claim[start - 1] in "*_`":
        start -= 1
    while claim[end : end + 1] in ("*", "_", "`"):
        end += 1
    return start, end


def _asserted(words: Excerpt) -> Excerpt:
    """Takes off "According to passage 2," and the like."""
    return words.without(phrases.FRAME).without(phrases.ATTRIBUTION)


def _reason_to_skip(sentence: Sentence, words: Excerpt, question: str) -> str | None:
    text, under = words.text, [sentence.heading, *sentence.lead_ins]
    listed = sentence.kind == markdown.ITEM or not phrases.FINITE.search(text)
    if sentence.kind == SOURCE or (
        listed and any(each and phrases.SOURCES_HEADING.match(each.words.text) for each in under)
    ):
        return "source"
    if sentence.kind == markdown.HEADING:
        states = text.endswith((".", "!")) or (phrases.FINITE.search(text) and text.count(" ") > 2)
        return None if states and not phrases.ASKING.match(text) else "heading"
    announced = text[found.end() :] if (found := phrases.ANNOUNCEMENT.match(text)) else ""
    about_itself = phrases.ABOUT_ITSELF.match(announced or text)
    if sentence.leads or not words or (about_itself and (announced or text.endswith(":"))):
        return "lead-in"
    if phrases.COURTESY.match(text):
        return "courtesy"
    if text.rstrip("\"'\u201d)").endswith("?") and (
        phrases.ASKING.match(text) or _INVERTED.match(text)
    ):
        return "question"
    if phrases.NO_ANSWER.search(text):
        return "no answer"
    if _YES_OR_NO.match(sentence.words.text) and not _INVERTED.match(question):
        return "yes or no, without a question that asks for one"
    return None


def _lead_in(lead: Sentence, item: Sentence) -> list[Excerpt | str]:
    """Returns what `item` finishes of its lead-in; nothing, if that only announces it."""
    words, whole = _asserted(lead.words), item.is_whole or item.kind == markdown.ROW
    announces = phrases.ANNOUNCEMENT.match(words.text) or phrases.STEPS.search(words.text)
    words = words.without(phrases.ANNOUNCEMENT)
    if phrases.DENYING.match(words.text):
        return [f"{phrases.DENIAL} "]
    if not phrases.NEGATING.search(words.text):
        label = words.text.count(" ") < 3 and not phrases.FINITE.search(words.text)
        about_itself = phrases.ABOUT_ITSELF.match(words.text) or phrases.NO_ANSWER.search(
            words.text
        )
        if not words or about_itself or ((announces or label) and whole):
            return []
    if whole or announces or item.words.text[0].isupper():
        return [words, " " if words.text.endswith(":") else ": "]
    return [words.without(phrases.SEQUEL), " "]


def _as_sentence(text: str) -> str:
    text = re.sub(r"[,;] (?:and|or)$", "", " ".join(text.split())).rstrip(",;:")
    for words, sign in _SIGNS.items():
        text = re.sub(rf"(?<![\w-])(?:{sign}) ?(?=\W?\d)(?!=)", words, text)
    return text[:1].upper() + text[1:] + "." * text[-1:].isalnum()


def _as_answer(question: str, sentence: Sentence, first: bool) -> str | None:
    """Returns the hypothesis of an answer that means nothing without its question."""
    text = _asserted(sentence.words).text
    if (said := _YES_OR_NO.match(sentence.words.text)) and (asked := _INVERTED.match(question)):
        verb, subject, rest = asked.groups()
        verb = "" if verb.lower() in ("do", "does", "did") else f" {verb.lower()}"
        statement = f"{subject}{verb} {rest}"
        return _as_sentence(statement if said[1] else f"it is not true that {statement}")
    short = text.count(" ") < (_SHORT_ANSWER if text.split()[0].lower() in _PREPOSITIONS else 3)
    if (first and short and not phrases.FINITE.search(text)) or (first and _PRONOUN.match(text)):
        return f"{question.rstrip('?')}? {_as_sentence(text)}"
    return None


_PREPOSITIONS = {"in", "on", "at", "by", "about", "from", "to", "for", "because", "with", "within"}


def _resolved(sentence: str, before: str) -> tuple[str, str]:
    """Puts a name for "he" where only one is meant, and else lets the model read both sentences."""
    names = [name for name in _NAME.findall(before) if name.lower() not in FUNCTION_WORDS]
    if (person := _PERSON.match(sentence)) and len(names) == 1 and before.startswith(names[0]):
        name = names[0].removesuffix("'s")
        return (name + "'s" * bool(person[1]) + sentence[person.end() :],) * 2
    return sentence, f"{before} {sentence}"
