"""Noisy entailment pairs from a graph, to pretrain on as Bowman, Potts and Manning (2015) did."""

import csv
import random
from pathlib import Path

import numpy as np

from keras_entail.atomic import replacing
from keras_entail.data.pairs import Pair
from keras_entail.denotation.graph import DenotationGraph

LABELS = ("entailment", "non-entailment")

_MOST_SHARED = 0.5  # of the premise's images, for a hypothesis that does not follow
_TRIES = 5


def entailment_pairs(graph: DenotationGraph, rows: int, seed: int = 0) -> list[Pair]:
    """Draws up to `rows` distinct pairs of phrases, labelled by the graph and not by people.

    In half of them a phrase entails one of its ancestors. The others are such a pair the wrong way
    round, or a phrase with another specialisation of one of its parents; both only if the
    hypothesis describes at most half of the premise's images.
    """
    rng = random.Random(seed)
    below = graph.edges.as_matrix(len(graph)).T.tocsr()
    specific = np.unique(graph.edges.specific).tolist()
    labels: dict[tuple[int, int], str] = {}
    for _ in range(_TRIES * rows if specific else 0):
        if len(labels) >= rows:
            break
        phrase = rng.choice(specific)
        above = graph.above(phrase)
        if not above:
            continue
        # Near ancestors more often, since most pairs that people write differ in little.
        ancestor = above[int(len(above) * rng.random() ** 2)]
        if len(labels) % 2 == 0:
            labels[phrase, ancestor] = LABELS[0]
            continue
        premise, hypothesis = ancestor, phrase
        if rng.random() < 0.6:
            sibling = below.indices[rng.randrange(*below.indptr[ancestor : ancestor + 2])]
            premise, hypothesis = phrase, int(sibling)
        shared = graph.shared(np.array([premise]), np.array([hypothesis]))[0]
        if shared <= _MOST_SHARED * graph.counts[premise]:
            labels[premise, hypothesis] = LABELS[1]
    return [Pair(graph.phrases[p], graph.phrases[h], label) for (p, h), label in labels.items()]


def write_entailments(pairs: list[Pair], path: Path) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        table.writerow(["premise", "hypothesis", "label"])
        table.writerows((pair.premise, pair.hypothesis, pair.label) for pair in pairs)
