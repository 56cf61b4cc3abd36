"""The values of numerals, exactly enough to compare them."""

import tensorflow as tf

from keras_entail.english import numbers
from keras_entail.prover.engine.lookup import Rows
from keras_entail.text.tokenizer import rewrite

_WORDS = ["", *numbers.ADDED, *numbers.FACTORS, *numbers.GROUPS, "am", "pm"]
_ROWS = Rows(_WORDS)
_FIGURES = r"^(-?[\d.]+)(?:([/:])(\d+))?$"
_PLAINER = (
    (",", ""),
    (r"-(third|quarter|fourth|fifth|tenth)", r"_\1"),
    (r"^12((?::\d\d)?_[ap]m)$", r"0\1"),
)


def values_of(numerals: tf.Tensor) -> tf.Tensor:
    """Takes `[numerals]` such as `two_hundred`, `1_1/2` or `5:30_pm`; 0 for an empty one."""
    numerals = rewrite(numerals, _PLAINER)
    tokens = tf.strings.split(numerals, "_").to_tensor()
    rows, figures = _ROWS(tokens), tf.strings.regex_full_match(tokens, _FIGURES)
    first, sign, second = (
        tf.strings.regex_replace(tf.where(figures, tokens, "0"), _FIGURES, group)
        for group in (r"\1", r"\2", r"0\3")
    )
    first, second = (tf.strings.to_number(part, tf.float64) for part in (first, second))
    written = tf.where(sign == "/", tf.math.divide_no_nan(first, second), first + second / 60)

    def column(table: dict[str, float]) -> tf.Tensor:
        return tf.gather(tf.constant([table.get(word, 0) for word in _WORDS], tf.float64), rows)

    def read(state: tuple[tf.Tensor, ...], token: tuple[tf.Tensor, ...]) -> tuple[tf.Tensor, ...]:
        (total, current), (added, factor, group) = state, token
        some = tf.where(current == 0, tf.ones_like(current), current)  # "a dozen"
        current = tf.where(factor > 0, some * factor, current + added)
        return total + some * group, tf.where(group > 0, tf.zeros_like(current), current)

    added = written + column({**numbers.ADDED, "pm": 12})
    columns = added, column(numbers.FACTORS), column({**numbers.GROUPS})
    zeros = tf.zeros_like(numerals, tf.float64)
    total, current = tf.foldl(read, tuple(map(tf.transpose, columns)), (zeros, zeros))
    return total + current


def spelled(values: tf.Tensor) -> tf.Tensor:
    """Rounds away the last bits, in which 0.1 km and 100 m would differ."""
    return tf.strings.as_string(values, precision=13, scientific=True)
