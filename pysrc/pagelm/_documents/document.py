"""What a file says."""

import bisect
import datetime
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from pagelm._core.spans import Span

from .structure import Box, Table, Word, around

Cell = str | int | float | bool | datetime.date | datetime.time | datetime.timedelta | None


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook.

    Args:
        name: The name on its tab.
        rows: Its rows from the first on, all of one length. An empty cell is None, a date is a
            `date` or a `datetime`, and a number that is shown as "007" is that text.

    Example:
        >>> header, *rows = document.sheets[0].rows
    """

    name: str
    rows: tuple[tuple[Cell, ...], ...] = field(repr=False)


@dataclass(frozen=True, eq=False)
class Document(str):
    """A file's text, as `read_document()` gives it. It is a `str`, so it goes wherever a text does.

    Args:
        text: The same text, as a plain string.
        name: The file's name.
        attachments: An e-mail's attachments.
        sheets: A workbook's sheets, with typed cells.
        notes: What a user should know about the reading, such as a page that has no text.
        page_starts: Where in the text each page begins. Empty if the format has no pages.
        words: Each word with its box, in the order of the text. Empty if the format has no boxes.
        headings: The headings, in the order of the text.
        tables: The tables that the reader knows, in the order of the text.
        margins: The lines that repeat at the top or the foot of the pages.

    Example:
        >>> document = await pagelm.read_document("invoice.pdf")
        >>> bill = await model.extract(document, Bill)
    """

    text: str = field(repr=False)
    name: str = ""
    attachments: tuple["Document", ...] = ()
    sheets: tuple[Sheet, ...] = ()
    notes: tuple[str, ...] = ()
    page_starts: tuple[int, ...] = field(default=(), repr=False)
    words: Sequence[Word] = field(default=(), repr=False)
    headings: tuple[Span, ...] = field(default=(), repr=False)
    tables: tuple[Table, ...] = field(default=(), repr=False)
    margins: tuple[Span, ...] = field(default=(), repr=False)

    def __new__(cls, text: str, *_others: object, **_named: object) -> Self:
        return super().__new__(cls, text)

    def page_of(self, span: tuple[int, int] | None) -> int | None:
        """Find the page that a place in the text is on.

        Args:
            span: A `Span`, as `locate()` gives it, or None for a value that was not found.

        Returns:
            The page on which it begins, counted from 1. None if the format has no pages, or if
            `span` is None.

        Raises:
            ValueError: The span is not in this text.

        Example:
            >>> Document("One\\n\\nTwo", page_starts=(0, 5)).page_of(Span(5, 8))
            2
        """
        if span is None or not self.page_starts:
            return None
        start, end = span
        if not 0 <= start <= end <= len(self):
            raise ValueError(f"{span} is not in this text of {len(self)} characters.")
        return bisect.bisect_right(self.page_starts, start)

    def words_of(self, span: tuple[int, int] | None) -> list[Word]:
        """Find the words that a place in the text touches.

        Args:
            span: A `Span`, or None for a value that was not found.

        Example:
            >>> Document("One two").words_of(Span(0, 3))
            []
        """
        if span is None:
            return []
        first = bisect.bisect_right(self.words, span[0], key=lambda word: word.span.end)
        last = bisect.bisect_left(self.words, span[1], key=lambda word: word.span.start)
        return [self.words[index] for index in range(first, last)]

    def boxes_of(self, span: tuple[int, int] | None) -> list[Box]:
        """Find where a place in the text is on its page.

        Args:
            span: A `Span`, or None for a value that was not found.

        Returns:
            A box for each line of it. The list is empty if the format has no boxes.

        Example:
            >>> boxes = document.boxes_of(Span(0, 5))
        """
        boxes: list[Box] = []
        end = 0
        for word in self.words_of(span):
            if (
                boxes
                and boxes[-1].page == word.box.page
                and "\n" not in self[end : word.span.start]
            ):
                boxes[-1] = around(boxes[-1], word.box)
            else:
                boxes.append(word.box)
            end = word.span.end
        return boxes


def cell_text(cell: Cell) -> str:
    """A cell as text: a date in ISO form, and a number with the 15 digits that Excel keeps."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return "" if cell is None else str(cell)
