"""CSV and TSV: a first reading by `csv.Sniffer`, which the preview lets the user overrule."""

import collections
import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TextIO

from .grid import FIRST_LINES, NO_HEADER, Findings, Grid, ParsedRow, filled, rows_of
from .header import settle_header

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
    separator = chosen.separator
    if separator is None:
        table = "\n".join(lines[max((chosen.header or 1) - 1, skipped) :])
        sniffed = table.replace('"', "") if chosen.quotes is False else table
        separator = hint[1] if hint else _sniff(sniffed, may_have_title=chosen.header is None)
    findings.used = replace(chosen, separator=separator)
    settle_header(_first_rows(lines, findings), findings)
    header = findings.used.header or NO_HEADER
    start = max(header - 1, skipped)
    table = "\n".join(lines[start:])

    quotes = _has_quoted_cells(table, separator, start) if chosen.quotes is None else chosen.quotes
    if not quotes and chosen.quotes is None:
        findings.notes.append("Its quotes do not enclose cells, and are read as ordinary text.")
    findings.used = replace(findings.used, quotes=quotes)

    # The lines above the header are not parsed: a title's stray quote must not swallow the table.
    above = [(n, [file.readline().strip(' \n",;\t|')]) for n in range(1, start + 1)][skipped:]
    first = _QUOTED_CELL.sub("x", table).partition("\n")[0]
    spaced = bool(separator) and 0 < first.count(separator) == first.count(f"{separator} ")
    grid = _grid(file, start + 1, separator, quotes=quotes, spaced=spaced and header > 0)
    is_tsv = separator == "\t" or (named_tsv and not separator)
    grid = _noting_long_rows(grid, findings, warn=is_tsv and chosen.quotes is None)
    yield from rows_of(itertools.chain(above, grid), findings)


def _first_rows(lines: list[str], findings: Findings) -> dict[int, Sequence[object]]:
    """Where a quote is not closed, as in a title, that line is a row by itself."""
    rows: dict[int, Sequence[object]] = {}
    separator, end = findings.used.separator or _NO_SEPARATOR, 0
    first, last = min(findings.first_lines, default=1), max(findings.first_lines, default=0)
    for number in range(first, last + 1):
        if number > end and (number in findings.first_lines or '"' in lines[number - 1]):
            following = (lines[index] for index in range(number - 1, len(lines)))
            reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                rows[number], end = next(reader), number + reader.line_num - 1
            except csv.Error:
                rows[number] = lines[number - 1].split(separator)
    return {number: row for number, row in rows.items() if filled(row)}


def _sniff(table: str, *, may_have_title: bool) -> str:
    """Only what is in its first line, and in another if there is one, can separate cells."""
    # The sniffer misjudges what is inside quotes, in quadratic time, so it is not shown that.
    bare = re.sub("[\"']", "", _QUOTED_CELL.sub("x", table))
    lines = [line for line in bare.split("\n") if line.strip()][:_SAMPLE_LINES] or [""]
    lines = lines[_title_lines(lines) if may_have_title else 0 :]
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


def _title_lines(lines: list[str]) -> int:
    """How many lines stand above the table. A title's comma says nothing of the separator."""
    bare = [_DECIMAL_COMMA.sub("", line) for line in lines]
    for each in SEPARATORS:
        is_in_all = each in lines[0] and len({line.count(each) for line in lines}) == 1
        if is_in_all and (each != "," or "," in bare[0].replace(", ", "")):
            return 0
    for each in SEPARATORS:
        counts = [line.count(each) - line.count(f"{each} ") * (each != "\t") for line in bare]
        start = next((number for number, count in enumerate(counts) if count), len(counts))
        body = [line.count(each) for line in lines[start:]]
        usual, times = collections.Counter(body or [0]).most_common(1)[0]
        if usual and times > 1 and (times * 2 > len(lines) or times == len(body)):
            return start
    return 0


def _has_quoted_cells(table: str, separator: str, above: int) -> bool:
    """Most programs write TSV without quoting: every line is a row, whatever quotes it holds."""
    lines = table.removesuffix("\n").split("\n")
    lines = lines[:-1] if len(table) >= _SAMPLE_CHARACTERS // 2 else lines  # it may be cut short
    if separator != "\t" or not lines:
        return True
    tabs = [line.count("\t") for line in lines]
    reader, first, doubtful = csv.reader(lines, delimiter="\t", strict=True), 0, 0
    try:
        for _ in reader:
            last = reader.line_num - 1
            # A cell of several lines parts its row's tabs between the first line and the last.
            if first < last and tabs[first] == tabs[last] == tabs[0] == max(tabs[first:last]):
                doubtful = doubtful or above + first + 1
            first = last + 1
    except csv.Error:
        is_one_line = reader.line_num == first + 1 < len(lines)
        is_even = len({count for count, line in zip(tabs, lines, strict=True) if line}) == 1
        return not (is_even or is_one_line)
    if doubtful and '""' not in table and not _WHOLLY_QUOTED.match(table):
        raise ValueError(
            f"the quote on line {doubtful:,} may open a cell of several lines, or be ordinary "
            "text, and the rows are whole either way. Say which it is"
        )
    return True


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
