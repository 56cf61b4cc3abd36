"""Training pairs whose label follows from how they were made: by rewriting a parsed sentence.

Corpora that people wrote have few pairs that differ only in the order of their words, in a number
or in a name, and few that have nothing to do with each other. Teachers are unsure of those too.
"""

import random
from collections.abc import Callable, Iterator, Sequence

from keras_entail.data.labels import CONTRADICTION, ENTAILMENT, NEUTRAL
from keras_entail.english import numbers
from keras_entail.english.syntax import Role, Tag, Word
from keras_entail.english.words import members

Row = tuple[str, str, str, str]  # kind, premise, hypothesis, label
Words = list[str]

_NOUNS = (Tag.NN, Tag.NNS, Tag.NNP)
_OPTIONAL = (Role.AMOD, Role.ADVMOD, Role.OBL, Role.NMOD, Role.RELCL, Role.ACL, Role.APPOS)
_SYMMETRIC = ("marr", "me", "join", "border", "resembl", "match", "equal", "fight", "fought", "be")
# With one of these in a sentence, a rewrite may not have its usual label.
_RISKY = members("negative_link", "privative", "hedge", "focus", "disjunction", "question")
_RISKY |= members("modal_verb", "negative_head")
_RISKY |= {f"{verb.removesuffix('e')}{end}" for verb in _RISKY for end in ("s", "es", "ed", "ing")}
_RISKY |= {"not", "n't", "never", "no", "none", "nobody", "nothing", "all", "every", "few", "most"}
_DENYING, _RESTRICTING = {*members("negation"), "no", "few"}, {"all", "every", "without"}
_OTHER_CLAUSES = (Role.CONJ, Role.ADVCL, Role.CCOMP, Role.PARATAXIS, Role.APPOS)
_NARROWING = (Role.AMOD, Role.NMOD, Role.OBL, Role.RELCL, Role.ACL, Role.COMPOUND)


class _Sentence:
    """A parsed sentence, of which some optional phrases may be left out."""

    def __init__(self, words: Sequence[Word], rng: random.Random, trim: float) -> None:
        self.words, self.rng = words, rng
        self.root = next(place for place, word in enumerate(words) if word.head == 0)
        self.kept = set(range(len(words)))
        for place, word in enumerate(words):
            if word.role in _OPTIONAL and rng.random() < trim:
                self.kept -= set(self.phrase(place))

    def children(self, head: int, *roles: Role) -> list[int]:
        found = (n for n in sorted(self.kept) if self.words[n].head == head + 1)
        return [n for n in found if not roles or self.words[n].role in roles]

    def phrase(self, head: int, *without: Role) -> list[int]:
        own = (n for n in self.children(head) if self.words[n].role not in without)
        return sorted([head, *(n for child in own for n in self.phrase(child))])

    def nouns(self, head: int, *roles: Role) -> list[int]:
        return [n for n in self.children(head, *roles) if self.words[n].tag in _NOUNS]

    def spelled(self, places: Sequence[int] | None = None) -> Words:
        return [self.words[n].form for n in (sorted(self.kept) if places is None else places)]

    def replaced(self, *changes: tuple[Sequence[int], Words]) -> Words:
        """Puts the new words where each run of places begins."""
        starts = {places[0]: new for places, new in changes}
        gone = {place for places, _ in changes for place in places}
        parts = (
            starts.get(n, [] if n in gone else [self.words[n].form]) for n in sorted(self.kept)
        )
        return [word for part in parts for word in part]

    def exchanged(self, first: int, second: int) -> Words | None:
        ends = (Role.CASE, Role.CC, Role.CONJ, Role.PUNCT)
        a, b = self.phrase(first, *ends), self.phrase(second, *ends)
        if set(a) & set(b):  # one lies inside the other, so only the nouns change places
            a, b = (self.phrase(n, *(set(Role) - {Role.COMPOUND})) for n in (first, second))
        if self.spelled(a) == self.spelled(b):
            return None
        return self.replaced((a, self.spelled(b)), (b, self.spelled(a)))

    def arguments(self) -> tuple[int, int] | None:
        subjects, objects = (self.nouns(self.root, role) for role in (Role.NSUBJ, Role.OBJ))
        symmetric = self.words[self.root].form.startswith(_SYMMETRIC)
        return (subjects[0], objects[0]) if subjects and objects and not symmetric else None


def _swapped_roles(own: _Sentence) -> Words | None:
    found = own.arguments()
    return own.exchanged(*found) if found else None


def _swapped_nouns(own: _Sentence) -> Words | None:
    roles = (Role.NSUBJ, Role.OBJ, Role.OBL, Role.NMOD)
    nouns = [
        n for n in sorted(own.kept) if own.words[n].tag in _NOUNS and own.words[n].role in roles
    ]
    return own.exchanged(*own.rng.sample(nouns, 2)) if len(nouns) > 1 else None


