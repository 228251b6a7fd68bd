"""What a file says."""

import bisect
import datetime
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

from pagelm._core.errors import InputError
from pagelm._core.history.messages import Image
from pagelm._core.spans import Span

from .structure import Box, Table, Word, around

Cell = str | int | float | bool | datetime.date | datetime.time | datetime.timedelta | None


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook.

    Args:
        name: The name on its tab.
        rows: Its rows from the first on, all of one length. An empty cell is None, a date is a
            `date` or a `datetime`, and a number that is shown as "007" is that text. A cell
            that is merged down has its value in each of its rows.
        hidden: Whether its tab is hidden.

    Example:
        >>> header, *rows = document.sheets[0].rows
    """

    name: str
    rows: tuple[tuple[Cell, ...], ...] = field(repr=False)
    hidden: bool = False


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
        unread: The name of each attachment that could not be read, with its error.
        messages: A mailbox's e-mails. Its own text and attachments are those of them all.
        original: The bytes of a PDF or a picture, which `render()` draws.
        password: The one that `original` was opened with.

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
    tables: Sequence[Table] = field(default=(), repr=False)
    margins: tuple[Span, ...] = field(default=(), repr=False)
    unread: tuple[tuple[str, InputError], ...] = field(default=(), repr=False)
    messages: tuple["Document", ...] = field(default=(), repr=False)
    original: bytes | None = field(default=None, repr=False, kw_only=True)
    password: str | None = field(default=None, repr=False, kw_only=True)

    _render_page: ClassVar[Callable[[str, bytes, str | None, int, int], Awaitable[Image]]]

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

    async def render(self, page: int, *, width: int = 1600) -> Image:
        """Draw a page of a PDF or a picture as a viewer shows it, which is how its boxes lie.

        Args:
            page: The page, counted from 1.
            width: In pixels. A picture is not enlarged, and nothing gets over 25 megapixels.

        Returns:
            A PNG, or a JPEG if the file is one.

        Raises:
            PasswordError: The PDF needs a password that this document does not have.
            InputError: There is no such page, or no `original` to draw it from.
            UnavailableError: The engine could not be fetched.

        Example:
            >>> image = await document.render(1)
        """
        name = self.name or "The document"
        if self.original is None:
            raise InputError(f"{name} has no pages to draw.", advice="Only PDFs and pictures have.")
        if not 1 <= page <= len(self.page_starts):
            raise InputError(f"{name} has no page {page}. Its last is {len(self.page_starts)}.")
        if width < 1:
            raise InputError(f"A page cannot be {width} pixels wide.")
        return await Document._render_page(name, self.original, self.password, page, width)

    def to_json(self) -> str:
        """Write out the text and its structure, without any `original` or `password`.

        Example:
            >>> stored = document.to_json()
        """
        from .stored import stored_cell, stored_document

        return json.dumps(stored_document(self), default=stored_cell, separators=(",", ":"))

    @staticmethod
    def from_json(
        stored: str, *, original: bytes | None = None, password: str | None = None
    ) -> "Document":
        """Make a document again, without reading or recognising its file.

        Args:
            stored: What `to_json()` gave.
            original: The document's `original`, if it is to be drawn.
            password: What opens that.

        Raises:
            InputError: `stored` is damaged, or was written by a later pagelm.

        Example:
            >>> again = Document.from_json(document.to_json(), original=document.original)
        """
        from .stored import restored_document

        try:
            return restored_document(json.loads(stored), original, password)
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(
                f"This is not a stored document that can be opened: {error}."
            ) from error


def cell_text(cell: Cell) -> str:
    """A cell as text: a date in ISO form, and a number with the 15 digits that Excel keeps."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return "" if cell is None else str(cell)
