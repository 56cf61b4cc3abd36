"""A corpus's parses over our own tokens, and a parser's bracket F1 against them."""

import dataclasses
import logging
from collections.abc import Iterable, Sequence
from typing import Any

import tensorflow as tf

from keras_entail.data.pairs import Pair
from keras_entail.text.tokenizer import MAX_TOKENS, normalize_leaves, sanitize, tokenize
from keras_entail.trees import alignment, treebank
from keras_entail.trees.brackets import read_brackets
from keras_entail.trees.gaps import transitions_from_gaps

_LOG = logging.getLogger(__name__)
_ROWS_AT_ONCE = 1024


@dataclasses.dataclass(frozen=True)
class GoldTree:
    """A sentence's tokens, and a rank for each gap between them: a span splits at its lowest."""

    tokens: tuple[str, ...]
    ranks: tuple[int, ...]


def gold_trees(pairs: Iterable[Pair]) -> list[GoldTree]:
    """Returns a tree for each distinct sentence that has a binary parse."""
    parses: dict[str, str] = {}
    for pair in pairs:
        for text, parse in (
            (pair.premise, pair.premise_parse),
            (pair.hypothesis, pair.hypothesis_parse),
        ):
            if parse and text not in parses and treebank.is_binary(parse):
                parses[text] = parse
    if not parses:
        return []
    leaves, transitions = read_brackets(sanitize(tf.constant(list(parses.values()))))
    leaves = leaves.with_values(normalize_leaves(leaves.values))
    # Where the corpus respelled a word, its leaves stand in for the raw sentence.
    spellings = (
        sanitize(tf.constant(list(parses))),
        tf.strings.reduce_join(leaves, 1, separator=" "),
    )
    rows = zip(
        _words(leaves),
        transitions.to_list(),
        *(_words(tokenize(s)) for s in spellings),
        strict=True,
    )
    trees = []
    for theirs, tree, *candidates in rows:
        for tokens in candidates:
            if (
                0 < len(tokens) <= MAX_TOKENS
                and (ranks := alignment.align(theirs, tree, tokens)) is not None
            ):
                trees.append(GoldTree(tuple(tokens), tuple(ranks)))
                break
    if len(trees) < len(parses):
        _LOG.warning(
            "Skipped %d parses that are too long or fit no tokens", len(parses) - len(trees)
        )
    return trees


def bracket_scores(parser: Any, trees: Sequence[GoldTree]) -> dict[str, Any]:
    """Scores unlabelled brackets, pooled over sentences, without the whole-sentence span.

    Two binary trees over the same words have equally many brackets, so F1 is also
    precision and recall.
    """
    parse = tf.function(
        lambda tokens: parser(tokens),
        input_signature=[tf.RaggedTensorSpec([None, None], tf.string)],
        autograph=False,
    )
    matched = right_branching = total = exact = 0
    trees = sorted(trees, key=lambda tree: len(tree.tokens))
    for start in range(0, len(trees), _ROWS_AT_ONCE):
        chunk = trees[start : start + _ROWS_AT_ONCE]
        tokens = as_ragged([tree.tokens for tree in chunk], tf.string)
        ranks = as_ragged([(*tree.ranks, 0) for tree in chunk], tf.int32)
        gold = transitions_from_gaps(-ranks.to_tensor(), tokens.row_lengths())
        for theirs, ours in zip(gold.to_list(), parse(tokens).to_list(), strict=True):
            wanted, found = alignment.brackets(theirs), alignment.brackets(ours)
            matched, total, exact = (
                matched + len(wanted & found),
                total + len(wanted),
                exact + (wanted == found),
            )
            right_branching += sum(last == len(theirs) // 2 for _, last in wanted)
    return {
        "sentences": len(trees),
        "bracket_f1": matched / max(total, 1),
        "exact_match": exact / len(trees),
        "right_branching_f1": right_branching / max(total, 1),
    }


def as_ragged(rows: Sequence[Sequence[Any]], dtype: tf.DType) -> tf.RaggedTensor:
    values = tf.constant([value for row in rows for value in row], dtype)
    return tf.RaggedTensor.from_row_lengths(
        values, tf.constant([len(row) for row in rows], tf.int64)
    )


def _words(rows: tf.RaggedTensor) -> list[list[str]]:
    return [[word.decode() for word in row] for row in rows.to_list()]
