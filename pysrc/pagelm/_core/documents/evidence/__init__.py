"""Where in its source each extracted value stands."""

from .locating import locate, quotable
from .spans import Span
from .text_index import TextIndex

__all__ = ["Span", "TextIndex", "locate", "quotable"]
