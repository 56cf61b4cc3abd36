"""Denotation graphs: from captions to phrases, and the images that each phrase describes."""

from keras_entail.denotation.building import build_graph
from keras_entail.denotation.demo import demo_graph
from keras_entail.denotation.entailments import entailment_pairs
from keras_entail.denotation.folder import read_graph, write_graph
from keras_entail.denotation.graph import DenotationGraph

__all__ = [
    "DenotationGraph",
    "build_graph",
    "demo_graph",
    "entailment_pairs",
    "read_graph",
    "write_graph",
]
