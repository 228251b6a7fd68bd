"""A place in a text."""

from collections.abc import Sequence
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


def is_read_in_part(text: str, read: Sequence[Span]) -> bool:
    """Whether anything but white space lies outside the passages, if any are named."""
    if not read:
        return False
    position = 0
    for start, end in [*sorted(read), Span(len(text), len(text))]:
        if text[position:start].strip():
            return True
        position = max(position, end)
    return False
