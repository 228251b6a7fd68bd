"""Finds the tables of a text that has only its layout to show them. No model is used.

`lines` cuts the text into lines of chunks, each with its place from left to right. Lines whose
chunks are `delimited` are a table as they stand. Of the others, `blocks` gathers those that line up
and finds their header, `columns` gives each chunk its column, and `rows` joins wrapped lines.

Nothing here knows what a record is: a total is a row, and so is a heading among the rows.
"""

from collections.abc import Sequence

from pagelm._core.spans import Span

from ..structure import Table, Word
from .blocks import blocks_in
from .columns import placed
from .delimited import delimited_tables
from .lines import Line, level, lines_of, mark_page_furniture, split_by_shape
from .rows import table_of
from .steps import Steps

__all__ = ["Steps", "finding_tables"]


def finding_tables(text: str, words: Sequence[Word], margins: Sequence[Span]) -> Steps[list[Table]]:
    """The tables in the order of the text. One that runs over pages is one table."""
    lines: list[Line] = []
    for line in lines_of(text, words, margins):
        both = level(text, lines[-1], line) if lines else None
        if both:
            lines.pop()
        lines.append(both or line)
        yield
    yield from mark_page_furniture(lines)
    tables = [] if words else (yield from delimited_tables(text, lines))
    tables += yield from _aligned_tables(text, lines)
    for line in lines:
        if not line.is_taken:
            split_by_shape(line)
            yield
    tables += yield from _aligned_tables(text, lines)
    return sorted((table for table in tables if table.rows), key=lambda table: max(table.rows[0]))


def _aligned_tables(text: str, lines: list[Line]) -> Steps[list[Table]]:
    tables = []
    for block in (yield from blocks_in(lines)):
        block.body = [line for line in block.body if not line.is_taken]
        grid = yield from placed(block)
        if grid and (table := (yield from table_of(text, grid))):
            tables.append(table)
    return tables