def _swapped_conjuncts(own: _Sentence) -> Words | None:
    pairs = [(n, other) for n in sorted(own.kept) for other in own.nouns(n, Role.CONJ)]
    pairs = [pair for pair in pairs if own.words[pair[0]].tag in _NOUNS]
    return own.exchanged(*own.rng.choice(pairs)) if pairs else None


def _moved_phrase(own: _Sentence) -> Words | None:
    if not (phrases := own.children(own.root, Role.OBL, Role.ADVCL)):
        return None
    moved = own.phrase(own.rng.choice(phrases))
    words, rest = own.spelled(moved), own.replaced((moved, []))
    if moved[0] > own.root:
        return [*words, ",", *rest]
    return [*(word for word in rest + words if word not in (",", ".")), "."]


def _passive(own: _Sentence, *, swap: bool = False) -> Words | None:
    verb, found = own.words[own.root], own.arguments()
    if not found or own.children(own.root, Role.CONJ):
        return None
    auxiliaries = own.children(own.root, Role.AUX)
    doer, done = (own.phrase(n) for n in (found[::-1] if swap else found))
    plural = own.words[found[not swap]].tag == Tag.NNS
    if verb.form.endswith("ed") and not auxiliaries:
        middle = ["were" if plural else "was", verb.form]
    elif verb.tag == Tag.VBG and auxiliaries and verb.form.startswith(_REGULAR_ENOUGH):
        middle = ["are" if plural else "is", "being", verb.form.removesuffix("ing") + "ed"]
    else:
        return None
    subject, _ = (own.phrase(n) for n in found)
    return own.replaced(
        (subject, own.spelled(done)),
        ([*auxiliaries, own.root], [*middle, "by"]),
        (own.phrase(found[1]), own.spelled(doer)),
    )


_REGULAR_ENOUGH = (
    *("play", "watch", "chas", "push", "pull", "wash", "kick", "slic", "paint", "clean", "fix"),
    *("follow", "help", "cook", "mov", "us", "prepar", "lift", "climb", "pour", "open", "kiss"),
)


def _negated(own: _Sentence) -> Words | None:
    if helpers := own.children(own.root, Role.AUX, Role.COP):
        return own.replaced((helpers[:1], [own.words[helpers[0]].form, "not"]))
    if own.words[own.root].tag in (Tag.VBD, Tag.VBP):
        return own.replaced(([own.root], ["never", own.words[own.root].form]))
    return None


def _denied(own: _Sentence) -> Words | None:
    """Turns "a dog is barking" into "there is no dog barking"."""
    helpers = own.children(own.root, Role.AUX)
    if own.words[own.root].tag != Tag.VBG or len(helpers) != 1 or not _with_no(own.words):
        return None
    return own.replaced(([0], ["there", "is", "no"]), (helpers, []))


def _other_number(own: _Sentence) -> Words | None:
    forms = {n: own.words[n].form for n in sorted(own.kept)}
    counts = [n for n, f in forms.items() if f in numbers.ADDED or (f.isascii() and f.isdigit())]
    if not counts:
        return None
    old = forms[place := own.rng.choice(counts)]
    if old.isdigit():
        new = str(abs(int(old) + own.rng.choice((-1, 1)) * own.rng.randint(1, 3 * len(old) ** 2)))
    else:
        new = own.rng.choice(("two", "three", "four", "five", "six", "seven", "ten", "twelve"))
    return None if old in (new, "one") else own.replaced(([place], [new]))


def _with_no(words: Sequence[Word]) -> list[Word] | None:
    """Turns "a dog barks" into "no dog barks"."""
    first, noun = words[0], words[words[0].head - 1]
    if first.form in ("a", "an", "some") and noun.role == Role.NSUBJ:
        return [first._replace(form="no"), *words[1:]]
    return None


def _downward(own: _Sentence) -> list[int]:
    """Returns the places where fewer words say more, if one word alone makes them so."""
    words = own.words
    risky = [n for n, word in enumerate(words) if word.form in _RISKY]
    if len(risky) != 1 or words[risky[0]].form not in _DENYING | _RESTRICTING:
        return []
    place, head = risky[0], words[risky[0]].head - 1
    if head < 0:
        return []
    if words[place].form in _DENYING and words[head].role == Role.NSUBJ:
        head = words[head].head - 1
    outside = {
        n
        for inner in own.phrase(head)
        for clause in own.children(inner, *_OTHER_CLAUSES)
        for n in own.phrase(clause)
    }
    return [n for n in own.phrase(head) if n > place and n not in outside]


