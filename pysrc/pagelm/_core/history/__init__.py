"""A conversation as data: its messages, its records, and the log that they fold into."""
