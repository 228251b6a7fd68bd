"""Writing results as an Excel workbook, in which no text turns into a number or a formula."""

import datetime
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from .export import Results
from .table import cell_text, unused_name

# Excel's limit is 32,767 UTF-16 units, and a character can take two.
_CELL_CHARACTERS = 16_000
_STEP_CELLS = 500
_EXACT_BELOW = 10**15  # Excel keeps 15 digits
# What XML cannot hold, and what would be mistaken for the format's own escape of it.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def export_workbook(results: Results, date_fields: Iterable[str]) -> Iterator[bytes]:
    """Nothing at each step of the work, so that a page can draw, and the file at the end."""
    from openpyxl import Workbook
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

    longest = {name: len(name) for name in results.columns}
    for number, row in enumerate(results.rows()):
        for name, value in row.items():
            longest[name] = max(longest[name], len(cell_text(value)))
        if number % _STEP_CELLS == 0:
            yield b""
    # A text too long for one cell goes on in the next.
    parts = [(name, at) for name, n in longest.items() for at in range(0, n or 1, _CELL_CHARACTERS)]
    dates = {results.field_columns.get(field) for field in date_fields}

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Results")
    sheet.freeze_panes = "A2"
    headings, taken = [], set(longest)
    for number, (name, start) in enumerate(parts, 1):
        sheet.column_dimensions[get_column_letter(number)].width = min(longest[name] + 3, 40)
        taken.add(heading := unused_name(f"{name} (continued)", taken) if start else name)
        headings.append(cell(heading))
        headings[-1].font = Font(bold=True)
    sheet.append(headings)
    for number, row in enumerate(results.rows()):
        sheet.append([cell(_part(row.get(name), start, name in dates)) for name, start in parts])
        if number % max(1, _STEP_CELLS // len(parts)) == 0:
            yield b""
    book.save(file := io.BytesIO())
    yield file.getvalue()


def _part(value: Any, start: int, is_date: bool) -> Any:
    if isinstance(value, int | float) and abs(value) < _EXACT_BELOW:
        return None if start else value
    if is_date and isinstance(value, str) and value >= "1900-03":  # Excel's calendar begins there
        with suppress(ValueError):
            return datetime.date.fromisoformat(value)
    return cell_text(value)[start : start + _CELL_CHARACTERS] or None
