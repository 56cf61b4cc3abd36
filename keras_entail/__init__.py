"""Textual entailment with structured models, in Keras."""

from keras_entail._lazy import lazy_exports

__version__ = "0.1.0"

_HOMES = {
    "Citation": "keras_entail.prediction.answers",
    "Explanation": "keras_entail.prediction.explanations",
    "InputError": "keras_entail.errors",
    "Labelling": "keras_entail.prediction.answers",
    "Pair": "keras_entail.data.pairs",
    "Passage": "keras_entail.prediction.answers",
    "Prediction": "keras_entail.prediction.answers",
    "Predictor": "keras_entail.prediction.predictor",
    "Probabilities": "keras_entail.prediction.answers",
    "Proof": "keras_entail.prediction.answers",
    "Skipped": "keras_entail.prediction.answers",
    "SentenceVerdict": "keras_entail.prediction.answers",
    "Verdict": "keras_entail.prediction.answers",
    "compare": "keras_entail.evaluation.comparison",
    "data": "keras_entail.data",
    "denotation": "keras_entail.denotation",
    "evaluate": "keras_entail.evaluation.scores",
    "layers": "keras_entail.layers",
    "load_parser": "keras_entail.prediction.parsing",
    "logic": "keras_entail.logic",
    "losses": "keras_entail.losses",
    "metrics": "keras_entail.metrics",
    "model_inputs": "keras_entail.assembly.pieces",
    "pair_dataset": "keras_entail.assembly.pieces",
    "word_embedding": "keras_entail.assembly.pieces",
    "trees": "keras_entail.trees",
    "load": "keras_entail.prediction.predictor",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
