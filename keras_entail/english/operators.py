"""English quantifiers, negations and adverbs of frequency: what each does to its arguments."""

import dataclasses
from typing import NamedTuple


class Effect(NamedTuple):
    """What an operator does to the places below it. Effects add up along a path from the root.

    Attributes:
        down: It swaps `<` and `>`.
        flat: It is neither upward nor downward.
        soft: It has this effect in its usual reading only.
        no_exclusion: Exclusion cannot be concluded through it.
        no_cover: Nor can cover.
    """

    down: int = 0
    flat: int = 0
    soft: int = 0
    no_exclusion: int = 0
    no_cover: int = 0


NONE, NOT = Effect(), Effect(down=1)
UP, DOWN, FLAT = Effect(0, 0, 0, 1, 1), Effect(1, 0, 0, 1, 1), Effect(0, 1, 0, 1, 1)
SOFT_UP, SOFT_DOWN = Effect(0, 0, 1, 1, 1), Effect(1, 0, 1, 1, 1)
_UP_EXCLUDING, _UP_COVERING = Effect(no_cover=1), Effect(no_exclusion=1)
_DOWN_EXCLUDING, _DOWN_COVERING = Effect(down=1, no_cover=1), Effect(down=1, no_exclusion=1)

# An operator says that something lies in a range, on one or more of these scales: how many, what
# percentage, a vague amount, and whether they are known ones. Two operators relate as their ranges.
ANY_NUMBER = 10**12
TOPS = {"count": ANY_NUMBER, "share": 100, "amount": 4, "known": 2}
Bound = int | tuple[int]  # a number, or what is added to the numeral in the phrase


@dataclasses.dataclass(frozen=True)
class Operator:
    """`first` is the effect on a determiner's noun, and `second` that on the rest of the clause."""

    first: Effect
    second: Effect
    ranges: dict[str, tuple[Bound, Bound]]


def _operator(first: Effect, second: Effect, **ranges: tuple[Bound, Bound]) -> Operator:
    return Operator(first, second, ranges)


def _each(*rows: tuple[str, Operator]) -> dict[str, Operator]:
    return {phrase: operator for phrases, operator in rows for phrase in phrases.split("|")}


SOME = _operator(UP, _UP_COVERING, **{scale: (1, top) for scale, top in TOPS.items()})
_NO = _operator(DOWN, _DOWN_EXCLUDING, **dict.fromkeys(TOPS, (0, 0)))
_ALL = _operator(DOWN, _UP_EXCLUDING, share=(100, 100))
_FEW = _operator(SOFT_DOWN, DOWN, share=(0, 40), amount=(0, 2))
THE = _operator(SOFT_UP, NONE, known=(2, 2))

