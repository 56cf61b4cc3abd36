"""A soft alignment between the nodes of two trees, after Chen et al. (2017)."""

from typing import Any

import keras
from keras import ops

from keras_entail.models import blocks
from keras_entail.models.settings import TreeAttentionSettings
from keras_entail.numeric.child_sum_composition import ChildSumComposition
from keras_entail.numeric.cross_attention import CrossAttention
from keras_entail.numeric.masked_pooling import MaskedPooling
from keras_entail.numeric.tree_composition import TreeComposition
from keras_entail.numeric.word_similarity import WordSimilarity
from keras_entail.trees.forest import PADDING


def build(blueprint: blocks.Blueprint, settings: TreeAttentionSettings) -> keras.Model:
    """Composes each sentence up its tree, aligns the nodes, and composes their comparisons.

    Both sentences share every weight. The second pass has an input at every node, and so is a
    child-sum composition over the same trees. The alignment starts from the cosine of two phrases'
    summed word vectors, which a small corpus could not teach.
    """
    units, rate = settings.units, settings.dropout
    inputs = blocks.id_inputs(), blocks.id_inputs("transitions")
    ids, trees = (list(named.values()) for named in inputs)
    if settings.right_branching:
        trees = [right_branching(tree) for tree in trees]
    present = [ops.not_equal(tree, PADDING) for tree in trees]
    embed, drop = blocks.word_embedding(blueprint), blocks.sentence_dropout(rate)
    vectors = [embed(side) for side in ids]

    project = keras.layers.Dense(units, name="projection")
    mark = keras.layers.Dense(units, use_bias=False, name="nearest")
    nearest = blocks.nearest(WordSimilarity()(ids, vectors))
    leaves = [ops.relu(project(drop(v)) + mark(n)) for v, n in zip(vectors, nearest, strict=True)]
    compose = TreeComposition(units, "gated", return_nodes=True, name="composition")
    nodes = _all_nodes(compose, leaves, trees)  # each [batch, 2 * words - 1, units]

    add_up = TreeComposition(vectors[0].shape[-1], "sum", return_nodes=True, name="phrases")
    # Two inner nodes are never the same word.
    node_ids = [_node_ids(ids[side], trees[side], inner=-1 - side) for side in (0, 1)]
    similarity = WordSimilarity()(node_ids, _all_nodes(add_up, vectors, trees))
    aligned = CrossAttention(name="alignment")(nodes, present, similarity)

    compare = keras.layers.Dense(units, name="comparison")
    mark_again = keras.layers.Dense(units, use_bias=False, name="nearest_again")
    recompose = ChildSumComposition(units, "gru", return_nodes=True, name="recomposition")
    sentences = []
    for own, other, near, tree, mask in zip(
        nodes, aligned, blocks.nearest(similarity), trees, present, strict=True
    ):
        compared = ops.concatenate([own, own - other, own * other], axis=-1)
        compared = ops.relu(compare(drop(compared)) + mark_again(near))
        composed = compared + recompose(drop(compared), heads_of(tree))
        # In post-order, the last node is the root.
        sentences += [MaskedPooling(mode)(composed, mask) for mode in ("max", "mean", "last")]

    return blocks.classifier(
        inputs[0] | inputs[1],
        ops.concatenate(sentences, axis=-1),
        blueprint,
        name="tree_attention",
        hidden=[2 * units],
        dropout=rate,
    )


def _all_nodes(compose: TreeComposition, leaves: list[Any], trees: list[Any]) -> list[Any]:
    """The product drops Keras's mask, since the layers after it are told of the padding."""
    return [1 * compose(side, tree) for side, tree in zip(leaves, trees, strict=True)]


def _running_count(flags: Any) -> Any:
    return ops.cumsum(ops.cast(flags, "int32"), axis=1)


def _node_ids(ids: Any, tree: Any, inner: int) -> Any:
    """Gives a leaf its word's id, every other node the id `inner`, and the padding 0."""
    is_word, width = ops.equal(tree, 0), ops.sum(ops.ones_like(ids), axis=1, keepdims=True)
    # A malformed tree may have too many words, and must get as far as the composition's check.
    places = ops.maximum(ops.minimum(_running_count(is_word), width) - 1, 0)
    words = ops.take_along_axis(ids, places, axis=1)
    return ops.where(is_word, words, ops.where(ops.equal(tree, PADDING), 0, inner))


def heads_of(tree: Any) -> Any:
    """Numbers each node's parent: the first later join that leaves the stack no higher."""
    joins = ops.equal(tree, 1)
    height = _running_count(ops.equal(tree, 0)) - _running_count(joins)  # [batch, nodes]
    place = ops.cumsum(ops.ones_like(tree), axis=1)
    later = ops.logical_and(place[:, None, :] > place[:, :, None], joins[:, None, :])
    above = ops.cast(ops.logical_and(later, height[:, None, :] <= height[:, :, None]), "int32")
    heads = (ops.argmax(above, axis=2) + 1) * ops.max(above, axis=2)
    return ops.where(ops.equal(tree, PADDING), PADDING, heads)


def right_branching(tree: Any) -> Any:
    """Returns the transitions that have all words first, and then all joins."""
    words = ops.sum(ops.cast(ops.equal(tree, 0), "int32"), axis=1, keepdims=True)
    joins = ops.cast(ops.cumsum(ops.ones_like(tree), axis=1) > words, "int32")
    return ops.where(ops.equal(tree, PADDING), PADDING, joins)
