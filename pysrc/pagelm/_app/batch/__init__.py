"""The Batch view, which extracts a record from each row of a table."""
