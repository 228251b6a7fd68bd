"""CSV and TSV, as spreadsheets and people save them."""

import collections
import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TextIO

from .table import unused_name

MAX_COLUMNS = 1000
_SAMPLE_CHARACTERS = 256 * 1024
_SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 20
# As wide as the table, but written as prose and set apart from a header that is not.
_TITLE_WITH_COMMA = re.compile(r"[^,\n]++, .++\n\n++(?:[^\W\d][\w ]*+[,\n])++(?<=\n)")
# Remarks, or a title of several words that an empty line parts from a name of one word.
_ABOVE_ONE_COLUMN = re.compile(r'(?:"?# .*\n)+|\S++ .+\n(?:.+\n){0,3}(?=(?:(?:"")?\n)++\w+\n)')

# The names and the cells; or None for a row that is passed over, which takes time all the same.
ParsedRow = tuple[Sequence[str], Sequence[object]] | None


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    title_rows: int
    width: int
    # Whether a space follows each delimiter, and so is no part of the cell.
    spaced: bool = False
    # The share of the rows that are as wide as the header.
    regularity: float = 1


def delimited_rows(file: TextIO, delimiters: str, notes: list[str]) -> Iterator[ParsedRow]:
    """The rows under the header. Raises ValueError with the line and the cause."""
    sample = file.read(_SAMPLE_CHARACTERS)
    file.seek(0)
    hint = re.match(r'"?sep=(.)"?[,;\t]*\n', sample, re.IGNORECASE)  # Excel's own convention
    if hint:
        sample, delimiters = sample[hint.end() :], hint[1]
        file.readline()
    layout = _layout(sample, delimiters)
    names: tuple[str, ...] = ()
    titles = 0
    for line, cells in _numbered(file, layout, 1 + bool(hint)):
        if not _has_content(cells):
            yield None
        elif titles < layout.title_rows:
            titles += 1
            notes.append(f"Line {line} is above the header, and was left out.")
        elif not names:
            names = _names(cells, layout.width)
            if len(names) == 1:  # nothing tells its header from a title or a first text
                notes.append(f"It has one column, and line {line} was taken for its name.")
        elif _filled(cells) > len(names):
            raise ValueError(
                f"line {line} has {_filled(cells)} cells and the header has {len(names)}. "
                f"Quote a cell that holds {layout.delimiter!r}, or name every column"
            )
        else:
            yield names, (*cells[: len(names)], *[""] * (len(names) - len(cells)))


def _numbered(file: TextIO, layout: _Layout, first: int) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line on which it begins."""
    reader = csv.reader(
        file, delimiter=layout.delimiter, skipinitialspace=layout.spaced, strict=True
    )
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"the row that begins on line {line} has a quote that is not closed where its cell "
            f'ends ({error}). Write a quote inside a quoted cell as ""'
        ) from None


def _layout(sample: str, delimiters: str) -> _Layout:
    if layouts := [layout for delimiter in delimiters if (layout := _fit(sample, delimiter))]:
        return max(layouts, key=lambda fit: (round(fit.regularity, 1), -fit.title_rows, fit.width))
    titles = _ABOVE_ONE_COLUMN.match(sample)
    # Nothing separates the cells of one column, so its commas stay in the text.
    return _Layout("\x1f", len(re.findall(r'[^\s"].*', titles[0])) if titles else 0, 1)


def _fit(sample: str, delimiter: str) -> _Layout | None:
    """Where the header is if cells are separated so, or None if they cannot be."""

    def read(*, spaced: bool) -> list[list[str]]:
        reader = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=spaced)
        rows = filter(_has_content, itertools.islice(reader, 20 * _SAMPLE_ROWS))
        return list(itertools.islice(rows, _SAMPLE_ROWS))

    typed, rows = read(spaced=False), read(spaced=True)
    if not (typed and rows):
        return None
    usual = collections.Counter(map(_filled, rows[1:] or rows)).most_common(1)[0][0]
    titles = _title_rows(typed, usual) or int(bool(_TITLE_WITH_COMMA.match(sample)))
    titles = min(titles, len(rows) - 1)
    header, body = rows[titles], rows[titles:]
    spaced = typed[titles] != header
    regularity = sum(len(row) == len(header) for row in body) / len(body)
    if len(header) == 1:
        return None
    if titles and len(rows[0]) == 1 and (regularity < 0.6 or (spaced and " " not in rows[0][0])):
        return None  # one column, in which some texts happen to hold the delimiter
    width = max(_filled(row[: len(header)]) for row in body)
    return _Layout(delimiter, titles, width, spaced, regularity)


def _title_rows(rows: list[list[str]], usual: int) -> int:
    """Titles are narrower than the table, and a row that can be its header follows them."""
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        is_remark = row[0].startswith("# ") or row[0].rstrip().endswith(":")
        if _filled(row) >= usual and not (is_remark and not all(map(_is_name, row))):
            lone_cells = all(_filled(title) == 1 for title in rows[:index])
            cells = row[: _filled(row)]
            if any(map(_is_clause, cells)):
                break
            return index if lone_cells or all(map(_is_name, cells)) else 0
    return 0


def _is_name(cell: str) -> bool:
    return re.search(r"[^\W\d]", cell) is not None


def _is_clause(cell: str) -> bool:
    """Whether it reads like what follows a comma in a sentence."""
    return cell.startswith(" ") and (len(cell.split()) > 2 or cell[-1] in ".!?")


def _has_content(cells: list[str]) -> bool:
    is_fence = len(cells) == 1 and cells[0].rstrip() in ("```", "```csv", "```tsv")
    return any(map(str.strip, cells)) and not is_fence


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
