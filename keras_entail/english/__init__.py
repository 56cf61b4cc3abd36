"""Facts about English: WordNet, inflection, roles and tags, and lists of words."""
