"""Choosing the sentences of a document that a statement is judged against."""

import collections
import dataclasses
import itertools
import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from keras_entail.data.passages import Document
from keras_entail.prediction.answers import Passage
from keras_entail.prediction.checking.phrases import DENIAL, DENYING
from keras_entail.prediction.checking.terms import terms_of
from keras_entail.text import markdown
from keras_entail.text.outline import SOURCE, Sentence, sentences_of
from keras_entail.text.passages import (
    SENTENCE_TOKENS,
    estimated_tokens,
    stretch_spans,
)

Premise = tuple[int, ...]  # the numbers of a document's sentences, in their order

_COVERING = 5  # sentences at most
_LEAST_GAIN = 0.12  # each of them adds this share of the first one's worth
_MOST_CONTEXT = 320  # tokens, for a statement that shares no two words in a row with its evidence
_REFERS_BACK = re.compile(r"\W*(?:He|She|It|They|His|Her|Its|Their|This|These|That|Those)\b")


@dataclasses.dataclass(frozen=True)
class _Unit:
    """A sentence of the document, or a part of a long one.

    Attributes:
        text: What the model reads: it comes after its lead-ins.
        place: Where it stands.
        lead_ins: Where those do.
        needs: The units without which it cannot be understood: its heading, or what "he" means.
    """

    text: str
    place: Passage
    lead_ins: Sequence[Passage]
    needs: Sequence[int]


