"""The prover as a whole: from the tokens of sentence pairs to chains of edits."""

import types
from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from keras_entail.parsers import MAX_WORDS
from keras_entail.pipelines.padding import SIDES
from keras_entail.prover.calculus import CODES, MAX_EDITS, STEP_PARTS, UNKNOWN, Grade
from keras_entail.prover.engine import alignment, rewording, wording
from keras_entail.prover.engine.edits import Editor, grade_of, kind_of
from keras_entail.prover.engine.matcher import Bits, Marks, Table
from keras_entail.prover.engine.polarity import Marker
from keras_entail.prover.engine.proofs import best_chain, merged_positions
from keras_entail.prover.engine.tensors import at, other_side
from keras_entail.prover.engine.trees import Trees
from keras_entail.prover.engine.units import Reader, is_english
from keras_entail.prover.lexicon.tables import Lexicon
from keras_entail.prover.rules.book import Rulebook

Tensors = dict[str, tf.Tensor]

# Why a pair has no chain. The first that holds is given.
REASONS = ("", "too long", "not English", "too different", "too many edits")
_TOO_LONG, _NOT_ENGLISH, _TOO_DIFFERENT, _TOO_MANY_EDITS = range(1, len(REASONS))
_PAIRS_AT_ONCE = 128
_STAGES = (
    "english",
    "written",
    "sources",
    "rules",
    "units",
    "trees",
    "bits",
    "polarity",
    "edits",
    "positions",
    "chain",
)
# The numbers that describe a chain, each with its value for a pair that has none.
_NO_CHAIN = {
    "relation": UNKNOWN,
    "grade": int(Grade.GUESSED),
    "setting": 0,
    "kind": 0,
    "edits": 0,
    "scattered": 0,
}
_SMALL_WORDS = r"\pP+|an?|the|is|are|do|does|did|not|n't|there|by|being|of|who|which|that"


# What `explain` adds for each pair, beside its steps.
_WORDING = tuple(f"{side}_{part}" for side in SIDES for part in ("marks", "reworded", "rewording"))


class Texts(NamedTuple):
    """`[pairs, 2]` strings: tokens that are joined by spaces, and those of them with a capital."""

    tokens: tf.Tensor
    names: tf.Tensor


