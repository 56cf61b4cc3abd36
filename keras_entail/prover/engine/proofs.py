"""From edits to a proof: project each one, join them, and find an order that proves.

An edit of an operator changes the places of the words in its scope. Edits that are made from the
inside out all see the premise's operators above them, and edits that are made from the outside in
all see the hypothesis's. So the two parses give the place of every edit in any order that makes
some of them in the first way and then the rest in the second, and each such order is tried.
"""

import itertools
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_entail.prover.calculus import (
    COVER,
    EXCLUSION,
    FLIPPED,
    JOINED,
    MAX_EDITS,
    SAME,
    UNKNOWN,
    Grade,
    Setting,
)
from keras_entail.prover.engine.edits import Edits
from keras_entail.prover.engine.polarity import direction, is_down, is_flat, is_soft
from keras_entail.prover.engine.tensors import at, side_by_side

PRESUMED = Grade.PRESUMED.value

# An order says of each edit, innermost first, whether it is made late: in the hypothesis's place.
_LATE = np.array(list(itertools.product((0, 1), repeat=MAX_EDITS)), np.int32)
_SEQUENCES = np.array(
    [[*np.flatnonzero(late == 0), *np.flatnonzero(late)[::-1]] for late in _LATE], np.int32
)


class Chain(NamedTuple):
    """The best chain of edits for each pair: `[pairs]`, or `[pairs, MAX_EDITS]` for its steps.

    Attributes:
        relation: The joined relation. It is proved only if `grade` says so.
        grade: A `Grade`.
        setting: A `Setting`.
        kind: A `Kind`.
        edits: How many there are. With over `MAX_EDITS` the relation is unknown.
        scattered: Whether a word that stays stands between two that change.
        words: For each step, the word that stands for it, among those of both sentences; or -1.
        lexical: Its relation.
        places: Its `direction`.
        projected: Its relation in that place.
        grades: Its `Grade`.
        rules: Its rule.
    """

    relation: tf.Tensor
    grade: tf.Tensor
    setting: tf.Tensor
    kind: tf.Tensor
    edits: tf.Tensor
    scattered: tf.Tensor
    words: tf.Tensor
    lexical: tf.Tensor
    places: tf.Tensor
    projected: tf.Tensor
    grades: tf.Tensor
    rules: tf.Tensor


def project(relation: tf.Tensor, effect: tf.Tensor) -> tf.Tensor:
    relation = tf.where(is_down(effect), tf.gather(FLIPPED, relation), relation)
    lost = tf.where(effect[..., 3] > 0, EXCLUSION, 0) + tf.where(effect[..., 4] > 0, COVER, 0)
    kept = tf.bitwise.bitwise_and(relation, 15 - lost)
    return tf.where(is_flat(effect) & (relation != SAME), UNKNOWN, kept)


