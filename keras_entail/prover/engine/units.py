"""From tokens to the units of a proof: words, and the phrases that act as one word."""

import re
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from keras_entail.english import operators, words
from keras_entail.english.operators import ADVERBS, DETERMINERS, FRAMES, NONE, TOPS
from keras_entail.english.words import Trait
from keras_entail.prover.lexicon.tables import MAX_TERM_WORDS, Lexicon, Terms, stem_of, term_keys

# It stands in many phrases, so a list of all numbers would take RE2 past its limit of memory.
_NUMERAL = "|".join([operators.SPELLED_NUMBER, r"\d{1,3}(?:,\d\d\d){1,2}", r"\d{1,9}"])
_OF = " of(?: the| these| those)?"
_NEVER_PARTITIVE = ("a", "an", "the", "this", "that", "these", "those", "no", "every", "another")
_ONLY_FIRST = ("not a", "not a single", "not one")  # elsewhere, "not" belongs to the verb


def _one_of(phrases: Any) -> str:
    spelled = (re.escape(p).replace(r"\ ", " ") for p in sorted(phrases, key=len, reverse=True))
    return "(?:" + "|".join(spelled).replace("N", f"(?:{_NUMERAL})") + ")"


_QUANTIFIERS = [p for p in DETERMINERS if p not in (*_NEVER_PARTITIVE, *_ONLY_FIRST)]
_PHRASES = [
    _one_of(FRAMES),
    _one_of(phrase for phrase in (*words.TRAITS, *ADVERBS) if " " in phrase),
    f"^{_one_of(_ONLY_FIRST)}",
    f"{_one_of(p for p in _QUANTIFIERS if p.endswith(' of'))}(?: the| these| those)?",
    "(?:not )?(?:all|both|half) (?:the|these|those)",
    f"{_one_of(_QUANTIFIERS)}(?:{_OF})?",
]
# RE2 rewrites of tokens that are joined by spaces. The last ends each unit with a tab.
REWRITES = (
    # An opening "no" that answers someone adds no negation to the one that follows it.
    (r"^(?:(?:oh|uh|um|uh-huh|yeah|okay) (?:, )?|well , )+(\w)", r"\1"),
    (r"^(?:no [,.!] )+(.*\b(?:not|n't|never|no|nothing|nobody) )", r"\1"),
    (r"^(?:no|well) ((?:i|we|you|he|she|it|they|that|not) )", r"\1"),
    (r"(\w) (?:, )?(?:too|as well) ([.!] )?$", r"\1 \2"),
    # The parser could end such a subject's clause at many a word, and a frame leaves no doubt.
    (
        f"^the {_one_of(words.having(Trait.STATEMENT))} that (.+) (?:is|was) "
        r"(false|untrue|a lie|incorrect|not true|true) (\. )?$",
        r"it is \2 that \1 \3",
    ),
    (r"(^| )no[ -]one ", r"\1no -one "),
    (r"\b(no|some|any|every)(body|thing) ", r"\1 -\2 "),
    (r"\b(some|any|every)one ", r"\1 -one "),
    (f"({'|'.join(_PHRASES)}|[^ ]+) ", "\\1\t"),
)
# Rewrites of a unit to its key in the tables of operators.
TO_KEY = (
    (r"(.) (?:the|these|those)$", r"\1"),
    (rf"(^| )(?:{_NUMERAL})($| )", r"\1N\2"),
    (rf"(^| )(?:{_NUMERAL})($| )", r"\1N\2"),
)
UNINFLECTED = Trait.FUNCTION | Trait.DETERMINER | Trait.ADVERB  # "as" is no plural
TO_NUMERAL = rf"^(?:.*? )??({_NUMERAL})(?: .*)?$"


class Closed(NamedTuple):
    """What the tables say of each unit. Any other word has no traits, and the effects `NONE`.

    Attributes:
        traits: Its `Trait` bits.
        first: An `Effect`, on a last axis.
        second: Likewise.
        ranges: `[..., scales, 2]`, as in `Operator`; -1 on a scale that it is not on.
        counted: `[..., scales, 2]`; 1 where the unit's numeral is to be added to the bound.
        spelling: What is aligned in the unit's place, or else empty.
        stand_in: What the parser is shown, or else empty.
    """

    traits: Any
    first: Any
    second: Any
    ranges: Any
    counted: Any
    spelling: Any
    stand_in: Any


