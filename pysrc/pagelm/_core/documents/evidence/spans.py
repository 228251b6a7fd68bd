"""A place in a text."""

from typing import NamedTuple


class Span(NamedTuple):
    """`text[start:end]`. The offsets count code points, as Python does and JavaScript does not."""

    start: int
    end: int
