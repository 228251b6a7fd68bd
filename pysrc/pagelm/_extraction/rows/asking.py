"""Has the model make records of a few rows.

A large model is shown the rows as they stand, and gives a list. A small one loses count of rows and
columns, so it is shown one row, with each cell on a line after its column's name.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from pagelm._core.results import Reply, Usage
from pagelm._core.schema import Schema, as_json, list_schema
from pagelm._core.spans import Span
from pagelm._extraction.examples import WorkedExample

from ..pipeline import Extractor, Pipeline
from .fields import RowField, described, with_fields
from .known_rows import KnownRow, Precedent, aligned
from .listings import Row, whole_lines
from .origins import Cells

_MOST_EXAMPLES = 200
_LONGEST_OPENING = 400


T = TypeVar("T")


class RowAnswer(NamedTuple):
    record: dict[str, Any]  # as plain JSON
    confidence: dict[str, float | None]


@dataclass
class Asker:
    """`schema` is one record's. `examples` are the caller's, each with a list."""

    pipeline: Pipeline
    system: str
    schema: Schema
    fields: Sequence[RowField]
    examples: Sequence[WorkedExample]
    precedents: Sequence[Precedent]
    is_small: bool
    usage: Usage = field(default_factory=Usage)

    def extractor(self, schema: Schema, pairs: list[tuple[str, Any]]) -> Extractor:
        return self.pipeline.extractor(schema, self.system, pairs)

    async def ask(self, extractor: Extractor, text: str, context: str = "") -> Reply:
        reply = await extractor.extract(text, context=context)
        self.usage += reply.usage
        return reply

    def for_lists(self) -> Extractor:
        pairs = [(each.text, each.value) for each in self.examples]
        return self.extractor(list_schema(self.schema), pairs)

    def about_rows(self, fields: Sequence[RowField], *, with_opening: bool) -> "RowQuestion":
        known_rows = [
            (each.cells, known_row) for each in self.precedents for known_row in each.known_rows
        ]
        known_rows = known_rows[-_MOST_EXAMPLES:]
        if not self.is_small:
            pairs: list[tuple[str, Any]] = [
                (_as_they_stand(cells, [row]), [record]) for cells, (row, record) in known_rows
            ]
            lists = self.extractor(list_schema(self.schema), pairs)
            return RowQuestion(self, lists, with_opening)
        names = [each.name for each in fields]
        pairs = [
            (_labelled(cells, row), {name: record[name] for name in names if name in record})
            for cells, (row, record) in known_rows
        ]
        part = Schema(with_fields(described(self.schema), names))
        return RowQuestion(self, self.extractor(part, pairs), with_opening)


@dataclass(frozen=True)
class RowQuestion:
    """`with_opening` shows the top of the text too, for a field that all rows have in common."""

    asker: Asker
    extractor: Extractor
    with_opening: bool

    async def ask(self, cells: Cells, rows: Sequence[Row]) -> dict[Row, RowAnswer]:
        """A row of which the model makes no record is left out."""
        top = cells.text[slice(*opening(cells))].strip() if self.with_opening else ""
        top = top and f"{top}\n\n"
        if self.asker.is_small:
            replies = [
                await self.asker.ask(self.extractor, top + _labelled(cells, row)) for row in rows
            ]
            return {
                row: RowAnswer(reply.output, dict(reply.confidence))
                for row, reply in zip(rows, replies, strict=True)
            }
        reply = await self.asker.ask(self.extractor, top + _as_they_stand(cells, rows))
        try:
            records = as_json(list_schema(self.asker.schema), reply.output)
        except ValueError:  # the schema's own type has made something else of them
            return {}
        known_rows = aligned(cells, self.asker.fields, rows, records)
        if len(records) == len(rows) == 1:
            known_rows = [KnownRow(rows[0], records[0])]
        places = {id(record): index for index, record in enumerate(records)}
        return {
            row: RowAnswer(record, within(reply.confidence, places[id(record)]))
            for row, record in known_rows
        }


def within(evidence: Mapping[str, T], index: int) -> dict[str, T]:
    """The evidence for one record of a list."""
    head = f"/{index}"
    own = (path for path in evidence if f"{path}/".startswith(f"{head}/"))
    return {path.removeprefix(head): evidence[path] for path in own}


def opening(cells: Cells) -> Span:
    """The first lines of the text, as far as they stand above the table."""
    first = cells.listing.rows[0]
    top = min([cells.listing.extents[0], *(at for each in first.headings for at in each.lines)])
    end = min(top.start, _LONGEST_OPENING)
    return Span(0, whole_lines(cells.text, end, end).start)


def _as_they_stand(cells: Cells, rows: Sequence[Row]) -> str:
    lines: list[Span] = []
    for headings, section in groupby(rows, key=lambda row: row.headings):
        above = {whole_lines(cells.text, *at) for each in headings for at in each.lines}
        above |= {cells.listing.header} if cells.listing.header else set()
        lines += [*sorted(above - set(lines)), *(row.span for row in section)]
    return "".join(f"{cells.text[start:end]}\n" for start, end in lines)


def _labelled(cells: Cells, row: Row) -> str:
    headings = dict.fromkeys(each.text for each in sorted(row.headings, key=lambda h: h.lines))
    named = zip(cells.listing.names, row.cells, strict=True)
    lines = [f"{name.text}: {cell.text}".removeprefix(": ") for name, cell in named if cell.text]
    return "\n".join([*filter(None, headings), *lines])
