"""The layers that take numbers, one to a file. They work on every Keras backend."""
