"""The texts that are extracted from: decoding, splitting, joining results, finding evidence."""
