"""The files that `pagelm extract` is given, and the rows of those that are tables."""

import argparse
import asyncio
import glob
from collections.abc import Iterable, Iterator
from pathlib import Path

from pagelm import InputError, read_document
from pagelm._app.batch.tables import Reading, Table, TableFile, check_size, is_workbook

from .worker import report


def files_named(names: Iterable[str]) -> dict[Path, bool]:
    """Each file once, and whether it was only found in a folder."""
    files: dict[Path, bool] = {}
    for name in names:
        # Windows' shells leave patterns to the program.
        matches = [] if Path(name).exists() else sorted(glob.glob(name, recursive=True))
        for path in map(Path, matches or [name]):
            if path.is_dir():
                files |= {file: files.get(file, True) for file in _files_in(path)}
            else:
                files[path] = False
    return files


def read_table(path: Path, options: argparse.Namespace) -> tuple[Table, str]:
    """The rows, and the column to read. With no preview to look at, a doubt is an error."""
    try:
        check_size(path.stat().st_size)
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror}.") from None
    if is_workbook(path.name):
        workbook = asyncio.run(read_document(content, name=path.name))
        sheets = [sheet.name for sheet in workbook.sheets if sheet.rows]
        if not sheets or options.sheet not in (None, *sheets):
            raise InputError(f"{path.name} has no sheet {options.sheet or 'with rows'}.")
        file = TableFile(path.name, workbook)
    else:
        file = asyncio.run(TableFile.of_text(path.name, content))
    table = Table()
    quotes = None if options.quotes is None else options.quotes == "enclose"
    file.chosen = Reading(
        options.encoding, options.separator, quotes, options.header, sheet=options.sheet
    )
    try:
        list(file.read_into(table))
    except InputError as error:
        advice = "See --header, --separator, --quotes and --encoding."
        raise InputError(error.cause, advice=advice if content else "") from None
    findings = file.findings
    if findings.likely_header is not None and options.header is None:
        raise InputError(
            f"It is not clear that line {findings.used.header} is the header of {path.name}.",
            advice=f"Give --header {findings.likely_header} or --header {findings.used.header}.",
        )
    column = options.column or table.wordiest_column(range(len(table)))
    if column not in table.columns:
        raise InputError(f"{path.name} has no column {column}, but {', '.join(table.columns)}.")
    remarks = (f"The column {column} is read.", findings.warning, findings.quote_warning)
    for note in (*table.notes, *(f"{path.name}: {each}" for each in remarks if each)):
        report(note)
    return table, column


def _files_in(folder: Path) -> Iterator[Path]:
    """Without hidden files and Office's locks. What cannot be read is given too, to fail."""
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        yield folder
        return
    for entry in entries:
        if entry.name.startswith((".", "~$")):
            continue
        if entry.is_symlink() or entry.is_file():
            yield entry
        elif entry.is_dir():
            yield from _files_in(entry)