# N stands for a numeral. A phrase may be followed by "of" or "of the".
DETERMINERS = _each(
    ("a|an|some|any|a single|either|another", SOME),
    ("no|none|zero|not a|not a single|not one", _NO),
    ("every|all|each|every single|every one|each one", _ALL),
    ("not every|not all|not each", _operator(UP, _DOWN_COVERING, share=(0, 99))),
    ("both", _operator(SOFT_UP, _UP_EXCLUDING, share=(100, 100))),
    ("neither", _operator(SOFT_DOWN, _DOWN_EXCLUDING, share=(0, 0))),
    ("the|this|that|these|those", THE),
    ("most|more than half|the majority", _operator(FLAT, _UP_EXCLUDING, share=(51, 100))),
    (
        "almost all|almost every|nearly all|nearly every|virtually all|virtually every",
        _operator(FLAT, _UP_EXCLUDING, share=(90, 100)),
    ),
    ("half|at least half|no less than half", _operator(FLAT, UP, share=(50, 100))),
    ("at most half|no more than half|not more than half", _operator(FLAT, DOWN, share=(0, 50))),
    ("less than half|fewer than half", _operator(FLAT, DOWN, share=(0, 49))),
    ("exactly half|only half", _operator(FLAT, FLAT, share=(50, 50))),
    ("a few|a couple of", _operator(UP, UP, amount=(2, 4))),
    ("several|a number of|multiple", _operator(UP, UP, amount=(3, 4))),
    ("many|much|a lot of|lots of|plenty of|numerous", _operator(SOFT_UP, UP, amount=(4, 4))),
    ("not many|not much", _operator(SOFT_DOWN, DOWN, amount=(0, 3))),
    ("few|very few|hardly any|scarcely any|barely any|almost no|virtually no", _FEW),
    ("only a few|only some|just a few", _operator(FLAT, FLAT, amount=(1, 2), share=(1, 99))),
    (
        "N|at least N|N or more|no less than N|no fewer than N|not less than N|not fewer than N",
        _operator(UP, UP, count=((0,), ANY_NUMBER)),
    ),
    ("more than N", _operator(UP, UP, count=((1,), ANY_NUMBER))),
    (
        "at most N|N or fewer|N or less|no more than N|not more than N|up to N",
        _operator(DOWN, DOWN, count=(0, (0,))),
    ),
    ("fewer than N|less than N", _operator(DOWN, DOWN, count=(0, (-1,)))),
    ("exactly N|precisely N|only N|just N", _operator(FLAT, FLAT, count=((0,), (0,)))),
    ("all but N|between N and N|about N|approximately N|almost N", _operator(FLAT, FLAT)),
)

# Without such an adverb, a clause is read as with "sometimes".
ADVERBS = _each(
    ("not|n't|no longer", dataclasses.replace(_NO, second=NOT)),
    ("never|nowhere", _NO),
    ("rarely|seldom|hardly|scarcely|barely", _FEW),
    ("always|everywhere", _ALL),
    ("usually|mostly|generally|normally|typically", DETERMINERS["most"]),
    ("often|frequently", DETERMINERS["many"]),
    ("sometimes|occasionally|somewhere", SOME),
)


def _frames(*predicates: str) -> str:
    starts = ("it is", "it 's", "it was")
    return "|".join(f"{start} {words} that" for start in starts for words in predicates)


_TRUE = ("true", "the case", "correct", "so", "a fact")
_FALSE = ("false", "untrue", "a lie", "incorrect", "a myth", "a falsehood")
_DENIED = [[f"{no} {words}" for no in ("not", "n't") for words in each] for each in (_TRUE, _FALSE)]
# These stand before a whole clause.
FRAMES = _each(
    (_frames(*_FALSE, *_DENIED[0]), ADVERBS["not"]),
    (_frames(*_TRUE, *_DENIED[1]), dataclasses.replace(SOME, second=NONE)),
    (
        "|".join(f"there {be} no {way} that" for be in ("is", "'s") for way in ("way", "chance")),
        _operator(DOWN, _DOWN_EXCLUDING, share=(0, 0)),
    ),
)

_UNITS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_TEENS = [
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
NUMBERS = {word: number for number, word in enumerate([*_UNITS, *_TEENS], 1)}
for _tens, _word in enumerate(_TENS, 2):
    NUMBERS[_word] = 10 * _tens
    NUMBERS |= {f"{_word}{gap}{u}": 10 * _tens + NUMBERS[u] for u in _UNITS for gap in "- "}
_LARGE = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6}
for _word, _size in _LARGE.items():
    NUMBERS |= {f"{u} {_word}": NUMBERS.get(u, 1) * _size for u in ("a", *_UNITS, "ten")}
# A pattern for just those, which prefers the longer.
SPELLED_NUMBER = (
    "(?:a|ten|{units}) (?:{large})|(?:{tens})(?:[- ](?:{units}))?|{teens}|{units}".format(
        units="|".join(_UNITS), teens="|".join(_TEENS), tens="|".join(_TENS), large="|".join(_LARGE)
    )
)
