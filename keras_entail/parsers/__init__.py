"""The two parsers, which run inside the graph."""

MAX_WORDS = 64  # of a sentence that is given a dependency tree, and so can have a proof
