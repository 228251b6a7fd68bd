"""Checking a batch: the table of results, and one row beside its source."""
