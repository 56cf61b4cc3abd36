"""The prover in plain Python, one pair at a time. The graph must give what this does.

It shares the tables of words and the parser with the graph, and nothing else.
"""

import dataclasses
import functools
import itertools
import re

from keras_entail.english import operators as ops
from keras_entail.english.operators import DOWN, FLAT, NONE, SOFT_DOWN, SOFT_UP, UP, Effect
from keras_entail.english.syntax import Role as R
from keras_entail.english.syntax import Tag as T
from keras_entail.english.words import Trait as Is
from keras_entail.logic import JOIN
from keras_entail.prover.calculus import MAX_EDITS, SYMBOLS
from keras_entail.prover.engine import units as patterns
from keras_entail.prover.lexicon.tables import MAX_TERM_WORDS, term_keys

PROVED, PRESUMED, GUESSED = range(3)
CLOSED = patterns.closed_words()
ARGUMENTS, NOUNS = (R.NSUBJ, R.OBJ, R.OBL), (T.NN, T.NNS, T.NNP)
VERBS = (T.VB, T.VBP, T.VBD, T.VBG, T.VBN)
IN_WORD, PHRASES = (R.AMOD, R.COMPOUND, R.ADVMOD), (R.OBL, R.NMOD, R.RELCL, R.ACL, R.ADVCL, R.APPOS)
SMALL = (R.CASE, R.MARK, R.AUX, R.COP, R.CC)
GOVERNING = Is.NEGATIVE_HEAD | Is.NEGATIVE_OBJECT | Is.NEGATIVE_LINK | Is.FLAT_LINK | Is.CONDITIONAL


def total(*effects):
    return Effect(*map(sum, zip(NONE, *effects, strict=True)))


def when(condition, effect):
    return effect if condition else NONE


def direction(effect):
    return 2 if effect.flat else effect.down % 2


def converse(relation):
    return {"<": ">", ">": "<"}.get(relation, relation)


def project(relation, effect):
    if effect.flat and relation != "=":
        return "#"
    if effect.down % 2:
        relation = {"|": "v", "v": "|"}.get(relation, converse(relation))
    if effect.no_exclusion:
        relation = {"^": "v", "|": "#"}.get(relation, relation)
    return {"^": "|", "v": "#"}.get(relation, relation) if effect.no_cover else relation


