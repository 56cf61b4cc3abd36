"""`check`: whether a document supports what a claim asserts. It is built on `predict`."""
