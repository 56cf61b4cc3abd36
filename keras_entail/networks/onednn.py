"""The switch for oneDNN, whose kernels int8 needs. It must not import TensorFlow."""

import os


def use_onednn() -> None:
    """TensorFlow reads this once, on import, and turns it on by itself only on newer CPUs."""
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
