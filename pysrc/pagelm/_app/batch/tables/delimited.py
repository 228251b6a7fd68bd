"""CSV and TSV: a first reading by `csv.Sniffer`, which the preview lets the user overrule."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TextIO

from .grid import FIRST_LINES, Findings, Grid, ParsedRow, filled, likely_header, rows_of

# Where several fit equally well, the one that is rarest in ordinary text wins.
SEPARATORS = ("\t", ";", "|", ",")
_NO_SEPARATOR = "\x1f"
_SAMPLE_CHARACTERS = 256 * 1024
_SAMPLE_LINES = 100
_QUOTED_CELL = re.compile(r'(?:(?<![^\n\t;|,])|(?<=[\t;|,] ))"(?:[^"]++|"")*+"')
_WHOLLY_QUOTED = re.compile(r'(?<![^\n\t])"[^"\n]*+"(?![^\n\t])')
_DECIMAL_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9])")
_EXCELS_HINT = re.compile(r'"?sep=([^"\n])"?[,;\t]*\n', re.IGNORECASE)


def delimited_rows(file: TextIO, findings: Findings, *, named_tsv: bool) -> Iterator[ParsedRow]:
    """Settles what `findings.used` leaves open. Raises ValueError with the line and the cause."""
    chosen, sample = findings.used, file.read(_SAMPLE_CHARACTERS)
    file.seek(0)
    lines = sample.split("\n")
    hint = _EXCELS_HINT.match(sample)
    skipped = int(bool(hint))
    numbered = ((n, line) for n, line in enumerate(lines, 1) if line.strip(' ",;\t|'))
    findings.first_lines = dict(itertools.islice(numbered, skipped, skipped + FIRST_LINES))
    header = next(iter(findings.first_lines), 1) if chosen.header is None else chosen.header
    start = max(header - 1, skipped)
    table = "\n".join(lines[start:])

    separator = chosen.separator
    if separator is None:
        sniffed = table.replace('"', "") if chosen.quotes is False else table
        separator = hint[1] if hint else _sniff(sniffed)
    quotes = not _has_stray_quotes(table, separator) if chosen.quotes is None else chosen.quotes
    if not quotes and chosen.quotes is None:
        findings.notes.append("Its quotes do not enclose cells, and are read as ordinary text.")
    findings.used = replace(chosen, separator=separator, quotes=quotes, header=header)
    widths = {number: _width(line) for number, line in findings.first_lines.items()}
    findings.likely_header = likely_header(widths, header)

    # The lines above the header are not parsed: a title's stray quote must not swallow the table.
    above = [(n, [file.readline().strip(' \n",;\t|')]) for n in range(1, start + 1)][skipped:]
    first = _QUOTED_CELL.sub("x", table).partition("\n")[0]
    spaced = bool(separator) and 0 < first.count(separator) == first.count(f"{separator} ")
    grid = _grid(file, start + 1, separator, quotes=quotes, spaced=spaced and header > 0)
    is_tsv = separator == "\t" or (named_tsv and not separator)
    grid = _noting_long_rows(grid, findings, warn=is_tsv and chosen.quotes is None)
    yield from rows_of(itertools.chain(above, grid), header, findings)


def _sniff(table: str) -> str:
    """Only what is in the first line, and in another if there is one, can separate cells."""
    # The sniffer misjudges what is inside quotes, in quadratic time, so it is not shown that.
    bare = re.sub("[\"']", "", _QUOTED_CELL.sub("x", table))
    lines = [line for line in bare.split("\n") if line.strip()][:_SAMPLE_LINES] or [""]
    first, others = lines[0], "".join(lines[1:] or lines)
    candidates = [each for each in SEPARATORS if each in first and each in others]
    if not candidates:
        return ""
    if candidates[1:] and "," not in _DECIMAL_COMMA.sub("", first):
        candidates = [each for each in candidates if each != ","]
    sniffer = csv.Sniffer()
    # Where several fit, one that a space always follows is more likely punctuation.
    sniffer.preferred = sorted(candidates, key=lambda c: first.count(c) == first.count(f"{c} "))
    try:
        return sniffer.sniff("\n".join(lines), "".join(candidates)).delimiter
    except csv.Error:  # the rows differ in length
        return max(candidates, key=first.count)


def _has_stray_quotes(table: str, separator: str) -> bool:
    """Most programs write TSV without quoting: every line is a row, whatever quotes it holds."""
    lines = [line for line in table.split("\n") if line]
    lines = lines[:-1] if len(table) >= _SAMPLE_CHARACTERS // 2 else lines  # it may be cut short
    if separator != "\t" or not lines:
        return False
    tabs = [line.count("\t") for line in lines]
    reader, first = csv.reader(lines, delimiter="\t", strict=True), 0
    try:
        for _ in reader:
            last = reader.line_num - 1
            # A cell of several lines parts its row's tabs between the first line and the last.
            if first < last and tabs[first] == tabs[last] == tabs[0] == max(tabs[first:last]):
                if '""' in table or _WHOLLY_QUOTED.match(table):  # its writer does quote
                    return False
                return len(set(tabs)) == 1 or not _WHOLLY_QUOTED.search(table)
            first = last + 1
    except csv.Error:
        is_one_line = reader.line_num == first + 1 < len(lines)
        return len(set(tabs)) == 1 or is_one_line
    return False


def _noting_long_rows(grid: Grid, findings: Findings, *, warn: bool) -> Grid:
    """A stray quote looks just like a cell of several lines."""
    count = first = 0
    for line, cells in grid:
        if any("\n" in str(cell) for cell in cells):
            count, first = count + 1, first or line
        yield line, cells
    if count:
        others = f", and so do {count - 1:,} more" if count > 1 else ""
        findings.notes.append(f"The row on line {first:,} has a cell of several lines{others}.")
    if count and warn:
        findings.quote_warning = (
            f"Quotes join line {first:,} and what follows into one row. "
            "If each line is a row, read quotes as ordinary text."
        )


def _width(line: str) -> int:
    return max(filled(next(csv.reader(io.StringIO(line), delimiter=each))) for each in SEPARATORS)


def _grid(file: TextIO, first: int, separator: str, *, quotes: bool, spaced: bool) -> Grid:
    reader = csv.reader(
        file,
        delimiter=separator or _NO_SEPARATOR,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        skipinitialspace=spaced,
        strict=True,
    )
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error:
        raise ValueError(
            f"the row that begins on line {line} has a quote that is not closed where its cell "
            "ends. Check the separator and the header, or read quotes as ordinary text"
        ) from None
