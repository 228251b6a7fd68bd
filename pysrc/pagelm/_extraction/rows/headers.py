"""Finds the headers that a table's layout does not show, with the help of the fields' names."""

from collections.abc import Sequence
from dataclasses import replace

from pagelm._core.spans import Span
from pagelm._documents.structure import Table
from pagelm._documents.table_finder import Steps
from pagelm._documents.table_finder.delimited import names_columns, texts_of
from pagelm._documents.table_finder.shapes import is_year, kind_of

from .fields import RowField

_MOST_ROWS_ABOVE_A_HEADER = 3
_ROWS_LOOKED_AT = 12
_FEWEST_ROWS_THAT_REPEAT = 5
_NAMES_A_FIELD = 0.8

_Row = tuple[Span, ...]


def parted_at_headers(text: str, table: Table, fields: Sequence[RowField]) -> Steps[list[Table]]:
    """The table, or several if a header stands among its rows, as on a sheet with two tables."""
    tables: list[Table] = []
    heading, header, first = table.heading, table.header, 0
    for index, row in enumerate(table.rows):
        yield
        names = texts_of(text, row)
        if len(set(row)) < 2 or not all(kind_of(name) == "text" or is_year(name) for name in names):
            continue
        is_at_top = not header and index <= _MOST_ROWS_ABOVE_A_HEADER
        following = table.rows[index + 1 : index + _ROWS_LOOKED_AT]
        below = [each for each in following if each[0] != each[-1]]
        is_rearranged = sorted(names) == sorted(texts_of(text, header))
        is_set_off = not header if not index else _is_set_off(text, table.rows[index - 1], row)
        if not below or not (is_at_top or is_rearranged or is_set_off):
            continue
        stands_out = is_set_off and (names_columns(text, row, below) or _is_odd(text, row, below))
        if is_rearranged or stands_out or _names_fields(names, fields):
            rows = table.rows[first:index]
            title = rows[-1][0] if rows and _count_of_cells(rows[-1]) == 1 else None
            # What stands above the first header is its title, and no table.
            if header or not is_at_top:
                tables.append(replace(table, heading=heading, header=header, rows=rows))
            heading, header, first = title or (None if tables else heading), row, index + 1
    return [*tables, replace(table, heading=heading, header=header, rows=table.rows[first:])]


def _is_set_off(text: str, above: _Row, row: _Row) -> bool:
    return _count_of_cells(above) < 2 or text.count("\n", max(above).end, min(row).start) > 1


def _count_of_cells(row: _Row) -> int:
    return len({cell for cell in row if cell.end > cell.start})


def _names_fields(names: list[str], fields: Sequence[RowField]) -> bool:
    own = set(names) - {""}
    named = sum(any(field.likeness(name) >= _NAMES_A_FIELD for field in fields) for name in own)
    return len(own) > 1 and named * 2 >= max(min(len(own), len(fields)), 1)


def _is_odd(text: str, row: _Row, below: list[_Row]) -> bool:
    """Whether each of its words is new, over columns that all repeat a few words of their own."""
    columns = zip(texts_of(text, row), *(texts_of(text, each) for each in below), strict=True)
    return len(below) >= _FEWEST_ROWS_THAT_REPEAT and all(
        name not in others and len(set(others)) * 2 <= len(others) for name, *others in columns
    )
