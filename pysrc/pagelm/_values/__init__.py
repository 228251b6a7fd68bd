"""Where in its source each extracted value stands."""

from pagelm._core.spans import Span

from .locating import locate, quotable
from .text_index import TextIndex

__all__ = ["Span", "TextIndex", "locate", "quotable"]
