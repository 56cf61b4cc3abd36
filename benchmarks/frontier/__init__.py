"""Accuracy against speed, for exports and for a cross-encoder in PyTorch."""
