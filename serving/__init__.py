"""SavedModels for TF Serving, a client of it, an HTTP server, and jobs on Spark.

The files for Compose and Kubernetes are in the folder `deploy` of this package.
"""

from keras_entail._lazy import lazy_exports

_HOMES = {
    "Client": "serving.calling.remote",
    "ServerError": "serving.calling.transports",
    "export_model": "serving.writing.exporter",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