class Lexicon:
    def __init__(self, tables):
        self.t, self.rows = tables, {key: row for row, key in enumerate(tables.keys.tolist())}
        self.antonyms = set(tables.antonyms.tolist())
        self.stated = {entry // 16: SYMBOLS[entry % 16] for entry in tables.stated.tolist()}

    @staticmethod
    @functools.cache
    def key(text):
        return int(term_keys(text))

    def own_stem(self, text):
        return self.key(text) % (2**29 - 1) + 1

    def stored(self, text):
        return int(self.t.stems[self.rows[self.key(text)]]) if self.key(text) in self.rows else 0

    def stem(self, text):
        return self.stored(text) // 2 or self.own_stem(text)

    def senses(self, word):
        """Yields each sense's node, cost and side."""
        if (row := self.rows.get(self.key(word.text))) is not None:
            part = 1 if word.tag in VERBS else 2 if word.tag in (T.JJ, T.JJR, T.JJS, T.RB) else 0
            for code in self.t.senses[self.t.starts[row] : self.t.starts[row + 1]].tolist():
                yield code // 128, code % 128 // 16 + 4 * (code // 4 % 4 not in (part, 3)), code % 4

    def inside(self, node, top):
        return top <= node < top + self.t.sizes[top]

    def relate(self, first, second):
        if stated := self.stated.get(self.stem(first.text) * 2**29 + self.stem(second.text)):
            return stated, True
        found = []
        for (a, a_cost, a_side), (b, b_cost, b_side) in itertools.product(
            self.senses(first), list(self.senses(second))
        ):
            cost, apart, under = (
                a_cost + b_cost,
                a != b or a_side or b_side,
                2 not in (a_side, b_side),
            )
            tops = self.t.exclusions.tolist() if under and max(a_cost, b_cost) <= 2 else ()
            if any(self.inside(a, x) and self.inside(b, y) for x, y in tops):
                return "|", True
            x, y = self.t.kinds[a], self.t.kinds[b]
            siblings = 0 < self.t.families[x] == self.t.families[y] and not cost
            siblings = siblings and not self.inside(x, y) and not self.inside(y, x)
            holding = (
                self.inside(a, b) and apart and a_side != 2 and b_side != 1,
                self.inside(b, a) and apart and b_side != 2 and a_side != 1,
                not apart,
                under and (siblings or (a * 2**29 + b in self.antonyms and cost <= 3)),
            )
            found += [(cost, order) for order, holds in enumerate(holding) if holds]
        cost, order = min(found, default=(9, 4))
        return "<>=|#"[order], cost <= 2 or order == 3


def split_units(text):
    text += " "
    for pattern, replacement in patterns.REWRITES:
        text = re.sub(pattern, replacement, text, flags=re.ASCII)
    return text.split("\t")[:-1]


def with_compounds(own, other, lexicon):
    known = set(map(lexicon.stem, other))
    lengths = [1] * len(own)
    for end, size in itertools.product(range(len(own)), range(2, MAX_TERM_WORDS + 1)):
        span = own[end + 1 - size : end + 1] if size <= end + 1 else []
        new = [lexicon.stem(unit) not in known for unit in span]
        whole = all(new) or (any(new) and lexicon.stored(" ".join(span)) % 2)
        if span and whole and lexicon.key(" ".join(span)) in lexicon.rows:
            lengths[end] = size

    def covered(sizes):
        return [any(e - sizes[e] < n for e in range(n + 1, len(own))) for n in range(len(own))]

    kept = [1 if inner else size for inner, size in zip(covered(lengths), lengths, strict=True)]
    text = "".join(
        u + (" " if inner else "\t") for u, inner in zip(own, covered(kept), strict=True)
    )
    return text.split("\t")[:-1]


class Word:
    def __init__(self, text, place, lexicon):
        key = text
        for pattern, replacement in patterns.TO_KEY:
            key = re.sub(pattern, replacement, key)
        row = CLOSED.get(key, CLOSED[""])
        self.text, self.place, self.traits, self.row = text, place, Is(row.traits), row
        self.shown = row.stand_in or text.split()[-1]
        self.stem = lexicon.own_stem(text) if self.has(patterns.UNINFLECTED) else lexicon.stem(text)
        self.stem = lexicon.own_stem(row.spelling) if row.spelling else self.stem
        self.counting = any(map(any, row.counted))
        numeral = re.sub(patterns.TO_NUMERAL, r"\1", text) if self.counting else "0"
        number = ops.NUMBERS.get(numeral) or int("0" + re.sub(r"\D", "", numeral))
        self.ranges = [
            [bound + number * counted for bound, counted in zip(*pair, strict=True)]
            for pair in zip(row.ranges, row.counted, strict=True)
        ]
        self.children, self.partner = [], None

    def has(self, traits):
        return bool(self.traits & traits)

    def child(self, *roles, having=None, such=lambda word: True):
        """Returns the first dependent that fits, or None."""
        fitting = (c for c in self.children if (not roles or c.role in roles) and such(c))
        return next((c for c in fitting if having is None or c.has(having)), None)

    @property
    def early(self):
        return self.place < self.head.place

    @property
    def adverb(self):
        own = self.has(Is.ADVERB) and self.role not in (R.DET, R.AMOD)
        return (own or self.has(Is.FRAME)) and self.role != R.ROOT

    @property
    def leading(self):
        fits = self.role in (R.DET, R.NUMMOD, R.AMOD, R.COMPOUND) and self.early
        return (fits and self.has(Is.DETERMINER)) or self.role == R.POSS

    @property
    def determined(self):
        return any(child.leading for child in self.children)

    @property
    def determiner(self):
        return self.role != R.POSS and self.head.child(such=lambda word: word.leading) is self

    @property
    def operator(self):
        return self.determiner or self.adverb

    @property
    def alone(self):
        quantifier = self.has(Is.DETERMINER) and not self.has(Is.DEFINITE)
        return quantifier and self.role in ARGUMENTS and not self.determined

    @property
    def argument(self):
        return self.role in ARGUMENTS and not self.child(R.COP)

    @property
    def focus(self):
        return self.has(Is.FOCUS) and self.role == R.ADVMOD and self.early

    @property
    def bare(self):
        return self.argument and not (self.determined or self.alone) and self.tag in (T.NN, T.NNS)

    @property
    def generic(self):
        present = self.head.tag == T.VBP or self.head.child(such=lambda w: w.tag in (T.VBP, T.MD))
        return bool(self.bare and self.role == R.NSUBJ and self.early and present)

    @property
    def empty(self):
        relative = self.role == R.MARK or (self.role == R.OBJ and self.head.role == R.RELCL)
        return (
            (self.has(Is.EMPTY) and self.role not in (R.CC, R.AMOD, R.ROOT))
            or (
                self.has(Is.AND | Is.BUT)
                and (self.role, self.head.role, self.place) == (R.CC, R.ROOT, 0)
            )
            or (self.has(Is.DO) and self.role == R.AUX)
            or (self.has(Is.RELATIVE) and relative)
        )

    @property
    def dropped(self):
        return not self.empty and not self.partner

    @property
    def staying(self):
        return not self.empty and bool(self.partner)

    @property
    def heir(self):
        return self.child(R.CONJ, such=lambda word: word.staying) if self.dropped else None

    @property
    def torn(self):
        return self.dropped and not self.heir and any(child.staying for child in self.children)


def parsed(units, parse, lexicon):
    """`parse` gives, for the words that the parser is shown, heads, roles, tags and rarities."""
    sentence = [Word(text, place, lexicon) for place, text in enumerate(units)]
    for word, *found in zip(sentence, *parse([word.shown for word in sentence]), strict=True):
        head, word.role, word.tag, word.rarity = found
        word.head = sentence[head - 1] if head else word
        word.head.children += [word] if head else []
    attach_low(sentence)
    mark(sentence)
    return sentence


def attach_low(sentence):
    def universal(word):
        return word.row.first.down and not word.row.second.down

    moves = []
    for word in sentence:
        if word.role == R.OBL and (case := word.child(R.CASE, such=lambda w: w.early)):
            noun = sentence[case.place - 1]
            follows = word.head.place < noun.place < word.place and noun.head is word.head
            moves += [(word, noun)] * bool(follows and noun.child(R.DET, such=universal))
    for word, noun in moves:
        word.head.children.remove(word)
        word.head, word.role = noun, R.NMOD
        noun.children = sorted([*noun.children, word], key=lambda child: child.place)


def mark(sentence):
    """Sets each word's `own`, `phrase` and `word`."""
    triggers = Is.NEGATIVE_LINK | Is.NEGATIVE_HEAD | Is.QUESTION
    negative = any(w.has(triggers) or any(total(w.row.first, w.row.second)[:2]) for w in sentence)
    loose = any(w.has(Is.CONDITIONAL | Is.POSSIBLY) or w.role == R.CC for w in sentence)

    def effects(word):
        if word.has(Is.ANY) and word.head.role == R.NSUBJ and not negative:
            return SOFT_DOWN, ops.DETERMINERS["every"].second
        if word.has(Is.PROPORTIONAL) and word.head.role == R.NSUBJ and word.head.early:
            return FLAT, word.row.second
        article = word.text in ("a", "an") and word.head.child(R.COP)
        return NONE if article else word.row.first, word.row.second

    def gathered(word):
        def passes(child):
            neither = child.has(Is.NEGATIVE_LINK) and child.role == R.CC
            on_argument = (child.adverb or child.focus or neither) and word.argument
            return child.determiner or child.role == R.POSS or on_argument

        return total(
            when(word.operator or word.alone, effects(word)[1]),
            when(word.focus, FLAT),
            when(word.has(Is.NEGATIVE_LINK) and word.role == R.CC, DOWN),
            *map(gathered, filter(passes, word.children)),
        )

    def outward(word):
        own = direction(gathered(word))
        mixed = word.child(R.CONJ, such=lambda w: w.determined and direction(gathered(w)) != own)
        return total(gathered(word), when(word.bare, UP), when(mixed, FLAT))

    def link(word, trait):
        fits = word.role in (R.MARK, R.CASE, R.CC, R.ADVMOD, R.OTHER) and word.early
        return fits and word.has(trait)

    def own(word):
        if word.operator:
            return effects(word)[word.adverb]
        if link(word, Is.NEGATIVE_LINK | Is.FLAT_LINK):
            return DOWN if word.has(Is.NEGATIVE_LINK) else FLAT
        if word.role == R.POSS:
            return total(outward(word), SOFT_UP)
        if (
            word.role in (R.AMOD, R.ADVMOD)
            and word.early
            and (word.tag == T.JJS or word.has(Is.FOCUS))
        ):
            return FLAT
        if word.role == R.AMOD and word.has(Is.UNDROPPABLE):
            return SOFT_UP
        return when(word.argument, UP if word.child(R.CASE, having=Is.MANNER) else outward(word))

    def reaches(first, word):
        linking = link(first, Is.FLAT_LINK) or first.has(Is.FRAME)
        linking = linking or (link(first, Is.NEGATIVE_LINK) and not first.determiner)
        if word.role != R.CONJ:
            comma = word.child(having=Is.COMMA, such=lambda w: w.early)
            stated = word.role in (R.CCOMP, R.CSUBJ, R.ACL)
            stated = stated and not word.child(such=lambda w: w.tag == T.TO)
            return word.role != R.PARATAXIS and (
                linking
                or not (
                    word.role == R.APPOS
                    or (word.role in (R.ADVCL, R.ACL, R.RELCL) and comma)
                    or (word.role == R.ADVCL and word.child(R.MARK, R.ADVMOD, having=Is.APART))
                    or (stated and word.head.has(Is.FACTIVE))
                )
            )
        subject = word.child(R.NSUBJ, R.EXPL)
        if linking:
            own_link = word.child(R.MARK, R.CASE, such=lambda w: not w.has(Is.RELATIVE))
            return not word.child(having=Is.BUT) and not (
                own_link and word.child(having=Is.NEGATIVE_LINK)
            )
        if first.argument and not (first.adverb or first.focus):
            return first.role == R.NSUBJ and not subject
        finite = word.tag in (T.VBP, T.VBD) or word.child(R.AUX, R.COP)
        finite = finite or any(child.adverb for child in word.children)
        alike = not (subject or finite or word.child(R.CC, having=Is.BUT))
        bare = not word.determined or word.child(having=Is.ANY)
        return alike and (first.adverb or first.focus or bare)

    def edge(word):
        head, role = word.head, word.role
        governed = role == R.OBJ or (role == R.NMOD and head.tag in NOUNS)
        opened = word.child(such=lambda w: w.tag == T.TO or w.has(Is.RELATIVE))
        stated = role in (R.CSUBJ, R.CCOMP) or (role == R.NSUBJ and word.has(Is.STATEMENT))
        full = word.child(R.NSUBJ, such=lambda w: not w.has(Is.RELATIVE))
        stated = stated or (role in (R.ACL, R.RELCL) and full)
        if (
            (
                role in (R.CCOMP, R.XCOMP, R.CSUBJ)
                and head.has(Is.NEGATIVE_HEAD | Is.NEGATIVE_OBJECT)
            )
            or (
                role in (R.ACL, R.ADVCL)
                and head.has(Is.NEGATIVE_HEAD)
                and head.tag not in VERBS
                and opened
            )
            or (governed and head.has(Is.NEGATIVE_OBJECT))
            or (stated and head.has(Is.FALSITY) and head.child(R.COP))
        ):
            return DOWN
        return (
            SOFT_UP
            if role in (R.CCOMP, R.CSUBJ)
            else when(not (role in ARGUMENTS or word.operator), UP)
        )

    def descend(word, phrase):
        in_noun = total(when(word.generic, SOFT_UP), when(word.alone, effects(word)[0]))
        for number, child in enumerate(word.children):
            above = total(*(c.own for c in word.children[:number] if reaches(c, child)))
            passed = any(c.own.down for c in word.children[:number] if not reaches(c, child))
            passed = passed and child.role == R.ADVCL and not child.child(having=Is.CONDITIONAL)
            child.own = effect = own(child)
            if above.down % 2:
                child.own = effect._replace(
                    no_exclusion=effect.no_cover, no_cover=effect.no_exclusion
                )
            descend(child, total(phrase, in_noun, above, edge(child), when(passed, SOFT_UP)))
        word.phrase = phrase
        word.word = total(
            phrase, in_noun, when(word.role in ARGUMENTS, UP), *(c.own for c in word.children)
        )

    root = next(word for word in sentence if word.role == R.ROOT)
    root.own = NONE
    descend(root, when(loose, UP))


def align(premise, hypothesis):
    def score(a, b):
        if a.stem == b.stem:
            return (
                1
                if a.empty and b.empty
                else 16 + 2 * (a.role == b.role) + 2 * (a.head.stem == b.head.stem)
            )
        operators = (a.determiner and b.determiner) or (a.adverb and b.adverb)
        plain = not any(w.empty or w.operator for w in (a, b))
        content = plain and not any(w.role in SMALL or w.tag == T.OTHER for w in (a, b))
        return 4 * operators + 2 * (plain and a.role == b.role) + content

    @functools.cache
    def best(m, n):
        """The best score with the first m and n words."""
        if not (m and n):
            return 0
        return max(best(m - 1, n), best(m, n - 1), taking(m - 1, n - 1))

    def taking(i, j):
        return best(i, j) + score(premise[i], hypothesis[j])

    limit = len(hypothesis)
    for i in reversed(range(len(premise))):
        if best(i + 1, limit) > best(i, limit):
            limit = max(range(limit), key=functools.partial(taking, i))
            premise[i].partner, hypothesis[limit].partner = hypothesis[limit], premise[i]


@dataclasses.dataclass
class Edit:
    relation: str
    grade: int
    here: Effect
    there: Effect


def of_operator(word):
    other, absent = word.partner, list(ops.SOME.ranges.values())
    facts = set()
    for top, (low, high), (other_low, other_high) in zip(
        ops.TOPS.values(), word.ranges, other.ranges if other else absent, strict=True
    ):
        if high >= 0 and other_high >= 0:
            meet = max(low, other_low) <= min(high, other_high) + 1
            facts |= {"<"} if low >= other_low and high <= other_high else set()
            facts |= {">"} if low <= other_low and high >= other_high else set()
            facts |= {"|"} if high < other_low or other_high < low else set()
            facts |= (
                {"v"}
                if meet and not min(low, other_low) and max(high, other_high) == top
                else set()
            )
    relation = "".join(sorted(facts & {"<", ">"} or facts))
    relation = {"<>": "=", "v|": "^", "": "#"}.get(relation, relation)

    def unsure(w):
        free = w.has(Is.ANY) and w.own.down % 2
        return (
            w.has(Is.DEFINITE)
            or w.head.generic
            or free
            or (w.counting and w.head.role not in (R.NSUBJ, R.OBJ))
        )

    if other:
        return Edit(relation, int(bool(unsure(word) or unsure(other))), word.phrase, other.phrase)
    if not (head := word.head.partner):
        return Edit(relation, int(bool(unsure(word))), word.phrase, FLAT)

    def earlier(sibling):
        if sibling.partner:
            return sibling.partner.place < word.place
        return sibling.role in (R.NSUBJ, R.MARK) and sibling.early and not word.has(Is.FRAME)

    there = total(head.phrase, *(c.own for c in head.children if word.adverb and earlier(c)))
    return Edit(relation, int(bool(unsure(word) or head.generic)), word.phrase, there)


def of_replacement(word, lexicon):
    both = word, other = word, word.partner
    places = [w.phrase if w.role == R.CC else w.word for w in both]
    for first, second, relation in ((Is.AND, Is.OR, "<"), (Is.OR, Is.AND, ">")):
        if word.has(first) and other.has(second):
            return Edit(relation, int(any(w.head.tag in NOUNS for w in both)), *places)
    relation, sure = lexicon.relate(word, other)
    if any(w.child(*IN_WORD, *PHRASES, such=lambda c: not (c.operator or c.empty)) for w in both):
        relation = {"^": "|", "v": "#"}.get(relation, relation)
    small = any(w.role in SMALL or w.tag == T.CD for w in both)
    if any(w.has(patterns.UNINFLECTED | GOVERNING) for w in both) or (small and relation == "#"):
        return Edit("#", GUESSED, *places)
    if sure:
        return Edit(relation, PROVED, *places)
    if word.shown == other.shown:
        return Edit(
            "<" if len(word.text.encode()) > len(other.text.encode()) else ">", GUESSED, *places
        )
    if relation != "#":
        return Edit(relation, PRESUMED, *places)
    a, b = ((bool(w.child(such=lambda c: c.dropped and not c.operator)), w.rarity) for w in both)
    return Edit("#" if a == b else "<" if a > b else ">", GUESSED, *places)


def of_dropping(word):
    heir, role = word.heir, word.role
    conjunct = bool(role == R.CONJ or heir) and not word.torn
    first, second, anchor = (word, heir, heir) if heir else (word.head, word, word.head)
    disjunct = first.child(R.CONJ, such=lambda w: w.child(having=Is.OR))
    nouns = conjunct and first.tag in NOUNS and not disjunct
    shared = first.child(such=lambda w: w.determiner and w.own.down % 2)
    union = nouns and shared and not second.child(such=lambda w: w.determiner)
    condition = role == R.ADVCL and word.child(having=Is.CONDITIONAL) and not word.torn
    relation = ">" if (conjunct and (disjunct or union)) or condition else "<"

    set_off = role in (R.ADVMOD, R.ADVCL, R.ACL, R.RELCL, R.APPOS) and word.child(having=Is.COMMA)
    reason = role == R.ADVCL and word.child(R.MARK, having=Is.ASIDE)
    outer = condition or set_off or reason or role == R.PARATAXIS
    here = (
        word.word
        if word.torn
        else second.phrase
        if conjunct
        else anchor.phrase
        if outer
        else anchor.word
    )
    as_word = direction(here) == direction(anchor.word)
    there = FLAT
    if (
        anchor.partner
        and not word.torn
        and (as_word or direction(here) == direction(anchor.phrase))
    ):
        there = anchor.partner.word if as_word and not outer else anchor.partner.phrase

    in_scope = role in IN_WORD or condition or direction(word.phrase) == direction(anchor.word)
    sure = not (nouns and here.down) if conjunct else role in (*IN_WORD, *PHRASES) and in_scope
    needed = role in (R.NSUBJ, R.CSUBJ, R.CASE, R.MARK, R.AUX, R.COP, R.PRT) and not conjunct
    barred = (
        (word.has(Is.UNDROPPABLE) and role in (*IN_WORD, R.AUX, R.OBL, R.PARATAXIS))
        or word.child(R.CASE, having=Is.UNDROPPABLE)
        or (word.has(GOVERNING | Is.ADVERB) and role not in (*PHRASES, R.AMOD))
        or direction(word.own)
    )
    grade = GUESSED if word.torn or needed else PROVED if sure else PRESUMED
    return Edit("#" if barred and not conjunct else relation, grade, here, there)


def unstated(sentence):
    last = [word.text for word in sentence if not word.empty][-1:]
    return last in (["not"], ["n't"]) or any(word.has(Is.QUESTION) for word in sentence)


def floor(sentence):
    """The best grade that the words that stay allow."""

    def head_and_role(word):
        if word.head.heir is word:
            return word.head.head, word.head.role
        return word.head.heir or word.head, word.role

    grades = [GUESSED if word.torn or unstated(sentence) else PROVED for word in sentence]
    for word in (word for word in sentence if word.staying):
        other = word.partner
        (head, role), (their_head, their_role) = head_and_role(word), head_and_role(other)
        if word.role not in (*SMALL, R.PUNCT):
            grades.append(int(role != R.ROOT and head.partner is not their_head))
            grades.append(
                GUESSED * (role != their_role and bool({role, their_role} & {R.ROOT, R.NSUBJ}))
            )
        if word.role not in (R.AUX, R.COP) and word.text != other.text:
            forms = {w.tag if w.tag in (T.VBG, T.VBN) else None for w in (word, other)}
            grades.append(
                GUESSED
                if forms == {T.VBG, T.VBN}
                else int(word.stem == other.stem and len(forms) > 1)
            )
    return max(grades)


def past(sentence):
    def counts(word):
        if word.partner:
            return word.text != word.partner.text
        return word.role == R.AUX and not word.head.dropped

    return any(word.tag == T.VBD and counts(word) for word in sentence)


def owner(word):
    above = word.head.head if word.role == R.CC and word.head.head.heir is word.head else word.head
    return owner(above) if word.dropped and above.dropped and above is not word else word


def changes_places(word):
    def plain(w):
        return w.has(Is.DEFINITE) or all(low == 1 for low, _ in w.ranges)

    other = word.partner
    changed = direction(word.own) != (direction(other.own) if other else 0)
    return word.operator and (changed or not plain(word) or bool(other and not plain(other)))


def prove(premise, hypothesis, parse, lexicon):
    """Returns the chain's relation and grade, each word's place, and the steps' relations."""
    units = split_units(premise), split_units(hypothesis)
    units = with_compounds(*units, lexicon), with_compounds(*units[::-1], lexicon)
    premise, hypothesis = (parsed(own, parse, lexicon) for own in units)
    places = [[(word.text, direction(word.word)) for word in own] for own in (premise, hypothesis)]
    align(premise, hypothesis)

    def position(word):
        if word in premise:
            return word.place, len(hypothesis)
        following = (w.partner.place for w in hypothesis[word.place :] if w.partner)
        return next(following, len(premise)), word.place

    changed = [w for w in premise if w.staying and w.stem != w.partner.stem]
    changed += [w for w in (*premise, *hypothesis) if w.dropped and owner(w) is w]
    if len(changed) > MAX_EDITS:
        return "#", GUESSED, places, []
    changed.sort(key=position)
    moving = [word for word in changed if changes_places(word)]
    choices = []
    for word in [*(word for word in changed if word not in moving), *moving[::-1]]:
        if word.operator:
            edit = of_operator(word)
        else:
            edit = of_replacement(word, lexicon) if word.partner else of_dropping(word)
        own = premise if word in premise else hypothesis
        hedged = any(w.dropped and (direction(w.own) or w.has(Is.UNDROPPABLE)) for w in own)
        relation = (
            "#" if word.torn and (hedged or word.has(Is.FALSITY | GOVERNING)) else edit.relation
        )
        effects, doubted = [edit.here, edit.there], False
        if not moving:
            doubted = not edit.there.flat and direction(edit.here) != direction(edit.there)
            effects = [
                edit.there if doubted and edit.there.down > edit.here.down else edit.here
            ] * 2
        if word in hypothesis:
            relation, effects = converse(relation), effects[::-1]
        choices.append(
            [
                (
                    relation,
                    project(relation, e),
                    max(edit.grade, bool(e.soft or doubted) and relation != "="),
                )
                for e in effects
            ]
        )

    least = max(floor(premise), floor(hypothesis), past(premise) != past(hypothesis))
    lacking = any(w.dropped and w.operator and direction(w.own) for w in (*premise, *hypothesis))
    unguessable = moving or lacking or unstated(premise) or unstated(hypothesis)
    chains = []
    for lates in itertools.product((0, 1), repeat=len(choices)):
        steps = [own[0] for own, late in zip(choices, lates, strict=True) if not late]
        steps += [own[1] for own, late in zip(choices, lates, strict=True) if late][::-1]
        joined = functools.reduce(lambda a, b: JOIN.get((a, b), "#"), (s[1] for s in steps), "=")
        inner = {late for own, late in zip(choices[:-1], lates, strict=False) if own[0][0] != "="}
        grade = max([least, len(inner) > 1, *(step[2] for step in steps)])
        joined = "#" if unguessable and grade == GUESSED else joined
        chains.append((joined, grade, places, [step[:2] for step in steps]))
    return min(chains, key=lambda chain: (chain[0] == "#", chain[1], chain[0] not in "=^"))