def _stand_in(key: str) -> str:
    if key in FRAMES:
        return "perhaps"
    if key in words.STAND_INS or " " not in key or key in ADVERBS:
        return words.STAND_INS.get(key, "")
    if key.endswith(("every", "each", " a", "single", "one")):
        return "every"
    return "all" if key.endswith(("all", " of")) else "three" if "N" in key else "some"


def closed_words() -> dict[str, Closed]:
    """Returns the row of each key."""
    partitives = {f"{p} of": DETERMINERS[p] for p in _QUANTIFIERS if not p.endswith(" of")}
    kinds = {Trait.DETERMINER: DETERMINERS | partitives, Trait.ADVERB: ADVERBS, Trait.FRAME: FRAMES}
    found = {}
    for key in {"", *words.TRAITS, *words.SPELLINGS, *words.STAND_INS}.union(*kinds.values()):
        traits = words.TRAITS.get(key, Trait(0))
        effects, bounds = (NONE, NONE), [(-1, -1)] * len(TOPS)
        for kind, table in kinds.items():
            if own := table.get(key):
                traits |= kind | (Trait.DEFINITE if own is operators.THE else Trait(0))
                effects = own.first, own.second
                bounds = [own.ranges.get(scale, (-1, -1)) for scale in TOPS]  # type: ignore[misc]
        found[key] = Closed(
            traits.value,
            *effects,
            [[np.sum(bound) for bound in pair] for pair in bounds],
            [[int(isinstance(bound, tuple)) for bound in pair] for pair in bounds],
            words.SPELLINGS.get(key, ""),
            _stand_in(key),
        )
    return dict(sorted(found.items()))


class Units(NamedTuple):
    """Sentences as `[sentences, units]` tensors: the premises, and then their hypotheses.

    Attributes:
        text: Each unit, or an empty string for padding.
        shown: What the parser is shown.
        stem: Equal for units that are aligned as the same word.
        terms: What the lexicon has for each.
        closed: What the tables have, with each numeral added to its operator's ranges.
    """

    text: tf.Tensor
    shown: tf.Tensor
    stem: tf.Tensor
    terms: Terms
    closed: Closed

    @property
    def present(self) -> tf.Tensor:
        return self.text != ""

    def has(self, traits: Trait) -> tf.Tensor:
        return tf.bitwise.bitwise_and(self.closed.traits, traits.value) != 0


def other_side(tensor: tf.Tensor) -> tf.Tensor:
    """Puts each hypothesis's row in its premise's place, and the reverse."""
    return tf.concat(tf.split(tensor, 2)[::-1], axis=0)


class _Table:
    """A fixed mapping from strings to row numbers, in constants. Any other string gets row 0."""

    def __init__(self, keys: list[str]) -> None:
        with tf.init_scope():
            hashes = term_keys(keys).numpy()
        self._rows = np.argsort(hashes)
        self._hashes = hashes[self._rows]

    def __call__(self, strings: tf.Tensor) -> tf.Tensor:
        hashes = tf.reshape(term_keys(strings), [-1])
        places = tf.minimum(tf.searchsorted(self._hashes, hashes), len(self._rows) - 1)
        known = tf.gather(self._hashes, places) == hashes
        return tf.reshape(
            tf.gather(self._rows, places) * tf.cast(known, tf.int64), tf.shape(strings)
        )


