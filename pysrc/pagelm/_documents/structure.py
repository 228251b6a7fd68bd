"""What a reader knows of a text beyond its characters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pagelm._core.spans import Span


@dataclass(frozen=True, slots=True)
class Box:
    """A rectangle on a page. Its edges are fractions of the page, from its top left corner.

    Args:
        page: The page, counted from 1.
        left: From 0 to 1.
        top: From 0 to 1.
        right: From 0 to 1.
        bottom: From 0 to 1.

    Example:
        >>> upper_half = Box(1, 0, 0, 1, 0.5)
    """

    page: int
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True, slots=True)
class Word:
    """A word of a document, and where it stands on its page.

    Args:
        span: Its place in the text.
        box: Its place on the page.
        confidence: The chance from 0 to 1 that it was read rightly. Typed text has 1.

    Example:
        >>> doubtful = [word for word in document.words if word.confidence < 0.8]
    """

    span: Span
    box: Box
    confidence: float = 1.0


@dataclass(frozen=True)
class Table:
    """A table of a document. Each cell is a `Span`, which is empty for an empty cell.

    Args:
        heading: The title that stands above it, if it has one.
        header: The name of each column. It is empty if the table has no header.
        rows: The other rows, all of one length. A merged cell's span is in each place it covers.
        wraps: The other lines of each cell that wraps, if other cells stand between them in the
            text. `parts_of()` puts them together.

    Example:
        >>> for table in document.tables:
        ...     names = [document[cell.start : cell.end] for cell in table.header]
    """

    heading: Span | None
    header: tuple[Span, ...]
    rows: Sequence[tuple[Span, ...]] = field(repr=False)
    wraps: Mapping[Span, tuple[Span, ...]] = field(default_factory=dict, repr=False, hash=False)

    def parts_of(self, cell: Span) -> list[Span]:
        """Find all of a cell, which may wrap over several lines.

        Args:
            cell: One of `header` or of `rows`.

        Returns:
            Its parts, in the order of the text.

        Example:
            >>> Table(None, (), ((Span(0, 3), Span(5, 6)),)).parts_of(Span(0, 3))
            [Span(start=0, end=3)]
        """
        return sorted([cell, *self.wraps.get(cell, ())])


def around(one: Box, other: Box) -> Box:
    return Box(
        one.page,
        min(one.left, other.left),
        min(one.top, other.top),
        max(one.right, other.right),
        max(one.bottom, other.bottom),
    )
