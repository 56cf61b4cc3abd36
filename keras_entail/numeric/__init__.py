"""The layers that take numbers, one to a file. The public ones work on every Keras backend."""
