"""The steps from tokens to a chain of edits, in TensorFlow's ops."""
