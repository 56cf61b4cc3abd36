"""The run folder: writing it safely, and reading it."""
