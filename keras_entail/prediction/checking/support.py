"""How well a statement is supported: the model's answer, joined with what the document lacks."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from keras_entail.prediction.checking import phrases
from keras_entail.prediction.checking.evidence import Index
from keras_entail.prediction.checking.statements import Statement
from keras_entail.prediction.checking.terms import Term, terms_of
from keras_entail.text.excerpts import Span

_SUREST = 1e-4  # beyond this, a model's probability says nothing more
_SHORT = 5  # content words
_LEAST_IF_SHORT, _LESS_FOR_A_WORD, _LEAST_IF_REPEATED = -1.0, 1.5, -4.0  # logits


class Signals(NamedTuple):
    """What is known of one statement. A calibration is a weight for each of these.

    Attributes:
        constant: Always 1.
        model: The logit of the model's probability of entailment.
        words: How many of its words are new: the document lacks them.
        numbers: The logarithm of 1 more than the count of its new numbers.
        names: Likewise for its new words that have a capital.
    """

    constant: float
    model: float
    words: float
    numbers: float
    names: float

    @classmethod
    def of(cls, entailed: float, new: Sequence[Term]) -> "Signals":
        entailed = min(max(entailed, _SUREST), 1 - _SUREST)
        numbers = {term.stem for term in new if term.is_number}
        names = {term.stem for term in new if term.start and term.word[0].isupper()} - numbers
        words = {term.stem for term in new} - numbers
        counts = (math.log1p(len(each)) for each in (numbers, names))
        return cls(1.0, math.log(entailed / (1 - entailed)), len(words), *counts)

    def support(self, calibration: "Signals", least: float = -math.inf) -> float:
        """Returns a probability, which is below a half if the model's logit is below `least`."""
        logit = sum(value * weight for value, weight in zip(self, calibration, strict=True))
        logit = min(logit, calibration.model * (self.model - least))
        return 1 / (1 + math.exp(-logit))


# For a model that brings none: the weights that were fitted for `nli-base`, with a lower constant.
# A model that is less sure of itself than that one would otherwise pass nearly everything.
USUAL_CALIBRATION = Signals(0.45, 0.21, -0.08, -1.44, -1.1)


def new_terms(statement: Statement, index: Index, question: str) -> list[Term]:
    """A question lends its words, but not its numbers: those may be what it asks about."""
    asked = {term.stem for term in terms_of(question) if not term.is_number}
    text = phrases.SOURCE_NAME.sub(lambda name: " " * len(name[0]), statement.words.text)
    return [
        term
        for term in terms_of(text)
        if term.is_content
        and (term.is_number or len(term.word) > 1 or not term.word.isascii())
        and not (term.stem in index or term.stem in asked or phrases.LINKING.fullmatch(term.word))
    ]


def least_logit(statement: Statement, new: Sequence[Term], best_sentence: str) -> float:
    """Returns how sure the model must be of a statement, however few of its words are new.

    Models doubt long paraphrases that are true, and a calibration allows for that. They do not
    doubt a short statement, or one that nearly repeats a sentence, unless it swaps or denies.
    A number that the document lacks passes only if the model believes it.
    """
    if any(term.is_number for term in new):
        return 0.0
    own = {term.stem for term in terms_of(statement.words.text) if term.is_content}
    least = _LEAST_IF_SHORT - _LESS_FOR_A_WORD * max(len(own) - _SHORT, 0)
    lacking = own - {term.stem for term in terms_of(best_sentence)}
    return max(least, _LEAST_IF_REPEATED) if len(lacking) <= 1 else least


def spans_at_fault(statement: Statement, new: Sequence[Term], evidence: str) -> list[Span]:
    """Returns the stretch of the claim from the first word at fault to the last.

    Those are the new words; or else those that the evidence lacks; or else all of them.
    """
    there, (low, high) = {term.stem for term in terms_of(evidence)}, statement.span
    lacking = [t for t in terms_of(statement.words.text) if t.is_content and t.stem not in there]
    for terms in (new, lacking):
        spans = (statement.words[term.start : term.end].span for term in terms)
        if own := [span for span in spans if low <= span[0] < span[1] <= high]:
            return [(own[0][0], own[-1][1])]
    return [statement.span]
