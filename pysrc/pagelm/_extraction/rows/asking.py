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

from ..examples import WorkedExample
from ..pipeline import Extractor, Pipeline
from .fields import RowField, described, with_fields
from .known_rows import KnownRow, Precedent, aligned
from .listings import Row, whole_lines
from .origins import Cells, Origin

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

    async def ask(self, extractor: Extractor, text: str, context: str = "") -> Reply:
        reply = await extractor.extract(text, context=context)
        self.usage += reply.usage
        return reply

    def about_rows(self, fields: Sequence[RowField], *, in_context: bool) -> "RowQuestion":
        """A small model is asked for `fields` alone, and a large one for whole records."""
        known = [(each.cells, row) for each in self.precedents for row in each.known_rows]
        pairs: list[tuple[str, Any]] = []
        names = [each.name for each in fields]
        for cells, (row, record) in known[-_MOST_EXAMPLES:]:
            if self.is_small:
                asked = {name: record[name] for name in names if name in record}
                pairs.append((_labelled(cells, row, fields if in_context else ()), asked))
            else:
                pairs.append((_as_they_stand(cells, [row]), [record]))
        part = with_fields(described(self.schema), names)
        schema = Schema(part) if self.is_small else list_schema(self.schema)
        extractor = self.pipeline.extractor(schema, self.system, pairs)
        return RowQuestion(self, extractor, fields if in_context else ())


@dataclass(frozen=True)
class RowQuestion:
    """The values of the fields in `open` may stand above the rows, or in no cell of their own."""

    asker: Asker
    extractor: Extractor
    open: Sequence[RowField]

    async def ask(self, cells: Cells, rows: Sequence[Row]) -> dict[Row, RowAnswer]:
        """A row of which the model makes no record is left out."""
        if self.asker.is_small:
            texts = {row: _labelled(cells, row, self.open) for row in rows}
            replies = {row: await self.asker.ask(self.extractor, texts[row]) for row in rows}
            return {row: RowAnswer(r.output, dict(r.confidence)) for row, r in replies.items()}
        top = cells.text[slice(*opening(cells))] if self.open else ""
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


def _labelled(cells: Cells, row: Row, fields: Sequence[RowField]) -> str:
    """A small model quotes whatever stands first. So it is shown only what `fields` may need."""
    above = [cells.text[slice(*opening(cells))].strip()]
    above += dict.fromkeys(each.text for each in sorted(row.headings, key=lambda h: h.lines))
    # A section's heading may decide a choice, even without naming it.
    section = row.headings.latest.text if cells.listing.has_sections else ""
    lines = [
        text
        for text in above
        if text and any(f.kind != "choice" or text == section or f.choice_in(text) for f in fields)
    ]
    for index, name in enumerate(cells.listing.names):
        cell = cells.cell(Origin("all lines" if fields else "cell", (index,)), row)
        if cell.text and (fields or index != cells.listing.counter):
            lines.append(f"{name.text}: {cell.text}".removeprefix(": "))
    return "\n".join(lines) or cells.text[slice(*row.span)]
