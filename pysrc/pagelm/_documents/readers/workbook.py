"""A workbook's sheets as typed cells, and as text."""

import datetime
import io
import re
import warnings
from collections.abc import Generator
from typing import Any

import openpyxl
from openpyxl.styles.numbers import is_datetime
from openpyxl.utils.escape import unescape

from pagelm._documents.document import Cell, Document, Sheet, cell_text

from .limits import MAX_CELLS, check_length, open_archive, too_large
from .tables import row_text

_ROWS_PER_STEP = 200
_PADDED = re.compile(r"0[0 -]*0")
_PERCENT = re.compile(r"[#0.,]+ ?%")
_NEVER_CALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>')

# They are about styles and extensions that it would drop if it saved the workbook.
warnings.filterwarnings("ignore", category=UserWarning, module=r"openpyxl\.")


def read_workbook(name: str, content: bytes) -> Generator[float, None, Document]:
    book = openpyxl.load_workbook(
        io.BytesIO(content), read_only=True, data_only=True, keep_links=False
    )
    sheets, texts, cells, length = [], [], 0, 0
    for done, sheet in enumerate(book.worksheets):
        # What a sheet says of its size is often wrong, and would cut it short.
        stated_rows = sheet.max_row or MAX_CELLS
        sheet.reset_dimensions()
        rows: dict[int, list[Cell]] = {}
        lines, width, height = [], 0, 0
        for number, row in enumerate(sheet.rows, 1):
            values = [_value(cell) for cell in row]
            while values and values[-1] is None:
                values.pop()
            if values:
                lines += [""] * (0 < height < number - 1) + [row_text(map(_shown, row, values))]
                rows[number], width, height = values, max(width, len(values)), number
                check_length(name, length := length + len(lines[-1]))
            if cells + max(width * height, number) > MAX_CELLS:
                raise too_large(name, f"it is over the limit of {MAX_CELLS:,} cells")
            if number % _ROWS_PER_STEP == 0:
                yield (done + min(number / stated_rows, 1)) / len(book.worksheets)
        cells += width * height
        grid = (rows.get(number, []) for number in range(1, height + 1))
        sheets.append(Sheet(sheet.title, tuple((*r, *[None] * (width - len(r))) for r in grid)))
        if lines:
            texts.append("\n".join([f"# {sheet.title}"] * (len(book.worksheets) > 1) + lines))
    return Document("\n\n".join(texts), name, sheets=tuple(sheets), notes=_notes(name, content))


def _value(cell: Any) -> Cell:
    value: Cell = cell.value
    if isinstance(value, str):
        return str(unescape(value)) or None
    if isinstance(value, datetime.datetime):
        is_day = value.time() == datetime.time() and is_datetime(cell.number_format) == "date"
        return value.date() if is_day else value
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)  # Some programs write 7 as 7.0.
    if type(value) is int and value >= 0 and _PADDED.fullmatch(form := _format(cell)):
        digits = list(f"{value:0{form.count('0')}}")
        shown = [digits.pop() if mark == "0" else mark for mark in reversed(form)]
        return "".join([*digits, *reversed(shown)])
    return value


def _shown(cell: Any, value: Cell) -> str:
    if isinstance(value, int | float) and _PERCENT.match(_format(cell)):
        return f"{cell_text(value * 100.0)}%"
    return cell_text(value)


def _format(cell: Any) -> str:
    return str(cell.number_format).replace("\\", "")


def _notes(name: str, content: bytes) -> tuple[str, ...]:
    archive = open_archive(name, content)
    sheets = (member for member in archive.namelist() if member.startswith("xl/worksheets/"))
    if any(_NEVER_CALCULATED.search(archive.read(member)) for member in sheets):
        return ("Some formulas have no saved result, and are empty. Open it and save it again.",)
    return ()
