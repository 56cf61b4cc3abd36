"""The seven relations as bits, so that a graph can project and join them.

Each bit is one fact about x and y, and a relation is the facts that are known.
"""

import enum
from collections.abc import Mapping

from keras_entail.data.labels import CONTRADICTION, ENTAILMENT, NEUTRAL, NOT_ENTAILMENT
from keras_entail.logic.relations import JOIN

FORWARD, REVERSE, EXCLUSION, COVER = 1, 2, 4, 8
SAME, NEGATION, UNKNOWN = FORWARD | REVERSE, EXCLUSION | COVER, 0
CODES = {"=": SAME, "<": FORWARD, ">": REVERSE, "^": NEGATION, "|": EXCLUSION, "v": COVER}
CODES["#"] = UNKNOWN
SYMBOLS = [next((s for s, code in CODES.items() if code == n), "#") for n in range(16)]

JOINED = [[CODES[JOIN.get((first, second), "#")] for second in SYMBOLS] for first in SYMBOLS]
CONVERSES = [CODES[{"<": ">", ">": "<"}.get(symbol, symbol)] for symbol in SYMBOLS]
# In a downward place. An operator that weakens exclusion or cover then clears those bits.
FLIPPED = [CODES[{"<": ">", ">": "<", "|": "v", "v": "|"}.get(s, s)] for s in SYMBOLS]


class Grade(enum.IntEnum):
    """How sure a step is. A chain is as sure as its weakest step, and only `PROVED` is a proof.

    A step is proved only if rules say that it and its place are safe. It is presumed if it takes
    the usual reading of a construction or a word, and guessed if it goes by little more than which
    side says more.
    """

    PROVED, PRESUMED, GUESSED = range(3)


class Setting(enum.IntEnum):
    """What a chain depends on, which decides how often a classifier fails at it."""

    UPWARD, NUMERAL, OPERATOR, DOWNWARD, BLOCKED = range(5)


class Kind(enum.IntEnum):
    """What a rule is about. A chain has the last of its rules' kinds, and is trusted by that."""

    PLAIN, REWORDING, ARTICLE, WORD, OPPOSITE, CONJUNCT, SCENE, GENERIC, MODAL = range(9)
    COMPARISON, NUMBER, HEDGE, VERB, UNCLEAR = range(9, 14)


class Size(enum.IntEnum):
    """A pair with scattered edits is often a rewording, which a chain takes too strictly."""

    ONE_EDIT, ONE_STRETCH, SCATTERED = range(3)


MAX_EDITS = 6
PROOF_SHARE = 0.98  # of the probability, which a proof moves to its class
# The relations that settle a label. Any other is neutral.
SETTLES = {"=": ENTAILMENT, "<": ENTAILMENT, "|": CONTRADICTION, "^": CONTRADICTION}
# The words of the signature `explain`: each place with its mark, and the outputs for a step.
PLACES = {"↑": "upward", "↓": "downward", "=": "neither"}
STEP_PARTS = ("removed", "added", "lexical", "place", "projected", "sentence", "grade", "rule")


def fitting_labels(relation: str, meanings: Mapping[str, str], classes: int) -> list[str]:
    """Returns the labels that agree with a relation, the most exact first."""
    wanted = [SETTLES.get(relation, NEUTRAL)]
    if wanted != [ENTAILMENT]:
        wanted += [NOT_ENTAILMENT, *[NEUTRAL] * (classes == 2)]  # of two, it is "not entailed"
    return [label for meant in wanted for label, own in meanings.items() if own == meant]
