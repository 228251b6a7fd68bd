"""A place in a text."""

from typing import NamedTuple


class Span(NamedTuple):
    """A place in a text: `text[span.start : span.end]`.

    The offsets count code points, as Python does. JavaScript counts an emoji as two.

    Args:
        start: The index of the first character.
        end: The index after the last character.

    Example:
        >>> span = Span(5, 8)
        >>> "Dear Ann,"[span.start : span.end]
        'Ann'
    """

    start: int
    end: int
