"""The seven relations of natural logic, and generators of problems about them."""

from keras_entail.logic.propositions import generate_propositions, proposition_relation
from keras_entail.logic.quantifiers import generate_quantifiers, quantifier_relation
from keras_entail.logic.relations import JOIN, RELATIONS, Problem, set_relation
from keras_entail.logic.worlds import derive_relations, generate_relations

__all__ = [
    "JOIN",
    "RELATIONS",
    "Problem",
    "derive_relations",
    "generate_propositions",
    "generate_quantifiers",
    "generate_relations",
    "proposition_relation",
    "quantifier_relation",
    "set_relation",
]
