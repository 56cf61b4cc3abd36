"""From tokens to the units of a proof: words, and the phrases that act as one word."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_entail.english.numbers import NUMBER
from keras_entail.prover.engine import numerals
from keras_entail.prover.engine.lookup import Rows
from keras_entail.prover.engine.matcher import Bits
from keras_entail.prover.engine.tensors import other_side, shifted
from keras_entail.prover.lexicon.tables import (
    MAX_TERM_WORDS,
    Lexicon,
    Terms,
    Trait,
    stem_of,
    term_keys,
)
from keras_entail.prover.rules.book import NUMERAL, SCALES, Entry, Rulebook
from keras_entail.text.tokenizer import rewrite

_TO_KEY = ((r"(.) (?:the|these|those)$", r"\1"), (NUMERAL, "N"))
_AS_WRITTEN = ((r"#(\S)|\x{2264} ", r"\1"), (r"(\w)_(\w)", r"\1 \2"), (r"(\w)_(\w)", r"\1 \2"))
_FIRST, _SECOND = r"^(?:[^#]*#(\S+))?.*$", r"^(?:[^#]*#\S+[^#]*#(\S+))?.*$"
_CLOSED = ("function", "determiner", "adverb", "modal")  # "as" is no plural


class Units(NamedTuple):
    """Sentences as `[sentences, units, ...]` tensors: the premises, and then their hypotheses.

    Attributes:
        text: Each unit, or an empty string for padding.
        shown: What the parser is shown.
        stems: Equal for units that are aligned as the same word; 0 for padding.
        forms: Equal for those that are just two spellings of one form.
        terms: What the lexicon has for each.
        effects: As in `Entry`.
        ranges: `[..., scales, 2]`: an operator's, with its numerals; NaN on other scales.
        steps: `[..., scales]`: the distance from one value of each scale to the next.
        bits: The values of the reader's `names`.
    """

    text: tf.Tensor
    shown: tf.Tensor
    stems: tf.Tensor
    forms: tf.Tensor
    terms: Terms
    effects: tf.Tensor
    ranges: tf.Tensor
    steps: tf.Tensor
    bits: tf.Tensor


class Reader:
    """Attributes: `names` are those of the bits that a unit has by itself."""

    def __init__(self, book: Rulebook, lexicon: Lexicon) -> None:
        self._book, self._lexicon = book, lexicon
        self._entries = Entry(*map(np.array, zip(*book.entries.values(), strict=True)))
        self._keys, self._lemmas = Rows(book.entries), Rows(book.by_lemma, stem_of)
        self._traits = [trait for trait in Trait if trait != Trait.IDIOM]
        self.names = [
            *book.classes,
            *book.tables["lemmas"],
            *(str(t.name).lower() for t in self._traits),
        ]
        self.names += ["known", "letters", "numeral", "whole", "year", "clock", "one", "measured"]
        self.names += ["measure", "capital", "idiom"]

    def __call__(self, text: tf.Tensor, names: tf.Tensor) -> Units:
        """Takes tokens that are joined by spaces, and likewise those written with a capital."""
        units, idioms = _with_compounds(self._split(text), self._lexicon)
        # The patterns run on each distinct unit once.
        distinct, places = tf.unique(tf.reshape(units, [-1]))
        keys = rewrite(distinct, _TO_KEY)
        rows, terms = self._keys(keys), self._lexicon.find(distinct)
        entry = Entry(*(tf.gather(tf.constant(column), rows) for column in self._entries))
        figures = [tf.strings.regex_replace(distinct, each, r"\1") for each in (_FIRST, _SECOND)]
        values = tf.stack(tf.split(numerals.values_of(tf.concat(figures, 0)), 2), axis=1)

        closed = tf.gather(entry.classes, list(map(self._book.classes.index, _CLOSED)), axis=1)
        forms = stem_of(term_keys(tf.where(entry.spelling != "", entry.spelling, distinct)))
        stems = tf.where(tf.reduce_any(closed, 1) | (entry.spelling != ""), forms, terms.stem)
        lemmas = self._lemmas.of_hashes(tf.where(entry.spelling != "", forms, terms.stem))
        traits = np.array(self._traits, np.int64)
        own = {
            "known": (terms.known | (rows > 0)),
            "letters": tf.strings.regex_full_match(distinct, r".*\pL.*"),
            "numeral": figures[0] != "",
            "whole": values[:, 0] % 1 == 0,
            "year": tf.strings.regex_full_match(figures[0], r"1\d\d\d|20\d\d"),
            "clock": tf.strings.regex_full_match(figures[0], r".*(:.*|_[ap]m)"),
            "one": values[:, 0] == 1,
        }
        bits = [
            entry.classes,
            tf.gather(list(self._book.by_lemma.values()), lemmas),
            tf.bitwise.bitwise_and(terms.traits[:, None], traits) != 0,
            tf.stack(list(own.values()), axis=1),
        ]
        text = rewrite(distinct, _AS_WRITTEN)
        last_words = tf.strings.regex_replace(text, "^.* ", "")
        shown = tf.where(own["numeral"] & (text != last_words), "three", last_words)
        shown = tf.where(entry.shown != "", entry.shown, shown)
        places = tf.reshape(places, tf.shape(units))
        each = [
            text,
            shown,
            stems,
            forms,
            terms,
            entry[1:],
            keys,
            values,
            last_words,
            own["numeral"],
        ]
        text, shown, stems, forms, terms, rest, keys, values, last_words, numeral, bits = (
            tf.nest.map_structure(lambda t: tf.gather(t, places), [*each, tf.concat(bits, 1)])
        )
        effects, bounds, _, _, measures, factors = rest

        # "5 km" and "5,000 m" are the same two words.
        measure = (measures != "") & shifted(numeral, 1, False)
        measured = shifted(measure, -1, False)
        values *= tf.where(measured, shifted(factors, -1, 1.0), tf.ones_like(factors))[..., None]
        spelled = numerals.spelled(values)
        values = tf.strings.to_number(spelled, tf.float64)
        named = tf.where(numeral, keys + spelled[..., 0] + spelled[..., 1], measures + " measure")
        stems = tf.where(numeral | measure, stem_of(term_keys(named)), stems)
        forms = tf.where(measure, stems, forms)
        finest = tf.abs(values[..., :1]) * 1e-15 + 1e-12
        steps = tf.where([scale == "value" for scale in SCALES], finest, tf.ones_like(finest))
        ranges = bounds[..., 0] + bounds[..., 3] * steps[..., None]
        ranges += tf.reduce_sum(bounds[..., 1:3] * values[:, :, None, None, :], axis=-1)

        capitals = tf.strings.split(names).to_tensor(" ")
        capital = tf.reduce_any(last_words[:, :, None] == capitals[:, None, :], axis=2)
        bits = tf.concat([bits, tf.stack([measured, measure, capital, idioms], axis=2)], axis=2)
        stems = tf.cast(stems, tf.int32) * tf.cast(units != "", tf.int32)
        effects, bits = tf.cast(effects, tf.float32), tf.cast(bits, tf.float32)
        return Units(text, shown, stems, forms, terms, effects, ranges, steps, bits)

    def _split(self, text: tf.Tensor) -> tf.Tensor:
        def respelled(text: tf.Tensor, numbered: bool) -> tf.Tensor:
            rules = (rule for rule in self._book["spelling"] if ("#" in rule["from"]) == numbered)
            return rewrite(text, tuple((rule["from"], rule["to"]) for rule in rules))

        # Each match is a number or another token, so that a number starts where a token does.
        text = tf.strings.regex_replace(
            respelled(text + " ", False), f"(?:({NUMBER})|(\\S+)) ", "\\2#\\1\t"
        )
        text = rewrite(text, ((" ", "_"), ("#\t|\t", " ")))
        return _cut(
            tf.strings.regex_replace(respelled(text, True), self._book.unit_pattern, "\\1\t")
        )


def _cut(text: tf.Tensor) -> tf.Tensor:
    """Each unit ends in a tab. The last column is empty, so that there always is one."""
    return tf.strings.split(text, "\t").to_tensor()


def _with_compounds(units: tf.Tensor, lexicon: Lexicon) -> tuple[tf.Tensor, tf.Tensor]:
    """Joins the compounds that an edit could touch, and says which units are part of an idiom.

    One that means what its last word does, such as "sports car", is joined only if the other
    sentence has none of its words, so that "sports" can still be dropped or added.
    """
    plain = tf.strings.regex_replace(units, "^#", "")  # in "Zorblax 3000", the numeral is a word
    phrases = [plain]
    for back in range(1, MAX_TERM_WORDS):
        phrases.append(shifted(plain, back, "") + " " + phrases[-1])
    terms = lexicon.find(tf.stack(phrases, axis=2))  # of the phrases that end at each word
    stems = terms.stem[..., 0]
    new = ~tf.reduce_any(stems[:, :, None] == other_side(stems)[:, None, :], axis=2)
    sizes, places = tf.range(1, MAX_TERM_WORDS + 1), tf.range(tf.shape(units)[1])
    earlier = tf.stack(
        [shifted(new, back, False) if back else new for back in range(MAX_TERM_WORDS)], 2
    )
    news = tf.cumsum(tf.cast(earlier, tf.int32), axis=2)
    idiom = tf.bitwise.bitwise_and(terms.traits, Trait.IDIOM.value) != 0
    joins = terms.known & ~idiom & ((news == sizes) | (terms.opaque & (news > 0)))
    lengths, idioms = (tf.reduce_max(tf.where(mask, sizes, 0), axis=2) for mask in (joins, idiom))

    def inside(lengths: tf.Tensor) -> tf.Tensor:
        ahead = places - places[:, None]
        return tf.reduce_any((ahead > 0) & (lengths[:, None, :] > ahead), axis=2)

    # Of two that overlap, the later one stays.
    joined = inside(tf.where(inside(lengths), 1, lengths))
    units = tf.where(joined | shifted(joined, 1, False), plain, units)
    found = _cut(
        tf.strings.reduce_join(
            tf.where(units == "", "", units + tf.where(joined, " ", "\t")), axis=1
        )
    )
    numbers = tf.cumsum(tf.cast(~joined, tf.int32), axis=1, exclusive=True)
    in_idiom = (inside(idioms) | (idioms > 0))[:, None, :]
    return found, tf.reduce_any(
        in_idiom & (numbers[:, None, :] == tf.range(tf.shape(found)[1])[:, None]), 2
    )


def is_english(bits: Bits) -> tf.Tensor:
    """Returns `[sentences]` booleans. A few unknown words, such as names, do no harm."""
    unknown = ~bits["known"]
    opening = (tf.range(tf.shape(unknown)[1]) == 0) & unknown  # a name, for all we know
    letters = bits["letters"] & ~bits["capital"] & ~opening
    foreign = bits["foreign"] & letters
    known = (bits["known"] | bits["numeral"]) & letters & ~foreign
    total, found, strange = (
        tf.reduce_sum(tf.cast(mask, tf.float32), axis=1) for mask in (letters, known, foreign)
    )
    return found >= tf.maximum(total, 1) * tf.where(strange > 0, 0.8, 0.55)
