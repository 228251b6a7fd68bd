"""The texts that are extracted from: a file's text with its structure, and its passages."""
