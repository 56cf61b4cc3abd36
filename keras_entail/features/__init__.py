"""The frozen features that come with the package, but for the prover."""
