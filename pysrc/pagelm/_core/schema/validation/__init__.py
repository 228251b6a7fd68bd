"""Whether a JSON Schema is sound, and whether a value fits it."""
