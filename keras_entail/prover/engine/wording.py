"""A proof as strings: the marked words, each edit, and the sentence after it."""

import tensorflow as tf

from keras_entail.prover.calculus import MAX_EDITS, PLACES, SYMBOLS, Grade
from keras_entail.prover.engine.polarity import direction
from keras_entail.prover.engine.proofs import Chain
from keras_entail.prover.engine.tensors import at, side_by_side
from keras_entail.text.tokenizer import rewrite

GRADES = tuple(grade.name.lower() for grade in Grade)
_WHOLE_WORDS = (
    (r" +", " "),
    (r"^ | $", ""),
    (r"\bno -one\b", "no one"),
    (r"\b(no|some|any|every) -(body|one|thing)\b", r"\1\2"),
    (r"(^| )-(?:body|one)\b", r"\1person"),
    (r"(^| )-thing\b", r"\1thing"),
)


def marked(units: tf.Tensor, effects: tf.Tensor) -> tf.Tensor:
    """Returns each sentence with a mark after each unit, and a tab between two units."""
    shown = tf.where(units == "", "", units + tf.gather([*PLACES], direction(effects)) + "\t")
    return tf.strings.strip(tf.strings.reduce_join(shown, axis=1))


def sentences(units: tf.Tensor, axis: int = 1) -> tf.Tensor:
    return rewrite(tf.strings.reduce_join(units, axis=axis, separator=" "), _WHOLE_WORDS)


def steps_of(
    chain: Chain,
    units: tf.Tensor,
    owner: tf.Tensor,
    partners: tf.Tensor,
    positions: tf.Tensor,
    rules: tf.Tensor,
) -> dict[str, tf.Tensor]:
    """Returns `[pairs, MAX_EDITS]` strings, which are empty past a chain's last step."""
    width = tf.shape(units)[1]
    late = tf.range(2 * width) >= width  # the hypothesis's words
    owner, partners = side_by_side(owner), side_by_side(partners)
    stands_for = tf.where(late, tf.where(partners >= 0, partners, owner + width), owner)
    own = (owner >= 0)[:, None, :] & (stands_for[:, None, :] == chain.words[:, :, None])
    real, steps = chain.words >= 0, tf.range(MAX_EDITS)[:, None]
    # What is no edit of its own, such as a comma or the form of a verb, changes with the last one.
    last = tf.minimum(chain.edits, MAX_EDITS)[:, None] - 1
    turn = tf.where(tf.reduce_any(own, 1), tf.argmax(tf.cast(own, tf.int32), 1, tf.int32), last)
    order = tf.math.top_k(-positions, 2 * width)[1]
    text = at(side_by_side(units), order)[:, None, :]

    def joined(mask: tf.Tensor) -> tf.Tensor:
        mask = tf.gather(mask, order, axis=2, batch_dims=1)
        return sentences(tf.where(mask, text, ""), axis=2)

    columns = {
        "removed": joined(own & ~late),
        "added": joined(own & late),
        "lexical": tf.gather(SYMBOLS, chain.lexical),
        "place": tf.gather([*PLACES.values()], chain.places),
        "projected": tf.gather(SYMBOLS, chain.projected),
        "grade": tf.gather(GRADES, chain.grades),
        "sentence": joined((turn[:, None, :] <= steps) == late),
        "rule": rules,
    }
    real &= (chain.edits <= MAX_EDITS)[:, None]
    return {f"step_{name}": tf.where(real, column, "") for name, column in columns.items()}
