"""A workbook's sheets as typed cells, and as text."""

import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._reader import WorkSheetParser

from pagelm._documents.document import Cell, Document, Sheet

from ..blocks import (
    Block,
    Caption,
    Grid,
    Heading,
    Merged,
    compose,
    filled_cells,
    header_end,
    row_text,
)
from ..inline import HIDDEN_NOTE
from ..limits import MAX_CELLS, check_length, open_archive, too_large
from .cells import read_cell

_ROWS_PER_STEP = 200
# A stray cell in the last column or row must not make a vast grid of a small table.
_MOST_EMPTY = {"columns": 100, "rows": 10_000}
_NEVER_CALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>')
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")

# They are about styles and extensions that it would drop if it saved the workbook.
warnings.filterwarnings("ignore", category=UserWarning, module=r"openpyxl\.")


def read_workbook(name: str, content: bytes) -> Generator[float, None, Document]:
    archive = open_archive(name, content)
    book = openpyxl.load_workbook(_transitional(archive, content), read_only=True, keep_links=False)
    reader = _Reader(name)
    sheets, blocks = [], list[Block]()
    for done, sheet in enumerate(book.worksheets):
        for share in reader.read(sheet):
            yield (done + share) / len(book.worksheets)
        is_hidden = sheet.sheet_state != "visible"
        sheets.append(Sheet(sheet.title, tuple(map(tuple, reader.values)), is_hidden))
        if reader.values:
            blocks += ["", *[Heading(f"# {sheet.title}")] * (len(book.worksheets) > 1)]
            blocks += _tables(reader.texts)
            reader.notes += [f"The sheet {sheet.title} is hidden."] * is_hidden
    members = (each for each in archive.namelist() if each.startswith("xl/worksheets/"))
    if any(_NEVER_CALCULATED.search(archive.read(member)) for member in members):
        reader.notes.append(
            "Some formulas have no saved result, and are empty. Open it and save it again."
        )
    return replace(compose(name, blocks, reader.notes), sheets=tuple(sheets))


class _Reader:
    """`values` and `texts` are the rows of the sheet that was read last."""

    def __init__(self, name: str) -> None:
        self.values: list[list[Cell]] = []
        self.texts: list[list[str | Merged]] = []
        self.notes: list[str] = []
        self._name, self._cells, self._characters = name, 0, 0
        self._formats: dict[int, str] = {}

    def read(self, sheet: Any) -> Iterator[float]:
        """Yields the share that is done."""
        found: dict[int, dict[int, tuple[Cell, str]]] = {}
        count = 0
        # openpyxl's rows hide the merged cells, and are filled up to the last formatted column.
        with sheet._get_source() as source:
            parser = WorkSheetParser(source, sheet._shared_strings, data_only=True)
            for number, cells in parser.parse():
                read = (
                    (c["column"], self._cell(sheet, c)) for c in cells if c["value"] is not None
                )
                if row := {column: cell for column, cell in read if cell[0] is not None}:
                    found[number] = row
                self._check(count := count + len(row))
                if number % _ROWS_PER_STEP == 0:
                    yield min(number / (sheet.max_row or MAX_CELLS), 1)
        rows = self._places(sheet.title, "rows", found)
        columns = self._places(sheet.title, "columns", {c for row in found.values() for c in row})
        width, height = (max(each.values(), default=-1) + 1 for each in (columns, rows))
        self._check(width * height)
        self._cells += width * height
        self.values = [[None] * width for _ in range(height)]
        self.texts = [[""] * width for _ in range(height)]
        for number, row in found.items():
            values, texts = self.values[rows[number]], self.texts[rows[number]]
            for column, cell in row.items():
                values[columns[column]], texts[columns[column]] = cell
        covered = 0
        for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
            if merged.min_col in found.get(merged.min_row, ()):
                top, left = rows[merged.min_row], columns[merged.min_col]
                down = range(top, min(top + merged.size["rows"], height))
                across = range(left, min(left + merged.size["columns"], width))
                self._check((covered := covered + len(down) * len(across)) - width * height)
                self._merge(down, across)
        lines = [*parser.row_dimensions.values(), *parser.column_dimensions.values()]
        if any(line.get("hidden") in ("1", "true") for line in lines) and found:
            self.notes.append(f"The hidden rows and columns of {sheet.title} are read too.")

    def _cell(self, sheet: Any, cell: dict[str, Any]) -> tuple[Cell, str]:
        if (style := cell["style_id"] or 0) not in self._formats:
            self._formats[style] = ReadOnlyCell(sheet, **cell | {"style_id": style}).number_format
        value, text = read_cell(cell["value"], self._formats[style], sheet.parent.epoch)
        self._characters += len(text)
        check_length(self._name, self._characters)
        if value and not text and HIDDEN_NOTE not in self.notes:  # as by the format ;;;
            self.notes.append(HIDDEN_NOTE)
        return value, text

    def _places(self, title: str, kind: str, used: Iterable[int]) -> dict[int, int]:
        """Where each row or column goes, counted from 0."""
        places, last, place = {}, 0, -1
        for number in sorted(used):
            is_far = number - last > _MOST_EMPTY[kind]
            places[number] = place = place + (2 if is_far else number - last)
            last = number
            if is_far:
                label = number if kind == "rows" else get_column_letter(number)
                self.notes.append(f"In {title}, the empty {kind} before {label} are left out.")
        return places

    def _merge(self, down: range, across: range) -> None:
        """The value is in each row that has others too, and in the first column alone."""
        value = self.values[down[0]][across[0]]
        for row in down:
            self.texts[row][across[0] + 1 : across.stop] = [Merged.LEFT] * (len(across) - 1)
            if row > down[0]:
                self.texts[row][across[0]] = Merged.ABOVE
                if filled_cells(self.texts[row]):
                    self.values[row][across[0]] = value

    def _check(self, cells: int) -> None:
        if self._cells + cells > MAX_CELLS:
            raise too_large(self._name, f"it is over the limit of {MAX_CELLS:,} cells")


def _tables(rows: list[list[str | Merged]]) -> list[Block]:
    """After an empty row come titles, a table with a header of its own, or more of the last one."""
    blocks: list[Block] = []
    is_list = all(filled_cells(row) < 2 for row in rows)
    for is_filled, group in itertools.groupby(rows, any):
        run = list(group)
        if not is_filled:
            continue
        for row in run:  # A table may be narrower than its sheet.
            while not row[-1]:
                row.pop()
        if not is_list and all(filled_cells(row) < 2 for row in run):
            title, *others = map(row_text, run)
            blocks += [*[""] * bool(blocks), Caption(title), *others]
        elif blocks and isinstance(blocks[-1], Grid) and not header_end(run):
            blocks[-1].rows += [[], *run]
        else:
            blocks += [*[""] * bool(blocks), Grid(run)]
    return blocks


def _transitional(archive: zipfile.ZipFile, content: bytes) -> io.BytesIO:
    """Strict Open XML is the usual kind under other namespaces, which openpyxl does not know."""
    links = "_rels/.rels"
    if links not in archive.namelist() or not _STRICT.search(archive.read(links)):
        return io.BytesIO(content)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for member in archive.namelist():
            usual = rb"http://schemas.openxmlformats.org/\1/2006/"
            copy.writestr(member, _STRICT.sub(usual, archive.read(member)))
    return file
