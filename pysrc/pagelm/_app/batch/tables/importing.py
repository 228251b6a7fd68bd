"""Reading files into a table, a little at a time."""

import csv
import io
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import TextIO

import jiter

from pagelm import InputError
from pagelm.ui._base.dom import decoded

from .delimited import MAX_COLUMNS, ParsedRow, delimited_rows
from .table import Table

MAX_BYTES = 50 * 1024 * 1024
MAX_ROWS = 100_000
_STEP_ROWS = 500
_STEP_BYTES = 128 * 1024
_DELIMITERS = {".csv": ",;\t|", ".tsv": "\t,;", ".tab": "\t"}
_JSON_LINES = (".jsonl", ".ndjson")
_ONE_A_LINE = "JSON Lines has one whole object on each line"
_DOCUMENTS = (".xlsx", ".xls", ".ods", ".numbers", ".docx", ".doc", ".pdf", ".zip")


def check_size(size: int) -> None:
    """Refuse files of `size` bytes in all, before they are loaded."""
    if size > MAX_BYTES:
        raise InputError(
            f"The input is {math.ceil(size / 2**20):,} MB and the limit is 50 MB.",
            advice="Split it up.",
        )


def read_files(files: Sequence[tuple[str, bytes]], table: Table) -> Iterator[float]:
    """Add the rows of each `(name, content)` to `table`; a text file is one row.

    Every few milliseconds it yields the share that is done, so that a page can draw in between.
    """
    total = sum(len(content) for _, content in files)
    check_size(total)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    done = reported = rows = 0
    for name, content in files:
        buffer = io.BytesIO(content)
        for row in _rows(name, buffer, table):
            if row is not None:
                table.add(*row)
            if len(table) > MAX_ROWS:
                raise InputError(
                    f"{name} goes past the limit of {MAX_ROWS:,} rows.", advice="Split it up."
                )
            if table.width > MAX_COLUMNS:
                raise InputError(f"{name} goes past the limit of {MAX_COLUMNS:,} columns.")
            rows += 1
            if rows >= _STEP_ROWS or done + buffer.tell() - reported >= _STEP_BYTES:
                reported, rows = done + buffer.tell(), 0
                yield reported / max(total, 1)
        done += len(content)
    if not table:
        names = files[0][0] if len(files) == 1 else "these files"
        raise InputError(
            f"There are no rows in {names}.", advice="A table needs a header and a row under it."
        )
    yield 1.0


def _rows(name: str, buffer: io.BytesIO, table: Table) -> Iterator[ParsedRow]:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix in _DOCUMENTS:
        raise InputError(
            f"{name} cannot be read: only CSV, TSV, JSON Lines and text are read.",
            advice="Save it as one of these.",
        )
    encoding = decoded(name, buffer.getvalue())[1]
    file = io.TextIOWrapper(buffer, "utf_8_sig" if encoding == "utf_8" else encoding)
    notes = [] if encoding == "utf_8" else [f"It is not UTF-8, and was read as {encoding}."]
    try:
        if suffix in _DELIMITERS:
            yield from delimited_rows(file, _DELIMITERS[suffix], notes)
        elif suffix in _JSON_LINES:
            yield from _json_rows(file)
        elif (text := file.read()).strip():
            yield ("file", "text"), (name, text)
        else:
            notes.append("It is empty, and was left out.")
    except ValueError as error:
        raise InputError(f"{name} cannot be read: {error}.") from None
    table.notes += (f"{name}: {note}" for note in notes)


def _json_rows(file: TextIO) -> Iterator[ParsedRow]:
    for number, line in enumerate(file, 1):
        if not line.strip():
            yield None
            continue
        try:
            value = jiter.from_json(line.encode(), allow_inf_nan=False, catch_duplicate_keys=True)
            json.dumps(value, allow_nan=False)  # 1e999 could not be exported
        except ValueError as error:
            cause = str(error).partition(" at line ")[0]
            raise ValueError(f"line {number} is not JSON ({cause}). {_ONE_A_LINE}") from None
        if not isinstance(value, dict | str):
            raise ValueError(f"line {number} is not a JSON object. {_ONE_A_LINE}")
        record = value if isinstance(value, dict) else {"text": value}
        yield (tuple(record), tuple(record.values())) if record else None
