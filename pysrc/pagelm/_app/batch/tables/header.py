"""Which of a table's first rows name its columns.

What is plain is applied, and the preview shows it. What is doubtful is only offered.
"""

import collections
import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .grid import NO_HEADER, Findings, filled
from .table import cell_text

# An amount or a date. A whole number is no sign of data: it may be a year that names a column.
_VALUE = re.compile(r"\W*+[0-9]++(?:[.,/:-][0-9]++)++\W*+")
_NUMBER = re.compile(r"\W*+[0-9]++(?:[.,/:-][0-9]++)*+\W*+")
_YEAR = re.compile(r"(19|20)[0-9][0-9]")

Rows = dict[int, list[str]]


def settle_header(first_rows: Mapping[int, Sequence[object]], findings: Findings) -> None:
    """Settles what `findings.used` leaves open, from the first rows that are not empty."""
    rows = {
        n: [cell_text(c)[:40].strip() for c in row[: filled(row)]] for n, row in first_rows.items()
    }
    header, height = findings.used.header, findings.used.header_rows
    if header is None:
        header = _under_titles(rows)
    table = {line: row for line, row in rows.items() if line >= header}
    if header == NO_HEADER or not table:
        findings.used = replace(findings.used, header=header, header_rows=None)
        return
    first, *others = table.values()
    if height is None:
        height = 2 if others[1:] and _is_second_row(first, others[0], others[1:]) else 1
        second = [cell.strip("-") for cell in others[0]] if others[2:] else []
        if height == 1 and _names_over_numbers(second, others[1:]) > 1:
            findings.warning = f"Line {[*table][1]} may be a second row of the header."
    findings.used = replace(findings.used, header=header, header_rows=height)
    if height == 1:
        is_data = len(table) == len(rows) and _is_data(first)
        findings.likely_header = _fuller_line(table) or (NO_HEADER if is_data else None)


def _under_titles(rows: Rows) -> int:
    """The first line, unless lines of one cell stand above a row of names."""
    lines = [*rows] or [1]
    for line in lines[:-1]:
        if (count := sum(map(bool, rows[line]))) > 1:
            usual = _usual_width(rows)
            is_header = usual > 1 and (count * 2 > usual or len(rows[line]) >= usual)
            is_names = not any(_is_number(cell) for cell in rows[line])
            return line if is_header and is_names else lines[0]
    return lines[0]


def _is_second_row(upper: list[str], lower: list[str], body: list[list[str]]) -> bool:
    """Merged cells leave gaps in one row where the other has a name."""
    if any(map(_is_number, [*upper, *lower])) or sum(map(bool, upper)) < 2:
        return False
    pairs = [*itertools.zip_longest(upper, lower, fillvalue="")]
    has_group = any(low and not high for high, low in pairs[1:])
    is_merged_down = lower[0] in ("", upper[0]) and bool(upper[0]) and all(row[0] for row in body)
    is_over_numbers = _names_over_numbers(lower, body) > 0
    return has_group + is_merged_down + is_over_numbers > 1


def _names_over_numbers(row: list[str], body: list[list[str]]) -> int:
    """In how many columns of numbers the row has a name. 0 if it has a number itself."""
    if any(map(_is_number, row)):
        return 0
    columns = ([*filter(None, each)] for each in itertools.zip_longest(*body, fillvalue=""))
    return sum(
        bool(name and cells) and all(map(_is_number, cells))
        for name, cells in zip(row, columns, strict=False)
    )


def _fuller_line(rows: Rows) -> int | None:
    """The first row as wide as the table, if it could name the columns that the header does not."""
    usual, first = _usual_width(rows), next(iter(rows.values()))
    line = next(line for line, row in rows.items() if len(row) >= usual)
    is_narrow = len(first) * 2 <= usual or (len(rows) > 2 and not _is_data(rows[line]))
    return line if len(first) < usual and is_narrow else None


def _usual_width(rows: Rows) -> int:
    later = [*map(len, rows.values())][len(rows) // 2 :]
    return collections.Counter(later).most_common(1)[0][0]


def _is_data(row: list[str]) -> bool:
    return any(map(_VALUE.fullmatch, row))


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and not _YEAR.fullmatch(cell)
