"""Rewording, before the alignment: the table `reword` moves phrases and takes words out."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from keras_entail.english.syntax import Role
from keras_entail.prover.engine.matcher import Bits, Marks, Table
from keras_entail.prover.engine.tensors import at
from keras_entail.prover.engine.trees import Trees

_ROUNDS = 3  # one rewording may make room for another: "there is a rope being climbed by a man"
_PLACES = ("", "front", "before", "after", "end")  # among the dependents of the new head


class Reworded(NamedTuple):
    """Sentences in their new order. `sources` has each word's first place, and `rules` its rule."""

    trees: Trees
    sources: tf.Tensor
    rules: tf.Tensor


def with_marks_of(bits: Bits, rules: tf.Tensor, table: Table) -> Bits:
    """Adds the bits that the rules have left on their words."""
    names = sorted({rule["gives"] for rule in table.rules if "gives" in rule})
    given = table.column(rules, "gives", "", lambda g: [float(g == n) for n in names])
    return bits.with_values(names, given)


def reword(
    trees: Trees, names: Sequence[str], own: tf.Tensor, table: Table, marks: Marks
) -> Reworded:
    """`own` has the bits that each word has by itself, as `[sentences, words, names]`."""
    targets = sorted({rule["attach"] for rule in table.rules if "attach" in rule})

    def one_round(_: tf.Tensor, turn: tf.Tensor, *state: tf.Tensor) -> tuple[tf.Tensor, ...]:
        heads, roles, stems, order, earlier = state
        before = Trees(heads, roles, trees.tags, stems, order)
        bits = with_marks_of(before.bits().with_values(names, own), earlier, table)
        bits = marks(bits, before.slots, {*table.program.bits, *targets})
        rules = table.first(bits, before.slots)

        # A word is attached to the nearest one that has the mark which its rule names.
        named = table.column(rules, "attach", "", lambda a: [float(a == t) for t in targets])
        marked = tf.matmul(named, bits.only(targets), transpose_b=True)
        nearness = marked * tf.cast(1000 - abs(order[:, :, None] - order[:, None, :]), tf.float32)
        target = tf.argmax(nearness, 2, tf.int32)
        attached = tf.reduce_max(marked, 2) > 0
        replaces = attached & table.column(rules, "replace", False)
        root = replaces & (at(heads, target) == target)
        new_heads = tf.where(replaces, at(heads, target), tf.where(attached, target, heads))
        new_heads = tf.where(root, before.places, new_heads)
        role = table.column(rules, "role", "", lambda name: Role[name].value if name else -1)
        roles = tf.where(replaces, at(roles, target), tf.where(role >= 0, role, roles))

        after = Trees(new_heads, roles, trees.tags, stems, order)
        gone = tf.cast(table.column(rules, "gone", False), tf.float32)[:, :, None]
        stems = tf.where((gone + tf.matmul(after.above, gone))[:, :, 0] > 0, 0, stems)
        place = table.column(rules, "place", "", _PLACES.index)
        moved = tf.reduce_any((place > 0) | replaces, axis=1, keepdims=True)
        new_order = _in_order(after, stems, tf.where(replaces, at(order, target), order), place)
        kept_order = tf.reduce_sum(
            tf.cast((order[:, None, :] < order[:, :, None]) & (stems != 0)[:, None, :], tf.int32), 2
        )
        order = tf.where(stems == 0, 1000 + before.places, tf.where(moved, new_order, kept_order))
        new_heads = tf.where(stems == 0, before.places, new_heads)
        rules = tf.where(rules > 0, rules, earlier)
        return tf.reduce_any(rules != earlier), turn + 1, new_heads, roles, stems, order, rules

    start = trees.heads, trees.roles, trees.stems, trees.order, tf.zeros_like(trees.heads)
    *_, heads, roles, stems, order, rules = tf.while_loop(
        lambda more, turn, *_: more & (turn < _ROUNDS),
        one_round,
        (True, 0, *start),
        (tf.TensorShape([]),) * 2 + (tf.TensorShape([None, None]),) * len(start),
    )
    sources = tf.math.top_k(-order, tf.shape(order)[1])[1]
    heads = at(tf.math.top_k(-sources, tf.shape(order)[1])[1], at(heads, sources))
    roles, tags, stems = (at(values, sources) for values in (roles, trees.tags, stems))
    return Reworded(Trees(heads, roles, tags, stems, trees.places), sources, at(rules, sources))


def _in_order(trees: Trees, stems: tf.Tensor, order: tf.Tensor, place: tf.Tensor) -> tf.Tensor:
    """Lays each tree out again, with every phrase whole and the moved ones in their new places."""
    own, head = (tf.cast(each, tf.float32) for each in (order, at(trees.order, trees.heads)))
    options = [own, own - 5000, head - 0.5 + own / 5000, head + 0.1 + own / 5000, own + 5000]
    keys = tf.gather(tf.stack(options, axis=2), place, batch_dims=2)
    real = tf.cast(stems != 0, tf.float32)[:, :, None]
    sizes = real + tf.matmul(trees.below, real)
    ahead = trees.sibling * tf.cast(keys[:, None, :] < keys[:, :, None], tf.float32)
    late = tf.cast(keys > head, tf.float32)[:, :, None] * tf.reduce_max(trees.head, 2, True)
    offsets = tf.matmul(ahead, sizes) + late  # from the start of the head's phrase
    starts = offsets + tf.matmul(trees.above, offsets)
    return tf.cast(starts + tf.matmul(trees.child, sizes * (1 - late)), tf.int32)[:, :, 0]
