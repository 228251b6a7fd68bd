"""Writing results as an Excel workbook, in which no text turns into a number or a formula."""

import datetime
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from .export import Results
from .table import cell_text, unused_name

# Excel's limit is 32,767 UTF-16 units, and a character can take two.
_CELL_CHARACTERS = 16_000
_STEP_CELLS = 500
_TITLE_CHARACTERS = 28  # of Excel's 31: openpyxl numbers a title that is taken
_NOT_IN_A_TITLE = re.compile(r"[^\w -]")
_EXACT_BELOW = 10**15  # Excel keeps 15 digits
# What XML cannot hold, and what would be mistaken for the format's own escape of it.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def export_workbook(results: Results, date_fields: Iterable[str]) -> Iterator[bytes]:
    """Nothing at each step of the work, so that a page can draw, and the file at the end.

    A field with lists of records also gets a sheet, which has a row for each item. Among the
    `date_fields`, "items.day" is the field `day` of the records in `items`.
    """
    from openpyxl import Workbook

    book, date_fields = Workbook(write_only=True), set(date_fields)
    dates = {column for field, column in results.field_columns.items() if field in date_fields}
    yield from _fill(book.create_sheet("Results"), results.columns, results.rows, dates)
    for field, names in results.lists.items():
        title = _NOT_IN_A_TITLE.sub("_", field)[:_TITLE_CHARACTERS] or None
        items = list(_item_rows(results, field))
        dates = {name for name in names if f"{field}.{name}" in date_fields}
        columns = list(dict.fromkeys(name for item in items for name in item))
        yield from _fill(book.create_sheet(title), columns, items.__iter__, dates)
    book.save(file := io.BytesIO())
    yield file.getvalue()


def _item_rows(results: Results, field: str) -> Iterator[dict[str, Any]]:
    """Each item says which row of the first sheet it belongs to, and which file."""
    for number, row in enumerate(results.rows(), 2):
        source = {"Results row": number, **{name: row[name] for name in {"file"} & row.keys()}}
        source = {unused_name(name, results.lists[field]): each for name, each in source.items()}
        yield from (source | item for item in row.get(results.field_columns[field]) or ())


def _fill(
    sheet: Any, columns: list[str], rows: Callable[[], Iterator[dict[str, Any]]], dates: set[str]
) -> Iterator[bytes]:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        made = WriteOnlyCell(sheet, "")
        made._value = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        made.data_type = "s"  # `value` would take "=1+1" for a formula, and cut long texts
        return made

    longest = {name: len(name) for name in columns}
    for number, row in enumerate(rows()):
        for name, value in row.items():
            longest[name] = max(longest[name], len(cell_text(value)))
        if number % _STEP_CELLS == 0:
            yield b""
    # A text too long for one cell goes on in the next.
    parts = [(name, at) for name, n in longest.items() for at in range(0, n or 1, _CELL_CHARACTERS)]

    sheet.freeze_panes = "A2"
    headings, taken = [], set(longest)
    for number, (name, start) in enumerate(parts, 1):
        sheet.column_dimensions[get_column_letter(number)].width = min(longest[name] + 3, 40)
        taken.add(heading := unused_name(f"{name} (continued)", taken) if start else name)
        headings.append(cell(heading))
        headings[-1].font = Font(bold=True)
    sheet.append(headings)
    for number, row in enumerate(rows()):
        sheet.append([cell(_part(row.get(name), start, name in dates)) for name, start in parts])
        if number % max(1, _STEP_CELLS // len(parts)) == 0:
            yield b""


def _part(value: Any, start: int, is_date: bool) -> Any:
    if isinstance(value, int | float) and abs(value) < _EXACT_BELOW:
        return None if start else value
    if is_date and isinstance(value, str) and value >= "1900-03":  # Excel's calendar begins there
        with suppress(ValueError):
            return datetime.date.fromisoformat(value)
    return cell_text(value)[start : start + _CELL_CHARACTERS] or None
