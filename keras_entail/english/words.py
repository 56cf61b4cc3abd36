"""The closed classes of English that the prover knows, besides the operators."""

import enum
import functools
import operator

from keras_entail.english.wordnet import with_ed, with_ing, with_s


class Trait(enum.IntFlag):
    """What a word or phrase can be. Its role in the parse decides whether it is that."""

    DETERMINER = enum.auto()
    ADVERB = enum.auto()
    FRAME = enum.auto()
    DEFINITE = enum.auto()
    FUNCTION = enum.auto()  # English, though WordNet may not have it
    FOREIGN = enum.auto()  # a function word of another language
    EMPTY = enum.auto()  # adds nothing to what a sentence says
    DO = enum.auto()  # likewise, as an auxiliary
    RELATIVE = enum.auto()  # likewise, at the start of a clause
    NEGATIVE_LINK = enum.auto()  # a preposition or conjunction whose phrase is downward
    FLAT_LINK = enum.auto()
    CONDITIONAL = enum.auto()
    APART = enum.auto()  # starts a clause that a negation in the main one does not reach
    ASIDE = enum.auto()  # starts one that is stated beside the main one, and does not narrow it
    MANNER = enum.auto()  # a preposition that keeps its object's quantifier from the verb
    NEGATIVE_HEAD = enum.auto()  # its complement is downward
    NEGATIVE_OBJECT = enum.auto()  # and so is its object
    FALSITY = enum.auto()  # and so is a statement that is its subject
    STATEMENT = enum.auto()
    FACTIVE = enum.auto()  # its clause is taken for granted, even under a negation
    UNDROPPABLE = enum.auto()  # a modifier without which the rest does not follow
    FOCUS = enum.auto()
    OR = enum.auto()
    AND = enum.auto()
    BUT = enum.auto()
    POSSIBLY = enum.auto()  # a modal that stands above a following "not"
    COMMA = enum.auto()
    QUESTION = enum.auto()
    ANY = enum.auto()
    PROPORTIONAL = enum.auto()  # in a subject, it speaks of a share of its noun


def _verbs(text: str) -> str:
    """Spells out regular verbs. Others are given form by form."""
    return " ".join(f"{v} {with_s(v)} {with_ed(v)} {with_ing(v)}" for v in text.split())


