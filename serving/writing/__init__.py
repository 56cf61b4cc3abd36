"""From a model to a numbered version that TF Serving can load."""
