"""Reading a file of rows into a table, a little at a time."""

import csv
import io
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Self

from pagelm import Document, InputError
from pagelm.ui._base.documents import find_encoding, guess_note

from .delimited import delimited_rows
from .grid import Findings, ParsedRow, Reading
from .json_rows import json_lines_rows, json_rows
from .table import Table
from .workbook_rows import workbook_rows

MAX_BYTES = 50 * 1024 * 1024
_STEP_ROWS = 500
_STEP_BYTES = 128 * 1024
_DELIMITED = (".csv", ".tsv", ".tab")
_JSON_LINES = (".jsonl", ".ndjson")
_WORKBOOKS = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (*_DELIMITED, *_JSON_LINES, ".json", *_WORKBOOKS)


def is_table(name: str) -> bool:
    return _suffix(name) in TABLE_SUFFIXES


def is_workbook(name: str) -> bool:
    return _suffix(name) in _WORKBOOKS


def check_size(size: int) -> None:
    """Refuse `size` bytes of tables and texts, before more is loaded."""
    if size > MAX_BYTES:
        raise InputError(
            f"The input is {math.ceil(size / 2**20):,} MB and the limit is 50 MB.",
            advice="Split it up.",
        )


class TableFile:
    """A file, what the user has `chosen` about it, and the `findings` of its last reading."""

    def __init__(self, name: str, content: bytes | Document) -> None:
        self.name = name
        self.chosen = Reading()
        self.findings = Findings()
        self._content = content
        self._encoding: str | InputError = "utf-8"

    @classmethod
    async def of_text(cls, name: str, content: bytes) -> Self:
        """If no encoding fits, reading says so, and the user can still choose one."""
        file = cls(name, content)
        try:
            file._encoding = await find_encoding(name, content)
        except InputError as error:
            file._encoding = error
        return file

    def read_into(self, table: Table) -> Iterator[float]:
        """Every few milliseconds it yields the share that is done, so that a page can draw."""
        self.findings = Findings(self.chosen)
        content, reported, rows, earlier = self._content, 0, 0, len(table)
        buffer = io.BytesIO(content if isinstance(content, bytes) else b"")
        try:
            for row in self._rows(buffer):
                if row is not None:
                    table.add(*row)
                    table.check_limits(self.name)
                rows += 1
                if rows >= _STEP_ROWS or buffer.tell() - reported >= _STEP_BYTES:
                    reported, rows = buffer.tell(), 0
                    yield reported / len(content)
        except InputError:
            raise
        except UnicodeError:
            raise InputError(
                f"{self.name} is not text in that encoding.", advice="Choose another."
            ) from None
        except ValueError as error:
            raise InputError(f"{self.name} cannot be read: {error}.") from None
        if len(table) == earlier:
            raise InputError(f"{self.name} has no rows.")
        table.notes += (f"{self.name}: {note}" for note in self.findings.notes)

    def _rows(self, buffer: io.BytesIO) -> Iterator[ParsedRow]:
        findings, suffix = self.findings, _suffix(self.name)
        if isinstance(self._content, Document):
            yield from workbook_rows(self._content, findings)
            return
        if not self._content:
            raise InputError(f"{self.name} is empty.")
        encoding = self.chosen.encoding or self._encoding
        if isinstance(encoding, InputError):
            findings.used = replace(findings.used, encoding="utf-8")  # for the preview's control
            raise encoding
        findings.used = replace(findings.used, encoding=encoding.removesuffix("-sig"))
        if not self.chosen.encoding and not encoding.startswith("utf"):
            findings.notes.append(guess_note(encoding))
        file = io.TextIOWrapper(buffer, "utf-8-sig" if encoding == "utf-8" else encoding)
        csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
        if suffix == ".json":
            yield from json_rows(file, findings)
        elif suffix in _JSON_LINES:
            yield from json_lines_rows(file)
        else:
            yield from delimited_rows(file, findings, named_tsv=suffix != ".csv")


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()
