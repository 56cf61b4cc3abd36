"""The reduction rules of Young et al. (2014), on a dependency parse from any parser."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from keras_entail.denotation.lattice import Lattice, Span
from keras_entail.denotation.nouns import COLOURS
from keras_entail.text.forms import FIXED_FORMS


class Token(NamedTuple):
    """A word with its Universal part of speech and its ClearNLP relation, as spaCy gives them."""

    text: str
    lemma: str
    part_of_speech: str
    relation: str
    head: int


# The relations whose dependents can be dropped, and the edge's name in the official format.
_DROPS = {
    **dict.fromkeys(("amod", "compound", "nmod", "poss", "appos"), "NPMOD"),
    **dict.fromkeys(("det", "predet", "nummod", "quantmod"), "NPART"),
    **dict.fromkeys(("advmod", "npadvmod", "prt", "intj"), "ADV"),
    **dict.fromkeys(("prep", "agent", "dative"), "PP"),
    **dict.fromkeys(("dobj", "attr", "acomp", "oprd"), "DOBJ"),
    **dict.fromkeys(("acl", "relcl", "advcl", "ccomp", "xcomp", "parataxis", "dep"), "COMPLEX"),
}
_NOUNS, _VERBS = ("NOUN", "PROPN", "PRON"), ("VERB", "AUX")
_SUBJECTS = ("nsubj", "nsubjpass")
_MODIFIERS = ("compound", "amod", "nmod")
_QUANTITIES = {
    *("group", "couple", "pair", "crowd", "bunch", "lot", "team", "number", "line", "row", "pile"),
    *("piece", "set", "herd", "flock", "pack", "trio", "band", "stack", "sort", "kind", "type"),
}
_ATTEMPTS = {"try", "attempt", "begin", "start", "appear", "seem"}  # to do what is pictured
_IDIOMS = {"hot dog", "ice cream", "teddy bear", "sea lion", "rocking horse", "guinea pig"}
_NEGATIONS = {"not", "never", "no", "without", "nobody", "nothing", "none", "neither"}


def lemma(token: Token) -> str:
    """Returns a noun's or verb's lemma, and any other word as it stands, in lower case."""
    inflected = token.part_of_speech in ("NOUN", "PROPN", *_VERBS)
    return (token.lemma if inflected else token.text).casefold()


def reduce_caption(tokens: Sequence[Token], is_clothing: Callable[[str], bool]) -> Lattice:
    """Normalises a parsed caption, and marks all that the rules may do to it."""
    return _Caption(tokens, is_clothing).lattice()


class _Caption:
    def __init__(self, tokens: Sequence[Token], is_clothing: Callable[[str], bool]) -> None:
        self.tokens, self.is_clothing = list(tokens), is_clothing
        self.children: list[list[int]] = [[] for _ in tokens]
        for index, token in enumerate(tokens):
            if token.head != index:
                self.children[token.head].append(index)
        self.forms = [self._form(token) for token in tokens]
        for index in range(len(tokens)):
            self._rewrite_as_wearing(index)
        # How many words are kept before each token, and the range of kept words under each.
        self.place = [sum(map(bool, self.forms[:index])) for index in range(len(tokens) + 1)]
        self.extent = [self._extent(index) for index in range(len(tokens))]

    def _form(self, token: Token) -> str:
        text = token.text.casefold()
        if text in FIXED_FORMS:
            return FIXED_FORMS[text]
        if token.relation == "nummod" and text not in ("two", "three"):
            return "some"
        auxiliary = token.relation in ("aux", "auxpass") and text != "to"
        relative = text == "that" and self.tokens[token.head].relation == "relcl"
        if auxiliary or relative or not any(map(str.isalnum, text)):
            return ""
        return FIXED_FORMS.get(lemma(token), lemma(token))

    def _rewrite_as_wearing(self, index: int) -> None:
        head = self.tokens[index].head
        if self.forms[index] == "wear" and self.tokens[index].relation == "acl":
            for thing in self._below(index, "dobj"):
                self._lift_actions(thing, head)
        if self.forms[index] != "in":
            return
        if head == index - 1 and self.tokens[head].text.casefold() in ("dressed", "clad"):
            self.forms[head], self.forms[index] = "", "wear"
        for thing in self._below(index, "pobj", "amod"):
            names = (self.tokens[thing].text.casefold(), self.forms[thing])
            if names[1] in COLOURS or any(map(self.is_clothing, names)):
                self.forms[index] = "wear"
                self._lift_actions(thing, head)

    def _lift_actions(self, garment: int, wearer: int) -> None:
        """In "a boy in a coat running", parsers often take the coat for what runs."""
        for action in self._below(garment, "acl"):
            if self.tokens[action].text.endswith("ing") and wearer < garment:
                self.children[garment].remove(action)
                self.children[wearer].append(action)
                self.tokens[action] = self.tokens[action]._replace(head=wearer)

    def _below(self, index: int, *relations: str) -> list[int]:
        return [c for c in self.children[index] if self.tokens[c].relation in relations]

    def _extent(self, index: int) -> tuple[int, int]:
        under = [index]
        for member in under:
            under += self.children[member]
        return self.place[min(under)], self.place[max(under) + 1]

    def lattice(self) -> Lattice:
        words = tuple(filter(None, self.forms))
        indices = range(len(self.tokens))
        # Under a negation nothing may be made more general: "no red hat" does not give "no hat".
        whole = [span for index in indices for span in self._inseparable(index)]

        def allowed(spans: Iterator[Span]) -> tuple[Span, ...]:
            distinct = {
                (start, end): rule
                for start, end, rule in spans
                if start < end
                and all(end <= a or b <= start or start <= a < b <= end for a, b in whole)
            }
            return tuple(Span(*bounds, rule) for bounds, rule in distinct.items())

        nouns = (self.place[i] for i in indices if self.forms[i] and self._heads_a_noun_phrase(i))
        parts = [Span(0, len(words), "SENT"), *(s for i in indices for s in self._parts(i))]
        return Lattice(
            words,
            tuple(place for place in nouns if not any(a <= place < b for a, b in whole)),
            allowed(span for index in indices for span in self._skips(index)),
            allowed(iter(parts)),
        )

    def _heads_a_noun_phrase(self, index: int) -> bool:
        token = self.tokens[index]
        return token.part_of_speech in _NOUNS and token.relation not in _MODIFIERS

    def _inseparable(self, index: int) -> Iterator[tuple[int, int]]:
        token, form = self.tokens[index], self.forms[index]
        if form in _NEGATIONS:
            scope = token.head if token.relation in ("neg", "det", "advmod") else index
            if self.tokens[scope].relation in _SUBJECTS:
                yield self.extent[self.tokens[scope].head]
            else:
                yield min(self.place[index], self.place[scope]), self.extent[scope][1]
        elif token.head == index + 1 and f"{form} {self.forms[token.head]}" in _IDIOMS:
            yield self.place[index], self.place[index + 2]

    def _skips(self, index: int) -> Iterator[Span]:
        token, (start, end) = self.tokens[index], self.extent[index]
        head, rule = token.head, _DROPS.get(token.relation)
        worn = rule == "DOBJ" and self.forms[head] == "wear"  # `_parts` ends a phrase before it
        if rule and head != index and not worn and self.forms[index] not in ("no", "each"):
            yield Span(start, end, "WEAR" if self.forms[index] == "wear" else rule)
        if self.forms[index] == "of" and self.forms[head] in _QUANTITIES:
            yield Span(self.extent[head][0], self.place[index + 1], "Xof")
        if token.relation == "conj" and head < index:
            joints = [self.place[c] for c in self._below(head, "cc") if head < c < index]
            yield Span(min([start, *joints]), end, "CONJ")
        # "sit and read", "sit reading" and "try to read" give "read"; "cat or dog" gives "dog".
        shares_subject = token.relation in ("advcl", "xcomp") and (
            token.text.endswith("ing") or self.forms[head] in _ATTEMPTS
        )
        if (token.relation == "conj" or shares_subject) and head < index:
            if self.tokens[head].part_of_speech in _VERBS:
                if token.part_of_speech in _VERBS and not self._below(index, *_SUBJECTS):
                    yield Span(self.place[head], self.place[index], "COMPLEX-VERB")
            elif token.relation == "conj":
                yield Span(self.extent[head][0], start, "CONJ")

    def _parts(self, index: int) -> Iterator[Span]:
        token, (start, end) = self.tokens[index], self.extent[index]
        if self.forms[index] == "wear":  # "man wear", as in the official graph; not "man wear sit"
            nouns = self._below(index, *_SUBJECTS) or [token.head]
            for first in (index, *filter(self._heads_a_noun_phrase, nouns)):
                opening = self.place[index] if first == index else self.extent[first][0]
                yield Span(opening, self.place[index + 1], "TVERB")
        if token.part_of_speech in _VERBS and token.relation not in _MODIFIERS:
            if self.forms[index]:
                yield Span(self.place[index], end, "SUBJ")
            for subject in self._below(index, *_SUBJECTS):
                yield Span(self.extent[subject][0], end, "SENT")
        elif self.forms[index] and self._heads_a_noun_phrase(index):
            yield Span(start, end, "SENT")
        elif token.relation == "prep" and self.forms[index] != "of" and self.children[index]:
            yield Span(self.place[index], end, "SENT")
