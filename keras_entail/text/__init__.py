"""Tokenizers, vocabularies and word vectors; sentences, citations and Markdown."""
