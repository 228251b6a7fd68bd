"""The Write view, which summarizes, translates and edits a text."""
