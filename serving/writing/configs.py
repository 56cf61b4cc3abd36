"""The server's configuration files, which lie beside the versions and outlive them."""

import json
import os
import re
from pathlib import Path

from keras_entail.atomic import write_text

_MODELS = """\
model_config_list {{
  config {{
    name: "{name}"
    base_path: {path}
    model_platform: "tensorflow"
    # To roll back to version 1: model_version_policy {{ specific {{ versions: 1 }} }}
    model_version_policy {{ latest {{ num_versions: 1 }} }}
    # For a canary, put these lines in place of that policy:
    #   model_version_policy {{ specific {{ versions: 1 versions: 2 }} }}
    #   version_labels {{ key: "stable" value: 1 }}
    #   version_labels {{ key: "canary" value: 2 }}
    # Move a label only to a version that is already loaded. At the end, point both at the
    # version that stays, and then drop the other from the policy.
  }}
}}
"""
_BATCHING = """\
# A larger request is refused; serving.client sends at most 256 rows in one.
max_batch_size { value: 256 }
# How long a request waits for others to join it.
batch_timeout_micros { value: 1000 }
# Past this many waiting batches, requests fail at once with UNAVAILABLE.
max_enqueued_batches { value: 64 }
# On a CPU, about the number of cores.
num_batch_threads { value: 4 }
"""
_MONITORING = """\
prometheus_config {
  enable: true
  path: "/monitoring/prometheus/metrics"
}
"""


def write_missing_configs(base: Path) -> None:
    """Leaves alone those that are there: someone may have pinned a version, or tuned a batch."""
    folder = Path(os.path.normpath(base.absolute())).name  # as it will be mounted, link or not
    name = re.sub(r"[^\w.-]", "_", folder, flags=re.ASCII)  # it goes into URLs
    models = _MODELS.format(name=name, path=json.dumps(f"/models/{folder}", ensure_ascii=False))
    texts = {"models": models, "batching": _BATCHING, "monitoring": _MONITORING}
    for stem, text in texts.items():
        if not (path := base / f"{stem}.config").exists():
            write_text(path, text)
