"""The pieces from which the trainers, and users, put a model together."""
