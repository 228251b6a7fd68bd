"""The texts that are extracted from: reading files, cutting long texts, finding evidence."""
