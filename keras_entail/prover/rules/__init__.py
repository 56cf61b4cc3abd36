"""The grammar of the prover, as tables, and what compiles them. Nothing here imports TensorFlow."""
