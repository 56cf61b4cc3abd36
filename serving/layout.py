"""The names in an export."""

import numpy as np

from keras_entail.errors import InputError

Arrays = dict[str, np.ndarray]  # a request or an answer, by its tensors' names

DEFAULT, EMBED, EXPLAIN, CLASSIFY = "serving_default", "embed", "explain", "classify"
PREPARE, CORE, ACCELERATED = "prepare", "core", "accelerated"  # CORE is the function alias too

# In a version's folder.
WARM_UP = "assets.extra/tf_serving_warmup_requests"
CHECKS = "assets.extra/checked_requests"  # as the warm-up, for signatures that few clients call
NOTICES = "assets.extra/NOTICES.md"
MANIFEST = "assets.extra/manifest.json"

DEFAULT_MAX_TOKENS = 128


class ExportError(InputError):
    """A SavedModel that TF Serving could not load, batch or trust. The message says why."""