class Index:
    """A document's sentences, and which of them have each word."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._units: list[_Unit] = []
        self._places: dict[str, list[int]] = collections.defaultdict(list)
        for number, text in (
            enumerate(document) if isinstance(document, tuple) else [(None, document)]
        ):
            self._add(text, number)
        self._tokens = np.array([estimated_tokens(unit.text) for unit in self._units], int)
        self._passages = np.array([unit.place.passage or 0 for unit in self._units], int)

    def _add(self, source: str, passage: int | None) -> None:
        def place(span: tuple[int, int]) -> Passage:
            return Passage(source[slice(*span)], *span, passage)

        numbers: dict[Sentence | None, int] = {}
        for sentence in sentences_of(source):
            leads = [lead.words for lead in sentence.lead_ins]
            before = " ".join(DENIAL if DENYING.match(lead.text) else lead.text for lead in leads)
            before = before[-4 * SENTENCE_TOKENS :]
            needs = [numbers[sentence.heading]] if sentence.heading in numbers else []
            if numbers and _REFERS_BACK.match(sentence.words.text):
                needs.append(len(self._units) - 1)
            numbers[sentence] = len(self._units)
            above = sentence.heading.words.text[:200] if sentence.heading else ""
            for span in stretch_spans(sentence.words.text, SENTENCE_TOKENS):
                words = sentence.words[slice(*span)]
                text = " ".join(f"{before} {words.text}".split())
                if text[-1:].isalnum() and sentence.kind != SOURCE:
                    text += ":" if sentence.kind == markdown.HEADING else "."
                for key in dict.fromkeys([*_keys(text), *_keys(above)]):
                    self._places[key].append(len(self._units))
                self._units.append(
                    _Unit(text, place(words.span), [place(lead.span) for lead in leads], needs)
                )
                needs = [*needs[:1], len(self._units) - 1]  # the rest of a sentence needs its start

    def __len__(self) -> int:
        return len(self._units)

    def __contains__(self, stem: str) -> bool:
        return stem in self._places

    def text(self, premise: Premise) -> str:
        return " ".join(self._units[number].text for number in premise)

    def passages(self, premise: Premise) -> list[Passage]:
        units = [self._units[number] for number in premise]
        return self.merged(place for unit in units for place in (*unit.lead_ins, unit.place))

    def evidence(self, statement: str, covering: Sequence[int], premise: Premise) -> list[Passage]:
        """Returns the part of a premise that has the statement's words; all of it, if none does."""
        if not self._weights(statement).any():
            return self.passages(premise)
        needed = {*covering, *(need for number in covering for need in self._units[number].needs)}
        return self.passages(tuple(number for number in premise if number in needed))

    def merged(self, places: Iterable[Passage]) -> list[Passage]:
        """Returns them in the document's order. Those with no word between them make one."""
        found: list[Passage] = []
        for place in sorted(places, key=lambda place: (place.passage or 0, place.start)):
            source = (
                self.document
                if isinstance(self.document, str)
                else self.document[place.passage or 0]
            )
            last = found[-1] if found and found[-1].passage == place.passage else None
            if last and not re.search(r"\w", source[last.end : min(place.start, last.end + 99)]):
                start, end = found.pop().start, max(last.end, place.end)
                place = Passage(source[start:end], start, end, place.passage)
            found.append(place)
        return found

    def allowed(self, passage: int | None, subject: str, subjects: Collection[str]) -> np.ndarray:
        """Says which sentences may be evidence: those of `passage`, if one is given.

        For a table's row about `subject`, a sentence that names only other rows' `subjects` may
        not. A model would lend its value to this row.
        """
        within = np.ones(len(self), bool) if passage is None else self._passages == passage
        if subject and (own := within & self._naming([subject])).any():
            return own | (within & ~self._naming(subjects))
        return within

    def _naming(self, names: Collection[str]) -> np.ndarray:
        pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)")
        named = [bool(pattern.search(unit.text)) for unit in self._units]
        for number, unit in enumerate(self._units):
            named[number] |= any(named[need] for need in unit.needs)
        return np.array(named, bool)

    def covering(self, statement: str, allowed: np.ndarray) -> list[int]:
        """Picks sentences one by one, each for the words of `statement` that the others lack."""
        weights, allowed = self._weights(statement), allowed.copy()
        chosen: list[int] = []
        least = -1.0
        while len(chosen) < _COVERING and allowed.any():
            gains = np.where(allowed, self._relevance(weights), -1)
            if gains.max() <= least:
                break
            chosen.append(best := int(gains.argmax()))
            least, allowed[best] = max(least, _LEAST_GAIN * gains[best]), False
            weights = np.where(weights[:, [best]] > 0, 0.1 * weights, weights)
        return chosen

    def premise(
        self, statement: str, covering: Sequence[int], room: int, allowed: np.ndarray
    ) -> Premise:
        """Adds what those sentences need, and more around them the less they match in words."""
        needed = [need for number in covering for need in self._units[number].needs]
        taken = self._fitting(
            [*covering[:1], *self._units[covering[0]].needs, *covering, *needed], room
        )
        pairs = [key for key in _keys(statement) if " " in key]
        shared = set(_keys(self.text(taken)))
        reworded = np.mean([pair not in shared for pair in pairs]) if pairs else 0
        context = max(min(int(_MOST_CONTEXT * reworded**2), room), self._tokens[list(taken)].sum())
        around = np.convolve(self._relevance(self._weights(statement)), [0.3, 1, 0.3])[1:-1]
        ranked = np.argsort(-around, stable=True)[:_MOST_CONTEXT].tolist()
        beside = [number + step for step in (-1, 1) for number in covering]
        # The first sentence is often the title, which names what the others call "it".
        wanted = [*taken, 0, *beside, *ranked]
        return self._fitting([n for n in wanted if 0 <= n < len(self) and allowed[n]], context)

    def _relevance(self, weights: np.ndarray) -> np.ndarray:
        """Of two sentences with the same terms, the shorter is worth more."""
        return weights.sum(0) / (1 + self._tokens / 400)

    def _weights(self, statement: str) -> np.ndarray:
        """Returns `[terms, sentences]`: each term's rarity, in the sentences that have it."""
        keys = [key for key in _keys(statement) if key in self._places]
        weights = np.zeros((len(keys), len(self)), np.float32)
        for row, key in enumerate(keys):
            places = self._places[key]
            weights[row, places] = np.log(1 + len(self) / len(places)) * (0.3 if " " in key else 1)
        return weights

    def _fitting(self, wanted: Iterable[int], room: int) -> Premise:
        """Takes the first sentence, and then those of the others that have room."""
        taken: list[int] = []
        for number in dict.fromkeys(wanted):
            if self._tokens[number] <= room or not taken:
                taken.append(number)
                room -= self._tokens[number]
        return tuple(sorted(taken))


def _keys(text: str) -> list[str]:
    """Returns the distinct stems of the content words, and the pairs of neighbouring words."""
    terms = list(terms_of(text))
    pairs = map(" ".join, itertools.pairwise(term.stem for term in terms))
    return list(dict.fromkeys([*(term.stem for term in terms if term.is_content), *pairs]))
