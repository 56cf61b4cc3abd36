"""The two parsers, which run inside the graph."""

MAX_WORDS = 64  # of a sentence that is given a dependency tree, and so can have a proof
DOUBLINGS = (MAX_WORDS - 1).bit_length()  # of a pointer, which then has passed that many heads