def best_chain(edits: Edits, partners: tf.Tensor, positions: tf.Tensor, start: tf.Tensor) -> Chain:
    """Takes what `merged_positions` returns, and the relation of each premise to its rewording."""
    width = tf.shape(edits.owner)[1]
    places = tf.range(2 * width)
    owner, paired = side_by_side(edits.owner), side_by_side(partners) >= 0
    stands = (owner == places % width) & ~(paired & (places >= width))
    operator = side_by_side(edits.operator) & stands
    count = tf.reduce_sum(tf.cast(stands, tf.int32), axis=1)

    # Innermost first: the words from left to right, and then the operators from right to left.
    rank = tf.where(stands, tf.where(operator, positions, 2**20 - positions), -1)
    rank, words = tf.math.top_k(
        tf.pad(rank, [[0, 0], [0, MAX_EDITS]], constant_values=-1), MAX_EDITS
    )
    real = rank >= 0
    words = tf.where(real, words, -1)

    def of_steps(values: tf.Tensor) -> tf.Tensor:
        return at(side_by_side(values), words)

    lexical = tf.where(real, of_steps(edits.relation), SAME)
    here, there, inserted = of_steps(edits.here), of_steps(edits.there), words >= width
    any_operator = tf.reduce_any(operator, axis=1, keepdims=True)
    # With no operator edited, an edit has one place. If the two parses differ on it, it is unsure,
    # and the likelier mistake is to have left it out of an operator's scope.
    doubted = ~any_operator & ~is_flat(there) & (direction(here) != direction(there))
    here = tf.where((doubted & (there[..., 0] > here[..., 0]))[..., None], there, here)
    there = tf.where(any_operator[..., None], there, here)
    effects = tf.stack(
        [tf.where(inserted[..., None] ^ late, there, here) for late in (False, True)], 2
    )
    effects *= tf.cast(real, tf.float32)[:, :, None, None]  # [pairs, edits, early or late, 5]
    projected = project(lexical[:, :, None], effects)
    unsure = (is_soft(effects) | doubted[:, :, None]) & (lexical != SAME)[:, :, None]
    grades = tf.maximum(of_steps(edits.grade)[:, :, None], tf.where(unsure, PRESUMED, 0))
    grades *= tf.cast(real, tf.int32)[:, :, None]

    picks = 2 * _SEQUENCES + np.take_along_axis(_LATE, _SEQUENCES, axis=1)  # [orders, steps]

    def in_orders(values: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.reshape(values, [-1, 2 * MAX_EDITS]), picks, axis=1)

    joined = tf.tile(start[:, None], [1, len(picks)])
    for step in tf.unstack(in_orders(projected), MAX_EDITS, axis=2):
        joined = tf.gather(np.ravel(JOINED).astype(np.int32), 16 * joined + step)
    floor = tf.reduce_max(tf.stack(tf.split(edits.floor, 2), axis=1), axis=1, keepdims=True)
    worst = tf.maximum(tf.reduce_max(in_orders(grades), axis=2), floor)
    # Some steps take for granted that a noun phrase refers. That is granted of those of the two
    # sentences, and not of one that has half of its edits: there may be no "hungry dogs".
    inner = tf.cast((lexical != SAME) & (tf.range(MAX_EDITS) < count[:, None] - 1), tf.float32)
    early, late = (tf.matmul(inner, side.T.astype(np.float32)) > 0 for side in (1 - _LATE, _LATE))
    worst = tf.maximum(worst, tf.where(early & late, PRESUMED, 0))
    strength = tf.where((joined == SAME) | (joined == EXCLUSION + COVER), 2, tf.sign(joined))
    best = tf.argmax(tf.sign(strength) * 100 - worst * 10 + strength, 1, tf.int32)

    # The steps that are edits come first.
    chosen = tf.gather(picks, best)
    used = at(tf.cast(real, tf.int32), chosen // 2)
    chosen = at(chosen, tf.math.top_k(used * MAX_EDITS - tf.range(MAX_EDITS), MAX_EDITS)[1])

    def taken(values: tf.Tensor) -> tf.Tensor:
        return at(tf.reshape(values, [-1, 2 * MAX_EDITS]), chosen)

    relation = tf.where(count <= MAX_EDITS, at(joined, best), UNKNOWN)
    lexical, directions = at(lexical, chosen // 2), taken(direction(effects))
    turning = lexical != SAME
    setting = tf.fill(tf.shape(count), Setting.UPWARD.value)
    for mask, value in (
        (operator, Setting.OPERATOR),
        (of_steps(edits.numeral) & real, Setting.NUMERAL),
        (turning & (taken(effects[..., 0]) > 0), Setting.DOWNWARD),
        (turning & (directions == 2) & (lexical != UNKNOWN), Setting.BLOCKED),
    ):
        setting = tf.where(tf.reduce_any(mask, axis=1), value.value, setting)
    grade = tf.where(count <= MAX_EDITS, at(worst, best), Grade.GUESSED.value)
    kinds = [tf.where(real, of_steps(edits.kind), 0), tf.stack(tf.split(edits.floor_kind, 2), 1)]
    kind, scattered = tf.reduce_max(tf.concat(kinds, 1), 1), _is_scattered(owner, paired, positions)
    words, rules = at(words, chosen // 2), at(of_steps(edits.rule), chosen // 2)
    steps = words, lexical, directions, taken(projected), taken(grades), rules
    return Chain(relation, grade, setting, kind, count, scattered, *steps)


def _is_scattered(owner: tf.Tensor, paired: tf.Tensor, positions: tf.Tensor) -> tf.Tensor:
    first = tf.reduce_min(tf.where(owner >= 0, positions, 2**20), axis=1, keepdims=True)
    last = tf.reduce_max(tf.where(owner >= 0, positions, -1), axis=1, keepdims=True)
    between = paired & (owner < 0) & (first < positions) & (positions < last)
    return tf.cast(tf.reduce_any(between, axis=1), tf.int32)


def merged_positions(partners: tf.Tensor) -> tf.Tensor:
    """Returns `[pairs, 2 * words]` numbers that order the words of both sentences as one text.

    Counterparts get the same number, and an inserted word comes just before the next of those.
    """
    width = tf.shape(partners)[1]
    places, (_, back) = tf.range(width), tf.split(partners, 2)
    onward = (places >= places[:, None]) & (back >= 0)[:, None, :]
    following = tf.reduce_min(tf.where(onward, back[:, None, :], width), axis=2)
    own = tf.zeros_like(back) + places * (width + 1) + width
    return tf.concat([own, following * (width + 1) + tf.where(back >= 0, width, places)], axis=1)
