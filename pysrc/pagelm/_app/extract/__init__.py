"""The Extract view, which turns one text into a record."""
