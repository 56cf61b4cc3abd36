"""Generated sentences with their trees, for the nestings that a treebank has too few of.

Web text seldom puts one quantified relative clause inside another, and that is where a wrong arc
gives a wrong polarity. A phrase is added only where it has one place to attach: the nearest.
"""

import dataclasses
import functools
import random
from collections.abc import Collection, Iterator, Sequence

from keras_entail.english import wordnet
from keras_entail.english.inflection import forms_by_tag
from keras_entail.english.syntax import Role, Tag, Word

_THINGS = {5, 6, 13, 14, 17, 18, 20}  # WordNet's animals, artifacts, food, groups, people ...
_SINGULAR = ("a", "a", "some", "every", "every", "each", "no", "no", "the", "the", "any", "this")
_PLURAL: tuple[str, ...] = (
    "some",
    "all",
    "no",
    "the",
    "most",
    "few",
    "many",
    "several",
    "any",
    "both",
    "",
)
_PLURAL += ("three", "three", "two", "five", "ten", "12")
_PRONOUNS: tuple[str, ...] = (
    "nobody",
    "somebody",
    "everybody",
    "everyone",
    "someone",
    "anyone",
    "nothing",
)
_PRONOUNS += ("something", "everything", "anything")
_NAMES = ("john", "mary", "tom", "ann", "bill", "sue", "fred", "kim", "alice", "bob", "fido", "mia")
_PLACES = ("in", "on", "at", "near", "with", "from", "behind", "under", "without")
_OF_CLAUSES = ("deny", "doubt", "believe", "claim", "suspect", "agree")
_OF_ACTIONS = ("refuse", "fail", "want", "manage", "decline", "like", "hope", "neglect")
_PAST = Tag.VBD


@dataclasses.dataclass
class _Node:
    form: str
    tag: Tag
    role: Role = Role.ROOT
    left: list["_Node"] = dataclasses.field(default_factory=list)
    right: list["_Node"] = dataclasses.field(default_factory=list)

    def before(self, role: Role, node: "_Node") -> "_Node":
        node.role = role
        self.left.insert(0, node)
        return self

    def after(self, role: Role, node: "_Node") -> "_Node":
        node.role = role
        self.right.append(node)
        return self

    @property
    def ends_in_clause(self) -> bool:
        clauses = (Role.RELCL, Role.ACL, Role.CCOMP, Role.XCOMP, Role.ADVCL, Role.CONJ)
        return bool(self.right) and (
            self.right[-1].role in clauses or self.right[-1].ends_in_clause
        )

    def walk(self, head: "_Node | None" = None) -> Iterator[tuple["_Node", "_Node | None"]]:
        for child in self.left:
            yield from child.walk(self)
        yield self, head
        for child in self.right:
            yield from child.walk(self)


