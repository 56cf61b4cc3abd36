"""The prover as a whole: from the tokens of sentence pairs to chains of edits."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from keras_entail.parsers import MAX_WORDS
from keras_entail.prover.calculus import MAX_EDITS, UNKNOWN, Grade
from keras_entail.prover.engine import wording
from keras_entail.prover.engine.alignment import align
from keras_entail.prover.engine.edits import find_edits
from keras_entail.prover.engine.polarity import Marker
from keras_entail.prover.engine.proofs import best_chain, merged_positions
from keras_entail.prover.engine.trees import Trees, attached_low
from keras_entail.prover.engine.units import is_english, other_side, read_units
from keras_entail.prover.lexicon.tables import Lexicon

Tensors = dict[str, tf.Tensor]

# Why a pair has no chain. The first that holds is given.
REASONS = ("", "too long", "not English", "too different", "too many edits")
_TOO_LONG, _NOT_ENGLISH, _TOO_DIFFERENT, _TOO_MANY_EDITS = range(1, len(REASONS))
_PAIRS_AT_ONCE = 256
# The numbers that describe a chain, each with its value for a pair that has none.
_NO_CHAIN = {
    "relation": UNKNOWN,
    "grade": int(Grade.GUESSED),
    "setting": 0,
    "edits": 0,
    "scattered": 0,
}
_SMALL_WORDS = r"\pP+|an?|the|is|are|do|does|did|not|n't"


class Prover:
    """Proves relations between sentences, which come as tokens that are joined by spaces.

    Args:
        parser: A `DependencyParser`.
        lexicon: A `Lexicon`.
    """

    def __init__(self, parser: Any, lexicon: Lexicon) -> None:
        self._parser, self._lexicon, self._mark = parser, lexicon, Marker()
        # Traced once, so that an export holds it once for all of its signatures.
        spec = tf.TensorSpec([None], tf.string)
        self._analyse = tf.function(self._chains, input_signature=[spec], autograph=False)

    def prove(self, premises: tf.Tensor, hypotheses: tf.Tensor) -> Tensors:
        """Returns the numbers of each pair's `Chain` by name, and the `reason` if it has none."""
        reason = _screen(premises, hypotheses)
        blank = dict.fromkeys([*_NO_CHAIN, "reason"], reason * 0)

        def numbers(text: tf.Tensor) -> Tensors:
            analyse = self._chains if tf.executing_eagerly() else self._analyse
            return {name: tensor for name, tensor in analyse(text).items() if name in blank}

        return _screened(_on_rows(numbers, premises, hypotheses, reason == 0, blank), reason)

    def explain(self, premises: tf.Tensor, hypotheses: tf.Tensor) -> Tensors:
        """Returns those numbers, both sentences with their marks, and the steps as strings."""
        reason = _screen(premises, hypotheses)
        concrete = self._analyse.get_concrete_function()
        shapes = {
            k: [tf.size(reason), *t.shape[1:]] for k, t in concrete.structured_outputs.items()
        }
        blank = {k: tf.zeros(shapes[k], t.dtype) for k, t in concrete.structured_outputs.items()}
        found = _on_rows(self._analyse, premises, hypotheses, reason != _TOO_LONG, blank)
        found = _screened(found, reason)
        english = found["reason"] != _NOT_ENGLISH
        found |= {side: tf.where(english, found[side], "") for side in ("premise", "hypothesis")}
        steps = (name for name in found if name.startswith("step_"))
        return found | {n: tf.where(found["reason"][:, None] == 0, found[n], "") for n in steps}

    def _chains(self, text: tf.Tensor) -> Tensors:
        units = read_units(text, self._lexicon)
        trees = attached_low(Trees(units, self._parser(units.shown)))
        polarity = self._mark(trees)
        partners = align(trees, polarity)
        rarity = self._parser.rarity(units.shown)
        edits = find_edits(trees, polarity, partners, self._lexicon, rarity)
        positions = merged_positions(partners)
        chain = best_chain(edits, partners, positions)
        english = tf.logical_and(*tf.split(is_english(units), 2))
        reason = tf.where(chain.edits > MAX_EDITS, _TOO_MANY_EDITS, 0)
        premise, hypothesis = tf.split(wording.marked(units.text, polarity.word), 2)
        steps = wording.steps_of(chain, units.text, edits.owner, partners, positions)
        return {
            **{name: getattr(chain, name) for name in _NO_CHAIN},
            "reason": tf.where(english, reason, _NOT_ENGLISH),
            "premise": premise,
            "hypothesis": hypothesis,
            **{name: tf.ensure_shape(step, [None, MAX_EDITS]) for name, step in steps.items()},
        }


def _screen(premises: tf.Tensor, hypotheses: tf.Tensor) -> tf.Tensor:
    """Returns the reason for not parsing a pair, or 0. Most pairs of a corpus end here."""
    tokens = tf.strings.split(tf.concat([premises, hypotheses], axis=0))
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
    function: Callable[[tf.Tensor], Tensors],
    premises: tf.Tensor,
    hypotheses: tf.Tensor,
    wanted: tf.Tensor,
    blank: Tensors,
) -> Tensors:
    """Fills the `wanted` rows of `blank`, a bounded number at a time and like lengths together."""
    lengths = tf.maximum(*map(tf.strings.length, (premises, hypotheses)))
    count = tf.reduce_sum(tf.cast(wanted, tf.int32))
    order = tf.math.top_k(tf.where(wanted, lengths, -1), count)[1]

    def fill(start: tf.Tensor, found: Tensors) -> tuple[tf.Tensor, Tensors]:
        rows = order[start : start + _PAIRS_AT_ONCE]
        own = function(tf.concat([tf.gather(premises, rows), tf.gather(hypotheses, rows)], axis=0))
        found = {k: tf.tensor_scatter_nd_update(t, rows[:, None], own[k]) for k, t in found.items()}
        return start + _PAIRS_AT_ONCE, found

    return tf.while_loop(lambda start, _: start < count, fill, (0, blank), parallel_iterations=1)[1]


def _screened(found: Tensors, reason: tf.Tensor) -> Tensors:
    reason = tf.where((reason > 0) & (found["reason"] != _NOT_ENGLISH), reason, found["reason"])
    kept = {name: tf.where(reason == 0, found[name], value) for name, value in _NO_CHAIN.items()}
    return {**found, **kept, "reason": reason}