class Prover:
    """Proves relations between sentences.

    Args:
        parser: A `DependencyParser`.
        lexicon: A `Lexicon`.
        book: The rules.
    """

    def __init__(self, parser: Any, lexicon: Lexicon, book: Rulebook) -> None:
        self._parser, self._read, self._marks = parser, Reader(book, lexicon), Marks(book["mark"])
        self._rewordings, self._mark = Table(book["reword"]), Marker(book)
        self._edit = Editor(book, lexicon, self._marks)
        # Traced once, so that an export holds it once for all of its signatures.
        spec = tf.TensorSpec([None, 2], tf.string)
        self._traced = tf.function(self._chains, input_signature=[spec, spec], autograph=False)

    def _analyse(self, texts: Texts) -> Tensors:
        found: Tensors = (self._chains if tf.executing_eagerly() else self._traced)(*texts)
        return found

    def prove(self, texts: Texts) -> Tensors:
        """Returns the numbers of each pair's `Chain` by name, and the `reason` if it has none."""
        reason = _screen(texts.tokens)
        blank = dict.fromkeys([*_NO_CHAIN, "reason"], reason * 0)
        return _screened(_on_rows(self._analyse, texts, reason == 0, blank), reason)

    def explain(self, texts: Texts) -> Tensors:
        """Returns those numbers, both sentences with their marks, and the steps as strings."""
        reason = _screen(texts.tokens)
        blank = dict.fromkeys([*_NO_CHAIN, "reason"], reason * 0)
        blank |= dict.fromkeys((*_WORDING, "doubt"), tf.zeros_like(reason, tf.string))
        steps = [f"step_{part}" for part in STEP_PARTS]
        blank |= dict.fromkeys(steps, tf.zeros([tf.size(reason), MAX_EDITS], tf.string))
        found = _screened(_on_rows(self._analyse, texts, reason != _TOO_LONG, blank), reason)
        english, chained = found["reason"] != _NOT_ENGLISH, found["reason"] == 0
        found |= {name: tf.where(english, found[name], "") for name in _WORDING}
        found["doubt"] = tf.where(chained, found["doubt"], "")
        return found | {name: tf.where(chained[:, None], found[name], "") for name in steps}

    def inspect(self, texts: Texts) -> dict[str, Any]:
        """Returns what each stage makes of the pairs. Whoever writes a rule needs to see that."""
        tokens, names = (tf.reshape(tf.transpose(each), [-1]) for each in texts)
        units = self._read(tokens, names)
        parse = self._parser(units.shown)
        places = tf.zeros_like(parse.heads) + tf.range(tf.shape(parse.heads)[1])
        heads = tf.where(parse.heads > 0, parse.heads - 1, places)
        trees = Trees(heads, parse.roles, parse.tags, units.stems, places)
        table, own = self._rewordings, self._read.names
        english = is_english(Bits(trees.words).with_values(own, units.bits))

        trees, sources, rules = rewording.reword(trees, own, units.bits, table, self._marks)
        written, units = units.text, tf.nest.map_structure(lambda t: at(t, sources), units)
        units = units._replace(text=tf.where(trees.stems != 0, units.text, ""))
        bits = rewording.with_marks_of(trees.bits().with_values(own, units.bits), rules, table)
        bits = self._marks(bits, trees.slots, {*self._mark.wanted, *alignment.MARKS})
        polarity = self._mark(trees, bits, units.effects)
        trees = trees.aligned(alignment.align(trees, bits))
        edits, bits = self._edit(units, trees, bits, polarity, self._parser.rarity(units.shown))

        def worst(key: str, default: str, read: Any) -> tf.Tensor:
            return tf.reduce_max(table.column(rules, key, default, read), axis=1)

        edits = edits._replace(
            floor=tf.maximum(edits.floor, worst("grade", "proved", grade_of)),
            floor_kind=tf.maximum(edits.floor_kind, worst("kind", "plain", kind_of)),
        )
        weaker, _ = tf.split(worst("relation", "=", ["=", "<"].index), 2)  # only a premise may be
        start = tf.gather([CODES["="], CODES["<"]], weaker)
        positions = merged_positions(trees.partners)
        chain = best_chain(edits, trees.partners, positions, start)
        stages = (
            english,
            written,
            sources,
            rules,
            units,
            trees,
            bits,
            polarity,
            edits,
            positions,
            chain,
        )
        return dict(zip(_STAGES, stages, strict=True))

    def _chains(self, tokens: tf.Tensor, names: tf.Tensor) -> Tensors:
        found = types.SimpleNamespace(**self.inspect(Texts(tokens, names)))
        chain, text, edits = found.chain, found.units.text, found.edits
        rules = self._edit.edits.column(chain.rules, "name", "")
        steps = wording.steps_of(
            chain, text, edits.owner, found.trees.partners, found.positions, rules
        )
        # The marks stand on the words as they were written.
        back = tf.math.top_k(-found.sources, tf.shape(found.sources)[1])[1]
        titles = self._rewordings.column(found.rules, "title", "")
        title = at(titles, tf.argmax(tf.strings.length(titles), 1, tf.int32))
        columns = {
            "marks": wording.marked(found.written, at(found.polarity.word, back)),
            "reworded": tf.where(title != "", wording.sentences(text), ""),
            "rewording": title,
        }
        doubts = self._edit.doubts
        grades = [grade_of(rule["grade"]) for rule in doubts.rules]
        held = tf.pad(tf.maximum(*tf.split(edits.doubts, 2)) * grades, [[0, 0], [1, 0]])
        reason = tf.where(chain.edits > MAX_EDITS, _TOO_MANY_EDITS, 0)
        return {
            **{name: getattr(chain, name) for name in _NO_CHAIN},
            "reason": tf.where(tf.logical_and(*tf.split(found.english, 2)), reason, _NOT_ENGLISH),
            "doubt": doubts.column(
                tf.argmax(held * tf.linspace(1.1, 1.0, len(grades) + 1), 1), "name", ""
            ),
            **{
                f"{side}_{name}": half
                for name, both in columns.items()
                for side, half in zip(SIDES, tf.split(both, 2), strict=True)
            },
            **{name: tf.ensure_shape(step, [None, MAX_EDITS]) for name, step in steps.items()},
        }


