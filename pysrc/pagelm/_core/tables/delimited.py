"""CSV and TSV, as spreadsheets and people save them."""

import collections
import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TextIO

from .table import unused_name

MAX_COLUMNS = 1000
_SAMPLE_CHARACTERS = 256 * 1024
_SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 20

# The names and the cells; or None for a row that is passed over, which takes time all the same.
Row = tuple[Sequence[str], Sequence[object]] | None


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    title_rows: int
    width: int
    # The share of the rows that are as wide as the header.
    regularity: float


def delimited_rows(file: TextIO, delimiters: str, notes: list[str]) -> Iterator[Row]:
    """The rows under the header. Raises ValueError with the line and the cause."""
    sample = file.read(_SAMPLE_CHARACTERS)
    file.seek(0)
    hint = re.match(r'"?sep=(.)"?[,;\t]*\n', sample, re.IGNORECASE)  # Excel's own convention
    if hint:
        sample, delimiters = sample[hint.end() :], hint[1]
        file.readline()
    layout = _layout(sample, delimiters)
    reader = csv.reader(file, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    names: tuple[str, ...] = ()
    titles, line = 0, 1 + bool(hint)
    try:
        for cells in reader:
            if layout.width == 1 and len(cells) > 1 and not _filled(cells[1:]):
                del cells[1:]
            if not _filled(cells):
                yield None
            elif titles < layout.title_rows:
                titles += 1
                notes.append(f"Line {line} is above the header, and was left out.")
            elif not names:
                names = _names(cells, layout.width)
            elif _filled(cells[len(names) :]):
                raise ValueError(
                    f"line {line} has {_filled(cells)} cells and the header has {len(names)}. "
                    f"Quote a cell that holds {layout.delimiter!r}, or name every column"
                )
            else:
                yield names, (*cells[: len(names)], *[""] * (len(names) - len(cells)))
            line = reader.line_num + 1 + bool(hint)
    except csv.Error as error:
        raise ValueError(
            f"the row that begins on line {line} has a quote that is not closed where its cell "
            f'ends ({error}). Write a quote inside a quoted cell as ""'
        ) from None


def _layout(sample: str, delimiters: str) -> _Layout:
    layouts = [layout for delimiter in delimiters if (layout := _fit(sample, delimiter))]
    if layouts:
        return max(
            layouts, key=lambda each: (round(each.regularity, 1), -each.title_rows, each.width)
        )
    # One column. Nothing separates cells, so that commas stay in the text.
    return _Layout("\x1f", 0, 1, 1)


def _fit(sample: str, delimiter: str) -> _Layout | None:
    """Where the header is if cells are separated so, or None if they cannot be."""
    reader = csv.reader(io.StringIO(sample), delimiter=delimiter)
    rows = list(itertools.islice(filter(_filled, reader), _SAMPLE_ROWS))
    trimmed = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
    body = list(itertools.islice(filter(_filled, trimmed), _SAMPLE_ROWS))
    if not rows:
        return None
    usual = collections.Counter(map(_filled, body[1:] or body)).most_common(1)[0][0]
    titles = _title_rows(rows, usual)
    header, body = body[titles], body[titles:]
    if len(header) == 1:
        return None
    regularity = sum(len(row) == len(header) for row in body) / len(body)
    if titles and len(rows[0]) == 1 and regularity < 0.6:
        return None  # one column, in which some texts happen to hold the delimiter
    width = max(_filled(row[: len(header)]) for row in body)
    return _Layout(delimiter, titles, width, regularity)


def _title_rows(rows: list[list[str]], usual: int) -> int:
    """Titles are narrower than the table, and a row that can be its header follows them."""
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        if _filled(row) >= usual and not row[0].rstrip().endswith(":"):
            lone_cells = all(_filled(title) == 1 for title in rows[:index])
            return index if _can_be_header(row, lone_cells) else 0
    return 0


def _can_be_header(row: Iterable[str], after_plain_titles: bool) -> bool:
    cells = [cell for cell in row if cell.strip()]
    if any(cell.startswith(" ") and (len(cell.split()) > 2 or cell[-1] in ".!?") for cell in cells):
        return False  # a sentence, cut at its commas
    return after_plain_titles or all(re.search(r"[^\W\d]", cell) for cell in cells)


def _filled(cells: Sequence[str]) -> int:
    """How many cells there are, up to the last that is not blank."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def _names(header: list[str], width: int) -> tuple[str, ...]:
    if width > MAX_COLUMNS or _filled(header) > MAX_COLUMNS:
        raise ValueError(f"it has more than the limit of {MAX_COLUMNS:,} columns")
    names: dict[str, None] = {}
    for number, cell in enumerate(header[: max(width, _filled(header))], 1):
        names[unused_name(cell.strip() or f"column {number}", names)] = None
    return tuple(names)
