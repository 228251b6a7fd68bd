"""A schema in words, for a model to read."""
