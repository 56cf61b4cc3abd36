"""`classify`: texts under labels that the model was never trained on. It is built on `predict`."""
