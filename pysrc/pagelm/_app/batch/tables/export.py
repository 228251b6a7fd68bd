"""Writing a table out again, with each row's result beside it."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .table import Table, cell_text, unused_name

_STEP_CHARACTERS = 128 * 1024
_FORMULA = re.compile(r"[\t\r\n]|[\s\ufeff]*+[=+@＝＋－＠-]")
_NUMBER = re.compile(r"-[0-9]++(?:[.,][0-9]++)*+(?:[eE][+-]?[0-9]++)?")


def export_csv(
    table: Table, outputs: Mapping[int, Any], errors: Mapping[int, str]
) -> Iterator[str]:
    """The file in chunks. `outputs` are JSON values, and both they and `errors` go by row."""
    results = _Results(table, outputs, errors)
    columns = [*table.columns, *results.columns]
    yield "\ufeff" + _csv_line(columns)  # without the mark, Excel does not read UTF-8
    yield from _chunks(_csv_line(map(row.get, columns)) for row in results.rows())


def export_json_lines(
    table: Table, outputs: Mapping[int, Any], errors: Mapping[int, str]
) -> Iterator[str]:
    """The same rows as `export_csv`, in which values keep their JSON types."""
    rows = _Results(table, outputs, errors).rows()
    yield from _chunks(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


class _Results:
    """A column for each field of the outputs and one for the error; none replaces an input's."""

    def __init__(self, table: Table, outputs: Mapping[int, Any], errors: Mapping[int, str]) -> None:
        self._table, self._outputs, self._errors = table, outputs, errors
        taken = set(table.columns)
        self._names: dict[str, str] = {}
        for field in dict.fromkeys(name for output in outputs.values() for name in _fields(output)):
            self._names[field] = unused_name(f"output.{field}" if field in taken else field, taken)
            taken.add(self._names[field])
        self._error = unused_name("error", taken)
        self.columns = [*self._names.values(), self._error]

    def rows(self) -> Iterator[dict[str, Any]]:
        for index in range(len(self._table)):
            fields = _fields(self._outputs[index]) if index in self._outputs else {}
            named = {self._names[field]: value for field, value in fields.items()}
            yield self._table.row(index) | named | {self._error: self._errors.get(index)}


def _fields(output: Any) -> Mapping[str, Any]:
    return output if isinstance(output, dict) else {"output": output}


def _csv_line(values: Iterable[Any]) -> str:
    line = io.StringIO()
    # All in quotes, or a spreadsheet that also splits at semicolons finds a formula after one.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(_inert(cell_text(value)) for value in values)
    return line.getvalue()


def _inert(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _chunks(lines: Iterable[str]) -> Iterator[str]:
    chunk, size = [], 0
    for line in lines:
        chunk.append(line)
        size += len(line) + 200  # a row costs time even when it is short
        if size >= _STEP_CHARACTERS:
            yield "".join(chunk)
            chunk, size = [], 0
    yield "".join(chunk)
