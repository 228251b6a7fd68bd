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


class Results:
    """A table's rows, each with its output's fields and its error. No column replaces an input's.

    `outputs` are JSON values. They, the `errors` and any further `remarks` go by row.
    `fields` have their columns, in that order, even if no output has them.
    """

    def __init__(
        self,
        table: Table,
        outputs: Mapping[int, Any],
        errors: Mapping[int, str],
        remarks: Mapping[int, Mapping[str, Any]] | None = None,
        fields: Iterable[str] = (),
    ) -> None:
        self._table, self._outputs, self._errors = table, outputs, errors
        self._remarks = remarks or {}
        self.columns = table.columns
        found = (name for output in outputs.values() for name in _fields(output))
        self.field_columns = {
            field: self._add_column(f"output.{field}" if field in self.columns else field)
            for field in dict.fromkeys([*fields, *found])
        }
        self._error = self._add_column("error")
        topics = dict.fromkeys(name for remark in self._remarks.values() for name in remark)
        self._remark_columns = {topic: self._add_column(topic) for topic in topics}

    def rows(self) -> Iterator[dict[str, Any]]:
        for index in range(len(self._table)):
            fields = _fields(self._outputs[index]) if index in self._outputs else {}
            remarks = self._remarks.get(index, {})
            yield {
                **self._table.row(index),
                **{self.field_columns[field]: value for field, value in fields.items()},
                self._error: self._errors.get(index),
                **{self._remark_columns[topic]: value for topic, value in remarks.items()},
            }

    def _add_column(self, name: str) -> str:
        self.columns.append(unused_name(name, self.columns))
        return self.columns[-1]


def export_csv(results: Results) -> Iterator[str]:
    """The file in chunks."""
    yield "\ufeff" + _csv_line(results.columns)  # without the mark, Excel does not read UTF-8
    yield from _chunks(_csv_line(map(row.get, results.columns)) for row in results.rows())


def export_json_lines(results: Results) -> Iterator[str]:
    """The same rows as `export_csv`, in which values keep their JSON types."""
    yield from _chunks(json.dumps(row, ensure_ascii=False) + "\n" for row in results.rows())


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
