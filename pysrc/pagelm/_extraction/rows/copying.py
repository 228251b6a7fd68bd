"""Makes a record of each row: code copies the cells, and the model gives what no column holds."""

import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from typing import Any

from pagelm._core.errors import ContextOverflowError, OutputError
from pagelm._core.schema.values import pointer, walk
from pagelm._core.spans import Span
from pagelm._documents.table_finder.shapes import kind_of
from pagelm._values import place, quotable

from ..evidence import legibility
from .asking import Asker, RowQuestion, opening
from .choosing import Plan
from .column_map import CLEAR, Held
from .fields import RowField
from .found import Found
from .listings import Cell, Row
from .origins import Value

_ROWS_IN_A_QUESTION = 10
_GUESSED = 0.75  # what is left of the confidence in a cell that has two readings
_INHERITED = 0.9  # and in one that stands in the row above


class Copier:
    def __init__(self, asker: Asker, plan: Plan) -> None:
        self._asker = asker
        self._plan = plan
        self._cells = plan.mapping.cells
        self._held = plan.mapping.held
        self._unheld = plan.mapping.unheld
        self._taken = {at for each in self._held.values() for at in each.origin.columns}
        self._answers = {_key(row): answer for row, answer in plan.answers.items()}
        self._questions: dict[frozenset[RowField], RowQuestion] = {}
        self._above: dict[RowField, Cell] = {}

    async def records(self, rows: Sequence[Row]) -> AsyncGenerator[tuple[Row, Found | None], None]:
        """Each of `rows` with its record, if it gives one."""
        size = 1 if self._asker.is_small else _ROWS_IN_A_QUESTION
        for first in range(0, len(rows), size):
            copied = {row: self._copied(row) for row in rows[first : first + size]}
            new = (r for r in copied if copied[r] is not None and _key(r) not in self._answers)
            await self._ask([row for row in new if self._open_fields(row)])
            for row, values in copied.items():
                yield row, None if values is None else self._record(row, values)

    def _copied(self, row: Row) -> dict[RowField, tuple[Value, float]] | None:
        """The values that the row's cells give. None if it lacks one that a record must have."""
        if row in self._plan.roles:
            return None
        values = {}
        for field, held in self._held.items():
            cell, sure = self._cells.cell(held.origin, row), held.confidence
            if held.rivals and all(self._cells.cell(o, row).text == cell.text for o in held.rivals):
                sure = CLEAR  # In this row it makes no difference.
            is_needed = field.is_required or field.kind == "date"
            if is_needed and held.origin.columns == (self._cells.listing.ditto,):
                sure *= 1 if cell.text else _INHERITED
                cell = self._above[field] = cell if cell.text else self._above.get(field, cell)
            value = self._cells.value(field, held.origin, row, cell) if cell.text else None
            if value and (field.is_required or kind_of(cell.text) != "dash"):
                is_guess = value.is_guess or self._cells.listing.is_guessed
                values[field] = value, sure * (_GUESSED if is_guess else 1)
            elif field.kind == "choice" and cell.text:
                continue  # The model says what the cell means.
            elif not field.is_required:
                is_lost = bool(cell.text) and kind_of(cell.text) != "dash"
                values[field] = Value(None, None), 0.3 if is_lost else sure
            elif self._may_be_blank(field, held):
                values[field] = Value("", None), sure * _GUESSED
            elif field.kind != "choice":
                return None
        stated = sum(value.span is not None for value, _ in values.values())
        return values if stated * 2 >= len(values) or stated > 1 else None

    def _may_be_blank(self, field: RowField, held: Held) -> bool:
        kinds = {self._cells.listing.kinds[column] for column in held.origin.columns}
        return field.kind == "text" and "date" not in kinds

    def _open_fields(self, row: Row) -> list[RowField]:
        unread = [
            field
            for field, held in self._held.items()
            if field.kind == "choice"
            and not self._cells.value(field, held.origin, row, self._cells.cell(held.origin, row))
        ]
        return [field for field in self._unheld if self._may_be_stated(field, row)] + unread

    def _may_be_stated(self, field: RowField, row: Row) -> bool:
        """A number that a record need not have is not asked for, if the row has none to spare."""
        if field.is_required or not field.is_numeric:
            return True
        kinds = self._cells.listing.kinds
        spare = (at for at, kind in enumerate(kinds) if at not in self._taken or kind == "text")
        return any(re.search(r"\d", row.cells[at].text) for at in spare)

    async def _ask(self, rows: list[Row]) -> None:
        if not rows:
            return
        fields = list(dict.fromkeys(field for row in rows for field in self._open_fields(row)))
        if (names := frozenset(fields)) not in self._questions:
            self._questions[names] = self._asker.about_rows(fields, in_context=True)
        try:
            answers = await self._questions[names].ask(self._cells, rows)
        except (OutputError, ContextOverflowError) as error:
            if len(rows) == 1:
                start, end = rows[0].span
                error.add_note(f"It happened at characters {start} to {end} of the text.")
                raise
            answers = {}
        self._answers |= {_key(row): answer for row, answer in answers.items()}
        for row in rows if len(rows) > 1 else ():
            await self._ask([row] if row not in answers else [])

    def _record(self, row: Row, values: dict[RowField, tuple[Value, float]]) -> Found | None:
        record: dict[str, Any] = {}
        spans: dict[str, Span | None] = {}
        confidence: dict[str, float | None] = {}
        asked, answer = self._open_fields(row), self._answers.get(_key(row))
        if asked and not answer:
            return None
        for field in self._asker.fields:
            path = pointer([field.name])
            if field in asked and answer:
                if field.name in answer.record:
                    record[field.name] = answer.record[field.name]
                    spans |= {} if field.kind == "choice" else self._placed(field, record, row)
                    for inner, item in walk({field.name: record[field.name]}):
                        if not isinstance(item, dict | list):
                            confidence[pointer(inner)] = answer.confidence.get(pointer(inner))
                continue
            value, sure = values.get(field, (Value(None, None), _INHERITED))
            if value.plain is not None or field.may_be_null:
                record[field.name] = value.plain
                confidence[path] = sure * legibility(self._cells.text, value.span)
            if value.plain is not None and field.kind != "choice":
                spans[path] = value.span
        schema = self._asker.schema
        with suppress(OutputError):  # The type's own code may refuse it.
            if schema.is_valid(record):
                return Found(schema.convert(record), spans, confidence)
        return None

    def _placed(self, field: RowField, record: dict[str, Any], row: Row) -> dict[str, Span | None]:
        """Where the model's values stand: in the row, or else above it."""
        values = dict(quotable({field.name: record[field.name]}))
        found: dict[str, Span | None] = dict.fromkeys(map(pointer, values))
        headings = (line for heading in row.headings for line in heading.lines)
        for start, end in (opening(self._cells), *headings, row.span):
            for path, span in place(values, self._cells.text[start:end]).items():
                found[pointer(path)] = Span(start + span.start, start + span.end)
        return found


def _key(row: Row) -> tuple[str, ...]:
    """Equal rows need one answer."""
    return tuple(cell.text for cell in (*row.cells, *row.headings))