# An underscore stands for the space in a phrase.
_LISTS = {
    Trait.FUNCTION: """i me my mine myself you your yours yourself he him his himself she her hers
        herself it its itself we us our ours ourselves they them their theirs themselves who whom
        whose which what when where why how of in on at to for from with by as into onto upon about
        over under among between through during toward towards against beside across along around
        is are am was were be been being has have had 's 're 'm 've 'll 'd ca wo sha can could
        will would shall should must else others whether there so up than then nor per via""",
    Trait.FOREIGN: """le la les un une des du de et est il elle ne pas je nous dans sur avec qui que
        el los las una unos y es en con por para del se su al lo hay tiene der die das den dem ein
        eine einen kein keine ist und nicht ich sie er mit auf von zu im sind di che non gli e ha
        um uma os em não het een niet geen ik och inte är en ett nie jest bir ve""",
    Trait.EMPTY: """, . ! ; : " ' ( ) ... -- - ever even yet anymore any_more at_all really actually
        indeed whatsoever also then oh yeah um uh anyway however definitely certainly uh-huh huh
        of_course in_fact moreover furthermore nevertheless nonetheless accordingly""",
    Trait.DO: "do does did",
    Trait.RELATIVE: "that which who whom",
    Trait.NEGATIVE_LINK: """without if whenever wherever lest instead_of rather_than neither
        as_long_as provided_that even_if so_as_not_to in_order_not_to""",
    Trait.FLAT_LINK: "than except whether unlike only_if if_and_only_if except_for apart_from",
    Trait.CONDITIONAL: "if unless whenever as_long_as provided_that even_if only_if if_and_only_if",
    Trait.APART: """because although though while since when so as whereas until after before if
        unless whenever once as_long_as provided_that even_if only_if if_and_only_if
        so_as_to in_order_to so_as_not_to in_order_not_to""",
    Trait.ASIDE: "because although though whereas so",
    Trait.FACTIVE: _verbs("realize realise notice discover")
    + " know knows knew known regret regrets regretted aware surprise surprised surprising secret"
    + " proud glad happy sad sorry pleased ashamed angry upset",
    Trait.MANNER: "with for",
    Trait.NEGATIVE_HEAD: _verbs("refuse fail deny doubt decline neglect hesitate refrain cease")
    + " forget forgets forgot forgotten forgetting unable unwilling reluctant incapable failure"
    + " refusal denial impossible unlikely doubtful improbable forbidden illegal",
    Trait.NEGATIVE_OBJECT: _verbs("lack avoid prevent prohibit exclude")
    + " forbid forbids forbade ban bans banned absence devoid",
    Trait.FALSITY: "false untrue lie falsehood falsity myth incorrect impossible wrong",
    Trait.STATEMENT: """proposition statement claim idea belief assertion notion rumor rumour
        suggestion sentence story report thought assumption allegation hypothesis""",
    Trait.UNDROPPABLE: """fake false former ex would-be alleged supposed so-called counterfeit
        artificial imaginary fictional fictitious mythical pretend phony bogus mock toy imitation
        forged potential possible probable likely unlikely apparent suspected presumed purported
        putative prospective aspiring erstwhile onetime virtual quasi pseudo non faux simulated
        almost nearly virtually practically allegedly supposedly reportedly apparently seemingly
        presumably probably possibly perhaps maybe hopefully arguably purportedly ostensibly
        potentially falsely formerly hypothetically theoretically unsuccessfully according
        may might could would should must can ca will wo 'll 'd shall ought less least""",
    Trait.FOCUS: "only solely exclusively first last sole",
    Trait.OR: "or nor",
    Trait.AND: "and &",
    Trait.BUT: "but yet",
    Trait.POSSIBLY: "may might",
    Trait.COMMA: ", ; --",
    Trait.QUESTION: "?",
    Trait.ANY: "any",
    Trait.PROPORTIONAL: "many both neither",
}
_WORDS = {trait: [w.replace("_", " ") for w in text.split()] for trait, text in _LISTS.items()}
TRAITS = {
    word: functools.reduce(operator.or_, (trait for trait in _WORDS if word in _WORDS[trait]))
    for words in _WORDS.values()
    for word in words
}


def having(trait: Trait) -> list[str]:
    return _WORDS[trait]


# Words that are aligned as one and the same. Tense is compared apart from that.
SPELLINGS = {"n't": "not", "an": "a", "ca": "can", "wo": "will", "'ll": "will", "-one": "-body"}
SPELLINGS |= dict.fromkeys(("is", "are", "am", "was", "were", "'re", "'m", "'s"), "be")
SPELLINGS |= dict.fromkeys(("has", "had", "'ve"), "have")
SPELLINGS |= dict.fromkeys(("does", "did"), "do")
SPELLINGS |= dict.fromkeys(("which", "who", "whom"), "that")

# What the parser is shown for a piece or a phrase. Operators' phrases have theirs by rule.
STAND_INS = {"-body": "person", "-one": "person", "-thing": "thing"}
STAND_INS |= {"at all": "ever", "any more": "anymore", "no longer": "never"}
STAND_INS |= dict.fromkeys(("of course", "in fact"), "indeed")
STAND_INS |= dict.fromkeys(("instead of", "rather than", "except for", "apart from"), "without")
STAND_INS |= {phrase: "to" for phrase in _WORDS[Trait.APART] if phrase.endswith(" to")}
STAND_INS |= {phrase: "if" for phrase in _WORDS[Trait.CONDITIONAL] if " " in phrase}
