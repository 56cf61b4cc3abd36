"""The relations and tags that the dependency parser gives: coarser ones of UD and Penn."""

import enum
from typing import NamedTuple


class Role(enum.IntEnum):
    """What a word is to its head. A parser's weights depend on these numbers."""

    OTHER, ROOT, NSUBJ, CSUBJ, OBJ, OBL, NMOD, POSS, DET, NUMMOD = range(0, 10)
    AMOD, COMPOUND, PRT, ADVMOD, AUX, COP, MARK, CASE, CC, CONJ = range(10, 20)
    ACL, RELCL, ADVCL, CCOMP, XCOMP, APPOS, EXPL, PUNCT, PARATAXIS = range(20, 29)


class Tag(enum.IntEnum):
    """A word's part of speech. `VBP` is any verb in the present tense."""

    OTHER, NN, NNS, NNP, PRP, VB, VBP, VBD, VBG, VBN = range(0, 10)
    MD, JJ, JJR, JJS, RB, CD, IN, TO, DT, CC = range(10, 20)
    WH = 20


_ROLES = {"iobj": "obj", "flat": "compound", "discourse": "parataxis"}
_TAGS = {"NNPS": "NNP", "VBZ": "VBP", "RBR": "JJR", "RBS": "JJS", "PDT": "DT", "PRP$": "PRP"}
_TAGS |= {"WDT": "WH", "WP": "WH", "WP$": "WH", "WRB": "WH"}


class Word(NamedTuple):
    """A word of a parsed sentence. `head` counts from 1, and is 0 for the root."""

    form: str
    head: int
    role: Role
    tag: Tag


def role_of(relation: str) -> Role:
    """Returns the role for a relation of Universal Dependencies, such as `acl:relcl`."""
    general, _, special = relation.partition(":")
    name = special if special in ("poss", "prt") or relation == "acl:relcl" else general
    return Role.__members__.get(_ROLES.get(name, name).upper(), Role.OTHER)


def tag_of(penn: str) -> Tag:
    return Tag.__members__.get(_TAGS.get(penn, penn), Tag.OTHER)
