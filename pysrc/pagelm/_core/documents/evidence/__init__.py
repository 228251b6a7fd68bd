"""Where in its source each extracted value stands."""

from .locating import locate, quotable
from .source import Source
from .spans import Span

__all__ = ["Source", "Span", "locate", "quotable"]
