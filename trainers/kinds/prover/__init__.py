"""Making the built-in prover: its parser, its lexicon and its trust."""
