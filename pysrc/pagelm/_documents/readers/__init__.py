"""From a file's bytes to a `Document`. `formats.py` chooses the reader; each other file is one."""
