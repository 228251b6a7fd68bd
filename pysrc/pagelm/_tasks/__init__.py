"""The six writing tasks: how each is asked for, and whether an answer has done it."""