class Grammar:
    """Writes sentences with those of WordNet's words that are among the `known` ones."""

    def __init__(self, net: wordnet.WordNet, known: Collection[str], seed: int) -> None:
        self._rng = random.Random(seed)
        self._nouns: list[tuple[str, str]] = []
        self._adjectives: list[str] = []
        self._adverbs: list[str] = []
        self._transitive: list[str] = []
        self._intransitive: list[str] = []
        for (lemma, part), senses in net.senses.items():
            count, first = net.frequency(lemma, part), net.synsets[senses[0]]
            if lemma not in known or not lemma.isalpha() or len(lemma) < 3:
                continue
            usual = count >= max(net.frequency(lemma, other) for other in wordnet.PARTS) / 3
            often = 1 + min(count, 100) // 10
            if part == "n" and usual and first.category in _THINGS:
                if (plural := forms_by_tag(lemma, part).get("NNS", [lemma])[0]) in known:
                    self._nouns += [(lemma, plural)] * often
            elif part == "a" and usual and count > 2 and lemma not in (*_PLURAL, *_SINGULAR):
                self._adjectives += [lemma] * often
            elif part == "r" and lemma.endswith("ly") and count:
                self._adverbs.append(lemma)
            elif part == "v" and count and lemma not in ("have", "being"):
                self._add_verb(net, lemma, known, often)

    def _add_verb(self, net: wordnet.WordNet, lemma: str, known: Collection[str], n: int) -> None:
        if _form(lemma, _PAST.name) not in known:
            return
        frames = {f for sense in net.senses[lemma, "v"][:2] for f in net.synsets[sense].frames}
        self._intransitive += [lemma] * n * bool(frames & {1, 2})
        self._transitive += [lemma] * n * bool(frames & {8, 9, 10, 11})

    def sentences(self, count: int, longest: int = 40) -> list[list[Word]]:
        found: list[list[Word]] = []
        while len(found) < count:
            nodes = list(self._sentence(self._rng.choice((1, 1, 2, 2, 3, 4))).walk())
            places = {id(node): place for place, (node, _) in enumerate(nodes, 1)}
            if len(nodes) <= longest:
                found.append([Word(n.form, places.get(id(h), 0), n.role, n.tag) for n, h in nodes])
        return found

    def _may(self, chance: float) -> bool:
        return self._rng.random() < chance

    def _word(self, forms: Sequence[str], tag: Tag) -> _Node:
        return _Node(self._rng.choice(forms), tag)

    def _sentence(self, depth: int) -> _Node:
        root = self._clause(depth)
        if self._may(0.1):
            condition = self._clause(depth - 1).before(Role.MARK, _Node("if", Tag.IN))
            if self._may(0.3):
                root.before(Role.ADVMOD, _Node("then", Tag.RB))
            root.before(Role.ADVCL, condition.after(Role.PUNCT, _Node(",", Tag.OTHER)))
        elif self._may(0.06):  # the parser's stand-in for "it is not true that"
            root.before(Role.ADVMOD, _Node("perhaps", Tag.RB))
        elif self._may(0.06) and not root.ends_in_clause:
            mark = self._word(("if", "if", "because", "when", "unless"), Tag.IN)
            root.after(Role.ADVCL, self._clause(depth - 1).before(Role.MARK, mark))
        elif self._may(0.06):
            other = self._clause(depth - 1).before(Role.CC, self._word(("and", "but"), Tag.CC))
            root.after(Role.CONJ, other.before(Role.PUNCT, _Node(",", Tag.OTHER)))
        return root.after(Role.PUNCT, _Node(".", Tag.OTHER)) if self._may(0.7) else root

    def _clause(self, depth: int) -> _Node:
        deep_subject = self._may(0.65)
        subject, plural = self._noun_phrase(depth if deep_subject else 0)
        predicate = self._predicate(min(depth, 1) if deep_subject else depth, plural, main=True)
        return predicate.before(Role.NSUBJ, subject)

    def _noun_phrase(self, depth: int) -> tuple[_Node, bool]:
        if depth <= 0 and self._may(0.1):
            return self._word(_NAMES, Tag.NNP), False
        plural = self._may(0.55)
        if self._may(0.07):
            noun, plural = self._word(_PRONOUNS, Tag.NN), False
        else:
            noun = self._noun(plural)
            if self._may(0.06):
                other = self._noun(plural).before(Role.CC, self._word(("and", "or"), Tag.CC))
                noun.after(Role.CONJ, other)
                depth = 0
            if form := self._rng.choice(_PLURAL if plural else _SINGULAR):
                if form in ("three", "two", "five", "ten", "12"):
                    noun.before(Role.NUMMOD, _Node(form, Tag.CD))
                elif form in ("most", "few", "many", "several"):
                    noun.before(Role.AMOD, _Node(form, Tag.JJS if form == "most" else Tag.JJ))
                else:
                    noun.before(Role.DET, _Node(form, Tag.DT))
        if depth > 0 and self._may(0.7):
            self._add_clause(noun, plural, depth - 1)
        elif depth > 0 and self._may(0.4):
            noun.after(Role.NMOD, self._place())
        return noun, plural

    def _noun(self, plural: bool) -> _Node:
        noun = _Node(self._rng.choice(self._nouns)[plural], Tag.NNS if plural else Tag.NN)
        if self._may(0.05):
            noun.before(Role.COMPOUND, _Node(self._rng.choice(self._nouns)[0], Tag.NN))
        while self._may(0.22):
            noun.before(Role.AMOD, self._word(self._adjectives, Tag.JJ))
        return noun

    def _place(self) -> _Node:
        return self._noun_phrase(0)[0].before(Role.CASE, self._word(_PLACES, Tag.IN))

    def _add_clause(self, noun: _Node, plural: bool, depth: int) -> None:
        if self._may(0.08):
            noun.after(Role.ACL, self._negated(self._verb_phrase(depth, Tag.VBG), 0.4))
        elif self._may(0.68):
            pronoun = self._word(("that", "that", "who", "which"), Tag.WH)
            noun.after(Role.RELCL, self._predicate(depth, plural).before(Role.NSUBJ, pronoun))
        else:  # the noun is its object, and so a further clause lies in the middle
            subject, its_plural = self._noun_phrase(depth)
            verb = self._finite(its_plural, None).before(Role.NSUBJ, subject)
            if self._may(0.7):
                verb.before(Role.OBJ, self._word(("that", "which", "whom"), Tag.WH))
            noun.after(Role.RELCL, verb)

    def _predicate(self, depth: int, plural: bool, main: bool = False) -> _Node:
        if self._may(0.15):
            head = self._word(self._adjectives, Tag.JJ) if self._may(0.6) else self._noun(plural)
            if head.tag == Tag.NN:
                head.before(Role.DET, _Node("a", Tag.DT))
            head = self._negated(head, 0.3).before(Role.COP, self._be(plural))
        else:
            head = self._finite(plural, depth)
        if self._may(0.1 if main else 0.04) and not head.ends_in_clause:
            link = self._word(("and", "and", "or", "or", "but"), Tag.CC)
            head.after(Role.CONJ, self._predicate(0, plural).before(Role.CC, link))
        return head

    def _be(self, plural: bool) -> _Node:
        if self._may(0.3):
            return _Node("were" if plural else "was", _PAST)
        return _Node("are" if plural else "is", Tag.VBP)

    def _negated(self, head: _Node, chance: float) -> _Node:
        return head.before(Role.ADVMOD, _Node("not", Tag.RB)) if self._may(chance) else head

    def _finite(self, plural: bool, depth: int | None) -> _Node:
        past, pick = self._may(0.5), self._rng.random()
        if pick < 0.2:
            form = "did" if past else "do" if plural else "does"
            auxiliary = _Node(form, _PAST if past else Tag.VBP)
            return self._negated(self._verb_phrase(depth, Tag.VB), 1).before(Role.AUX, auxiliary)
        if pick < 0.26:
            modal = self._word(("can", "will", "should"), Tag.MD)
            return self._negated(self._verb_phrase(depth, Tag.VB), 0.4).before(Role.AUX, modal)
        if pick < 0.34:
            verb = self._negated(self._verb_phrase(depth, Tag.VBG), 0.4)
            return verb.before(Role.AUX, self._be(plural))
        verb = self._verb_phrase(depth, _PAST if past else Tag.VBP)
        if not past and not plural:
            verb.form = _form(verb.form, "VBZ")
        if self._may(0.08):
            verb.before(Role.ADVMOD, self._word(("never", "never", "rarely", "ever"), Tag.RB))
        return verb

    def _verb(self, lemmas: Sequence[str], tag: Tag) -> _Node:
        lemma = self._rng.choice(lemmas)
        return _Node(lemma if tag in (Tag.VB, Tag.VBP) else _form(lemma, tag.name), tag)

    def _verb_phrase(self, depth: int | None, tag: Tag) -> _Node:
        """Without a `depth`, it is a transitive verb whose object stands elsewhere."""
        if depth is None:
            return self._verb(self._transitive, tag)
        if depth > 0 and self._may(0.07):
            clause = self._clause(depth - 1).before(Role.MARK, _Node("that", Tag.IN))
            return self._verb(_OF_CLAUSES, tag).after(Role.CCOMP, clause)
        if self._may(0.06):
            action = self._verb_phrase(depth - 1, Tag.VB).before(Role.MARK, _Node("to", Tag.TO))
            return self._verb(_OF_ACTIONS, tag).after(Role.XCOMP, action)
        if self._may(0.85 if depth > 0 else 0.4):
            verb = self._verb(self._transitive, tag).after(Role.OBJ, self._noun_phrase(depth)[0])
        else:
            verb = self._verb(self._intransitive, tag)
            if self._may(0.12):
                verb.after(Role.OBL, self._place())
        if self._may(0.04):
            verb.before(Role.ADVMOD, self._word(self._adverbs, Tag.RB))
        elif self._may(0.1) and not verb.ends_in_clause:
            verb.after(Role.ADVMOD, self._word(self._adverbs, Tag.RB))
        elif self._may(0.04) and not verb.ends_in_clause:
            action = self._verb_phrase(0, Tag.VBG).before(Role.MARK, _Node("without", Tag.IN))
            verb.after(Role.ADVCL, action)
        return verb


@functools.cache
def _form(verb: str, tag: str) -> str:
    return forms_by_tag(verb, "v").get(tag, [verb])[0]
