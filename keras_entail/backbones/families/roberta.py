"""RoBERTa: BERT with another head, whose positions count from after the id of padding."""

from keras_entail.backbones.families import bert
from keras_entail.backbones.families.family import Family, Source, Weights
from keras_entail.errors import InputError
from keras_entail.models.transformer_architecture import Architecture


def read(source: Source) -> tuple[Architecture, Weights]:
    source = source.respelled((r"^roberta\.", ""))
    if not isinstance(padding := source.config.get("pad_token_id", 1), int):
        raise InputError(f"{source.name}: has no pad_token_id, from which its positions count")
    architecture, weights = bert.read(source, padding + 1)
    # Beside this head, a pooler is unused.
    return architecture, weights | source.head("classifier.dense", "classifier.out_proj")


FAMILY = Family(read, plain=True)
