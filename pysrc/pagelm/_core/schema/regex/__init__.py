"""The ECMA-262 patterns of JSON Schema.

Python's `re` cannot run them as they are. It gives `$`, `\\d` and `\\w` other meanings, lacks
`\\p{L}`, and backtracks: `^(\\w+-?)+$` would freeze the page on forty letters and a full stop.
"""

from .matching import compile_pattern
from .rendering import portable_pattern
from .syntax import PatternError

__all__ = ["PatternError", "compile_pattern", "portable_pattern"]
