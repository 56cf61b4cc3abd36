"""Binary trees as bracket text, and as tokens with shift-reduce transitions."""

from keras_entail._lazy import lazy_exports

_HOMES = {
    "from_brackets": "keras_entail.trees.brackets",
    "from_treebank": "keras_entail.trees.treebank",
    "is_tree": "keras_entail.trees.brackets",
    "make_schedule": "keras_entail.trees.schedule",
    "to_brackets": "keras_entail.trees.brackets",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