def read_units(text: tf.Tensor, lexicon: Lexicon) -> Units:
    """Takes tokens that are joined by spaces: the premises, and then their hypotheses."""
    text += " "
    for pattern, replacement in REWRITES:
        text = tf.strings.regex_replace(text, pattern, replacement)
    units = _with_compounds(_split(text), lexicon)

    # The patterns run on each distinct unit once.
    distinct, places = tf.unique(tf.reshape(units, [-1]))
    keys = distinct
    for pattern, replacement in TO_KEY:
        keys = tf.strings.regex_replace(keys, pattern, replacement)
    rows = closed_words()
    numbers = _Table(list(rows))(keys)
    columns = zip(*rows.values(), strict=True)
    closed = Closed(*(tf.gather(tf.constant(np.array(column)), numbers) for column in columns))
    counted = tf.reduce_any(closed.counted > 0, [1, 2])
    closed = closed._replace(
        ranges=closed.ranges + closed.counted * _numerals(distinct, counted)[:, None, None],
        first=tf.cast(closed.first, tf.float32),
        second=tf.cast(closed.second, tf.float32),
    )
    terms = lexicon.find(distinct)
    uninflected = tf.bitwise.bitwise_and(closed.traits, UNINFLECTED.value) != 0
    stem = tf.where(uninflected, stem_of(term_keys(distinct)), terms.stem)
    stem = tf.where(closed.spelling != "", stem_of(term_keys(closed.spelling)), stem)
    last_words = tf.strings.regex_replace(distinct, "^.* ", "")
    shown = tf.where(closed.stand_in != "", closed.stand_in, last_words)
    places = tf.reshape(places, tf.shape(units))
    found = Units(distinct, shown, stem, terms, closed)
    return keras.tree.map_structure(lambda values: tf.gather(values, places), found)


def _split(text: tf.Tensor) -> tf.Tensor:
    units = tf.strings.split(text, "\t").to_tensor()[:, :-1]  # each row ends in a tab
    return tf.pad(units, [[0, 0], [0, 1 - tf.minimum(tf.shape(units)[1], 1)]], constant_values="")


def _numerals(units: tf.Tensor, counted: tf.Tensor) -> tf.Tensor:
    numerals = tf.strings.regex_replace(tf.where(counted, units, "0"), TO_NUMERAL, r"\1")
    spelled = tf.constant([0, *operators.NUMBERS.values()], tf.int64)
    spelled = tf.gather(spelled, _Table(["", *operators.NUMBERS])(numerals))
    digits = "0" + tf.strings.regex_replace(numerals, r"\D", "")
    return spelled + tf.strings.to_number(digits, tf.int64)


def _with_compounds(units: tf.Tensor, lexicon: Lexicon) -> tf.Tensor:
    """Joins the compounds that an edit could touch.

    One that means what its last word does, such as "sports car", is joined only if the other
    sentence has none of its words, so that "sports" can still be dropped or added.
    """

    def shifted(tensor: tf.Tensor, by: int, filler: Any) -> tf.Tensor:
        padded = tf.pad(tensor, [[0, 0], [max(by, 0), max(-by, 0)]], constant_values=filler)
        return padded[:, : tf.shape(tensor)[1]] if by > 0 else padded[:, -by:]

    stems = lexicon.find(units).stem
    new = ~tf.reduce_any(stems[:, :, None] == other_side(stems)[:, None, :], axis=2)
    phrase, some_new, all_new, lengths = units, new, new, tf.ones_like(units, tf.int32)
    for back in range(1, MAX_TERM_WORDS):
        phrase = shifted(units, back, "") + " " + phrase
        some_new, all_new = (
            some_new | shifted(new, back, False),
            all_new & shifted(new, back, False),
        )
        terms = lexicon.find(phrase)
        lengths = tf.where(terms.known & (all_new | (terms.opaque & some_new)), back + 1, lengths)

    def inside(lengths: tf.Tensor) -> tf.Tensor:
        later = [shifted(lengths, -by, 0) > by for by in range(1, MAX_TERM_WORDS)]
        return tf.reduce_any(later, axis=0)

    # Of two that overlap, the later one stays.
    ends = tf.where(inside(tf.where(inside(lengths), 1, lengths)), " ", "\t")
    return _split(tf.strings.reduce_join(tf.where(units == "", "", units + ends), axis=1))


def is_english(units: Units) -> tf.Tensor:
    """Returns `[sentences]` booleans. A few unknown words, such as names, do no harm."""
    letters = tf.strings.regex_full_match(units.text, r".*\pL.*")
    foreign = units.has(Trait.FOREIGN) & letters
    known = (units.terms.known | (units.closed.traits != 0)) & letters & ~foreign
    total, found, strange = (
        tf.reduce_sum(tf.cast(mask, tf.float32), axis=1) for mask in (letters, known, foreign)
    )
    return found >= tf.maximum(total, 1) * tf.where(strange > 0, 0.8, 0.55)
