"""Tree networks: one composition for both sentences, a comparison, and a softmax."""

import dataclasses
from typing import Any

import keras
import numpy as np

from keras_entail.models import blocks
from keras_entail.models.settings import TreeSettings, WorldsSettings
from keras_entail.numeric.cells import CELLS, SumCell, TreeRNNCell, WorldsCell
from keras_entail.numeric.comparison import Comparison
from keras_entail.numeric.masked_pooling import MaskedPooling
from keras_entail.numeric.stack_rows import StackRows
from keras_entail.numeric.tree_composition import TreeComposition
from keras_entail.numeric.worlds_comparison import WorldsComparison
from keras_entail.trees.forest import PADDING

# The scales of the two parts of an untrained word: one for all worlds, and one for each.
_SHARED, _OWN = 2.0, 1.5


def build(blueprint: blocks.Blueprint, settings: TreeSettings, cell: str) -> keras.Model:
    """The architecture of Bowman, Potts and Manning (2015), with any cell."""
    weights: dict[str, Any] = {"kernel_regularizer": _l2(settings.l2)}
    composer = (
        SumCell()
        if cell == "sum"
        else CELLS[cell](settings.units, settings.cell_dropout, **weights)
    )
    inputs, (premise, hypothesis) = _sentences(blueprint, settings, composer, settings.pool)
    compare = Comparison(
        settings.comparison_units,
        tensor=cell == "rntn",
        dropout=settings.dropout,
        name="comparison",
        **weights,
    )
    if settings.match:
        features = compare(
            keras.ops.concatenate([premise, hypothesis], axis=-1),
            keras.ops.concatenate([abs(premise - hypothesis), premise * hypothesis], axis=-1),
        )
    else:
        features = compare(premise, hypothesis)
        if blueprint.pretrained:
            blocks.start_with_differences(compare.kernel)
    network = blocks.classifier(inputs, features, blueprint, name=f"tree_{cell}", **weights)
    if blueprint.pretrained and isinstance(composer, TreeRNNCell):
        _start_as_a_sum(network, composer)
    return network


def _start_as_a_sum(network: keras.Model, cell: TreeRNNCell) -> None:
    """Starts small words on `[I; I]`, as the authors' code did, and lets them leave it slowly.

    While the tanh is nearly linear, what two sentences share cancels in the comparison. Once it
    saturates, a few thousand pairs cannot teach that again. The comparison makes up the scale.
    """
    identities = np.tile(np.eye(cell.units), (2, 1))
    cell.kernel.assign(identities + 0.06 * (cell.kernel.numpy() - identities / 2))
    projection, comparison = map(network.get_layer, ("projection", "comparison"))
    projection.kernel.assign(0.12 * projection.kernel)
    comparison.kernel.assign(4 * comparison.kernel)
    blocks.scale_learning_rate(projection.weights, 0.15)
    blocks.scale_learning_rate(cell.weights, 0.1)
    blocks.scale_learning_rate([comparison.kernel, comparison.bias], 3)
    if comparison.use_tensor:  # Adam moves each weight alike, and these are thousands to an output
        comparison.tensor.assign(0.1 * comparison.tensor)
        blocks.scale_learning_rate([comparison.tensor], 0.1)
        blocks.scale_learning_rate([cell.tensor], 0.02)


def build_worlds(blueprint: blocks.Blueprint, settings: WorldsSettings) -> keras.Model:
    """Composition and comparison over possible worlds."""
    if not blueprint.pretrained:
        # An operator must come to mean the same in every world, so the worlds start alike in part.
        vectors = blueprint.word_vectors.reshape(-1, settings.worlds, settings.channels)
        vectors = vectors[:, :1] * _SHARED + np.roll(vectors, 1, axis=0) * _OWN
        blueprint = dataclasses.replace(blueprint, word_vectors=vectors.reshape(len(vectors), -1))
    network: dict[str, Any] = {
        "channels": settings.channels,
        "hidden_units": settings.hidden_units,
        "kernel_regularizer": _l2(settings.l2),
    }
    inputs, roots = _sentences(blueprint, settings, WorldsCell(settings.units, **network))
    compare = WorldsComparison(
        settings.comparison_units, dropout=settings.dropout, name="comparison", **network
    )
    return blocks.classifier(inputs, compare(*roots), blueprint, name="tree_worlds", hidden=[32])


def _sentences(
    blueprint: blocks.Blueprint,
    settings: TreeSettings | WorldsSettings,
    cell: keras.layers.Layer,
    pool: bool = False,
) -> tuple[dict[str, keras.KerasTensor], list[keras.KerasTensor]]:
    ids, transitions = blocks.id_inputs(), blocks.id_inputs("transitions")
    steps = [blocks.word_embedding(blueprint, _l2(settings.l2))]
    if settings.word_dropout:
        steps.append(blocks.sentence_dropout(settings.word_dropout))
    if blueprint.pretrained:
        steps.append(
            keras.layers.Dense(
                settings.units, "tanh", kernel_regularizer=_l2(settings.l2), name="projection"
            )
        )
    sides = list(ids.values())
    for step in steps:
        sides = [step(side) for side in sides]
    # One loop for both sentences has half the ops of two.
    leaves, trees = StackRows()(sides), StackRows(PADDING)(list(transitions.values()))
    compose = TreeComposition(settings.units, cell, return_nodes=pool, name="composition")
    sentences = compose(leaves, trees)
    if pool:  # in post-order, the last node is the root
        present = keras.ops.not_equal(trees, PADDING)
        pooled = [MaskedPooling(mode)(sentences, present) for mode in ("last", "max")]
        sentences = keras.ops.concatenate(pooled, axis=-1)
    return {**ids, **transitions}, blocks.sentence_vectors(keras.ops.split(sentences, 2, axis=0))


def _l2(strength: float) -> keras.regularizers.L2 | None:
    return keras.regularizers.L2(strength / 2) if strength else None
