"""Natural logic on English: from two sentences to a proof of how they relate."""