def _screen(pairs: tf.Tensor) -> tf.Tensor:
    """Returns the reason for not parsing a pair, or 0. Most pairs of a corpus end here."""
    tokens = tf.strings.split(tf.reshape(tf.transpose(pairs), [-1]))
    lengths = tf.stack(tf.split(tokens.row_lengths(), 2))
    fits = tf.reduce_all((lengths > 0) & (lengths <= MAX_WORDS), axis=0)
    # The first letters stand for the word, so that most inflections match.
    words = tf.strings.to_hash_bucket_fast(tf.strings.substr(tokens.values + "  ", 0, 4), 2**30) + 1
    words *= tf.cast(~tf.strings.regex_full_match(tokens.values, _SMALL_WORDS), tf.int64)
    width = tf.clip_by_value(tf.reduce_max(tokens.row_lengths()), 1, MAX_WORDS)
    words = tokens.with_values(tf.cast(words, tf.int32)).to_tensor(shape=[tokens.nrows(), width])
    new = (words > 0) & ~tf.reduce_any(words[:, :, None] == other_side(words)[:, None, :], axis=2)
    counts = tf.stack(tf.split(tf.reduce_sum(tf.cast(new, tf.int32), axis=1), 2))
    fewer, more = tf.reduce_min(counts, axis=0), tf.reduce_max(counts, axis=0)
    size = tf.reduce_min(tf.split(tf.reduce_sum(tf.sign(words), axis=1), 2), axis=0)
    # The shorter the part that the sentences share, the less of them may be new.
    close = (fewer == 0) | ((fewer == 1) & (more <= 3 + size // 2)) | (more <= 3)
    close |= (fewer <= 4) & (more <= 6) & (size >= 3 * fewer)
    return tf.where(fits, tf.where(close, 0, _TOO_DIFFERENT), _TOO_LONG)


def _on_rows(
    function: Callable[[Texts], Tensors], texts: Texts, wanted: tf.Tensor, blank: Tensors
) -> Tensors:
    """Fills the `wanted` rows of `blank`, a bounded number at a time and like lengths together."""
    lengths = tf.reduce_max(tf.strings.length(texts.tokens), axis=1)
    count = tf.reduce_sum(tf.cast(wanted, tf.int32))
    order = tf.math.top_k(tf.where(wanted, lengths, -1), count)[1]

    def fill(start: tf.Tensor, found: Tensors) -> tuple[tf.Tensor, Tensors]:
        rows = order[start : start + _PAIRS_AT_ONCE]
        own = function(Texts(*(tf.gather(each, rows) for each in texts)))
        found = {k: tf.tensor_scatter_nd_update(t, rows[:, None], own[k]) for k, t in found.items()}
        return start + _PAIRS_AT_ONCE, found

    return tf.while_loop(lambda start, _: start < count, fill, (0, blank), parallel_iterations=1)[1]


def _screened(found: Tensors, reason: tf.Tensor) -> Tensors:
    reason = tf.where((reason > 0) & (found["reason"] != _NOT_ENGLISH), reason, found["reason"])
    kept = {name: tf.where(reason == 0, found[name], value) for name, value in _NO_CHAIN.items()}
    return {**found, **kept, "reason": reason}