def _widened(own: _Sentence) -> Words | None:
    """Leaves a modifier out under a negation, which gives a sentence that entails this one."""
    scope = _downward(own)
    choices = [
        n
        for n in scope
        if own.words[n].role in _NARROWING
        and own.words[n].tag != Tag.NNP
        and set(own.phrase(n)) <= set(scope)
    ]
    return own.replaced((own.phrase(own.rng.choice(choices)), [])) if choices else None


class Rewriter:
    """Makes labelled pairs from parsed sentences, which are in lower case."""

    def __init__(self, sentences: Sequence[Sequence[Word]], seed: int) -> None:
        self._rng, self._all = random.Random(seed), sentences
        self._names = sorted({w.form for s in sentences for w in s if w.tag == Tag.NNP})
        self._plain = [
            words
            for words in sentences
            if _RISKY.isdisjoint(word.form for word in words)
            and any(w.role == Role.NSUBJ and words[w.head - 1].head == 0 for w in words)
        ]
        denials = (sentences, filter(None, map(_with_no, self._plain)))
        usable = ([s for s in some if _widened(_Sentence(s, self._rng, 0))] for some in denials)
        self._denials = list(filter(None, usable))  # those that were found, and those that we made
        self._kinds: dict[str, tuple[Callable[[_Sentence], Words | None], str, int]] = {
            "shortened": (_Sentence.spelled, ENTAILMENT, 3),
            "swapped conjuncts": (_swapped_conjuncts, ENTAILMENT, 2),
            "moved phrase": (_moved_phrase, ENTAILMENT, 2),
            "passive": (_passive, ENTAILMENT, 2),
            "swapped roles": (_swapped_roles, CONTRADICTION, 3),
            "swapped nouns": (_swapped_nouns, NEUTRAL, 2),
            "swapped passive": (lambda own: _passive(own, swap=True), CONTRADICTION, 2),
            "negated": (_negated, CONTRADICTION, 1),
            "denied": (_denied, CONTRADICTION, 3),
            "other number": (_other_number, CONTRADICTION, 1),
            "other name": (self._other_name, CONTRADICTION, 2),
        }

    def rows(self) -> Iterator[Row]:
        """Yields each kind in its share, for as long as some kind can be made."""
        while made := [row for row in self._round() if row]:
            yield from made

    def _round(self) -> Iterator[Row | None]:
        for kind, (rewrite, label, share) in self._kinds.items():
            yield from (self._row(kind, rewrite, label) for _ in range(share))
        if row := self._row("lengthened", _Sentence.spelled, NEUTRAL):
            yield (row[0], row[2], row[1], row[3]) if len(row[1]) > len(row[2]) + 8 else None
        for _ in range(4 if self._denials else 0):
            own = _Sentence(self._rng.choice(self._rng.choice(self._denials)), self._rng, 0)
            narrow, wide = " ".join(own.spelled()), " ".join(_widened(own) or ())
            yield "narrower under a negation", wide, narrow, ENTAILMENT
            yield "wider under a negation", narrow, wide, NEUTRAL
        for _ in range(10 if len(self._all) > 1 else 0):
            # Neighbours come from one source, and so are alike in style.
            first = self._rng.randrange(len(self._all))
            reach = self._rng.choice((2000, 2000, len(self._all)))
            second = (first + self._rng.randrange(1, reach)) % len(self._all)
            a, b = ([word.form for word in self._all[n]] for n in (first, second))
            shared = {w.form for w in self._all[first] if w.tag in _NOUNS} & set(b)
            yield ("unrelated", " ".join(a), " ".join(b), NEUTRAL) if len(shared) < 2 else None

    def _row(
        self, kind: str, rewrite: Callable[[_Sentence], Words | None], label: str
    ) -> Row | None:
        for _ in range(50 if self._plain else 0):
            words = self._rng.choice(self._plain)
            if self._names and self._rng.random() < 0.3:  # so that both sides have a rare name
                words = [w._replace(form=self._name()) if w.tag == Tag.NNP else w for w in words]
            whole = _Sentence(words, self._rng, self._rng.choice((0, 0, 0.5)))
            part = _Sentence(words, self._rng, self._rng.choice((0, 0.4, 0.8)))
            part.kept &= whole.kept
            if (new := rewrite(part)) and len(new) > 2:
                pair = [" ".join(whole.spelled()), " ".join(new)]
                if part.kept == whole.kept and self._rng.random() < 0.4:
                    pair.reverse()
                return kind, pair[0], pair[1], label
        return None

    def _name(self) -> str:
        first, second = self._rng.choices(self._names, k=2)
        return first if self._rng.random() < 0.6 else first[:4] + second[-4:]

    def _other_name(self, own: _Sentence) -> Words | None:
        names = [n for n in sorted(own.kept) if own.words[n].tag == Tag.NNP]
        if not names or (new := self._name()) in (word.form for word in own.words):
            return None
        return own.replaced(([self._rng.choice(names)], [new]))
