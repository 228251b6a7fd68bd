"""Where in its source each extracted value stands."""

from .locating import locate, quotable
from .spans import Span
from .text_index import TextIndex

Source = TextIndex

__all__ = ["Source", "Span", "TextIndex", "locate", "quotable"]
