"""Python's type hints as JSON Schema, and valid JSON as instances of those types."""
