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

Remarks = Mapping[str, Any]


class Results:
    """A table's rows, each with its output's fields and its error. No column replaces an input's.

    `outputs` are JSON values. They, the `errors` and any further `remarks` go by row.
    `fields` have their columns, in that order, even if no output has them.

    An output that is a list of records gives a row for each, beside the same input, and its
    remarks may be a list with those of each record. A list of none still gives a row.
    """

    def __init__(
        self,
        table: Table,
        outputs: Mapping[int, Any],
        errors: Mapping[int, str],
        remarks: Mapping[int, Remarks | list[Remarks]] | None = None,
        fields: Iterable[str] = (),
    ) -> None:
        self._table, self._errors, fields = table, errors, list(fields)
        self._records = {index: _records(each, fields) for index, each in outputs.items()}
        self._remarks = remarks or {}
        self.columns = table.columns
        records = [record for some in self._records.values() for record in some]
        self.field_columns = {
            field: self._add_column(f"output.{field}" if field in self.columns else field)
            for field in dict.fromkeys([*fields, *(name for each in records for name in each)])
        }
        self._error = self._add_column("error")
        listed = (each if isinstance(each, list) else [each] for each in self._remarks.values())
        topics = dict.fromkeys(name for some in listed for remark in some for name in remark)
        self._remark_columns = {topic: self._add_column(topic) for topic in topics}
        # By each field that holds lists of records, the names in those records.
        self.lists: dict[str, list[str]] = {}
        for field in self.field_columns:
            if all(each.get(field) is None or _is_records(each[field]) for each in records):
                items = (item for each in records for item in each.get(field) or ())
                if names := list(dict.fromkeys(name for item in items for name in item)):
                    self.lists[field] = names

    def rows(self) -> Iterator[dict[str, Any]]:
        for index in range(len(self._table)):
            cells, all_remarks = self._table.row(index), self._remarks.get(index, {})
            for number, record in enumerate(self._records.get(index) or [{}]):
                remarks = all_remarks[number] if isinstance(all_remarks, list) else all_remarks
                yield {
                    **cells,
                    **{self.field_columns[field]: value for field, value in record.items()},
                    self._error: self._errors.get(index),
                    **{self._remark_columns[topic]: value for topic, value in remarks.items()},
                }

    def _add_column(self, name: str) -> str:
        self.columns.append(unused_name(name, self.columns))
        return self.columns[-1]


def export_csv(results: Results) -> Iterator[str]:
    """The file in chunks. It is one table, so a row is repeated for each item of its lists."""
    lists = {results.field_columns[field]: names for field, names in results.lists.items()}
    headings: dict[tuple[str, str | None], str] = {}
    for column in results.columns:
        if column not in lists:
            headings[column, None] = column
        for name in lists.get(column, ()):
            taken = [*results.columns, *headings.values()]
            headings[column, name] = unused_name(f"{column}.{name}", taken)

    def lines(row: Mapping[str, Any]) -> Iterator[str]:
        items = [{column: item} for column in lists for item in row.get(column) or ()]
        for item in items or [{}]:
            yield _csv_line(
                row.get(column) if name is None else item.get(column, {}).get(name)
                for column, name in headings
            )

    yield "\ufeff" + _csv_line(headings.values())  # without the mark, Excel does not read UTF-8
    yield from _chunks(line for row in results.rows() for line in lines(row))


def export_json_lines(results: Results) -> Iterator[str]:
    """Values keep their JSON types, so a list stays in its row."""
    yield from _chunks(json.dumps(row, ensure_ascii=False) + "\n" for row in results.rows())


def _records(output: Any, fields: list[str]) -> list[dict[str, Any]]:
    if _is_records(output) and (output or fields):
        return list(output)
    return [output if isinstance(output, dict) else {"output": output}]


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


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
