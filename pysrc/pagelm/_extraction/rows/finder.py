"""Finds every record of one kind in a text: in its tables if they have them, and else in prose."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from pagelm._core.schema import Schema, list_schema
from pagelm._core.spans import Span
from pagelm._runtime.waiting import Pacer, with_pauses
from pagelm._values import Conventions, conventions_of_text

from ..examples import Examples, WorkedExample, checked_examples, pairs_of
from ..pipeline import Pipeline
from .asking import Asker
from .choosing import Plan, plans_for
from .copying import Copier
from .entries import entries_in
from .fields import fields_of
from .found import Found, Gathered
from .known_rows import Precedent, conventions_in, precedent
from .listings import Listing, Row, listings_in
from .origins import Cells
from .prose import Prose
from .totals import summaries
from .unused import dated_amounts, prose_around, unused_lines

_MOST_EXAMPLES = 60
_OPENING = 3000  # so much of a text shows its conventions, and the year of its rows


class RowFinder:
    """`schema` is one record's, and each example has a list of them."""

    def __init__(
        self, pipeline: Pipeline, schema: Schema, system: str, examples: Examples | None
    ) -> None:
        self._pipeline = pipeline
        self._schema = schema
        self._system = system
        self._examples = with_documents(examples, list_schema(schema), listed=True)
        self._fields = fields_of(schema)
        self._precedents: list[Precedent] | None = None

    async def search(self, text: str, given: list[Any] | None = None) -> "RowSearch":
        """Finds the tables, and has the model say what their columns are.

        If it has `given` its records already, as plain JSON, they say so instead.
        """
        engine = self._pipeline.engine
        handle, raise_if_disposed = await engine.ready(), engine.cache.disposal_check()
        known = Conventions(engine.settings.languages[0])
        precedents = await self._learned(known)
        known = conventions_in(precedents, self._fields, known)
        known = conventions_of_text(text[:_OPENING], known)
        is_small = handle.profile.imitates
        asker = Asker(
            self._pipeline,
            self._system,
            self._schema,
            self._fields,
            self._examples,
            precedents,
            is_small,
        )
        listings = await with_pauses(listings_in(text, self._fields))
        tables = [Cells(text, listing, known) for listing in listings]
        # Instructions can ask anything of any row, and a large model can follow them.
        may_copy = self._fields and (is_small or not self._system)
        plans = await plans_for(asker, tables, given) if may_copy else []
        return RowSearch(text, asker, tables, plans, raise_if_disposed)

    async def _learned(self, known: Conventions) -> list[Precedent]:
        if self._precedents is None:
            latest = self._examples[-_MOST_EXAMPLES:] if self._fields else ()
            found = [
                await with_pauses(precedent(e.text, e.value, self._fields, known)) for e in latest
            ]
            self._precedents = [each for each in found if each]
        return self._precedents


@dataclass(frozen=True)
class RowSearch:
    text: str
    asker: Asker
    tables: list[Cells]
    plans: list[Plan]
    raise_if_disposed: Callable[[], None]

    async def records(
        self, gathered: Gathered, advance: Callable[[float], None] = lambda share: None
    ) -> AsyncGenerator[Found, None]:
        """Each record in the order of the text, once it is in `gathered`."""
        pause = Pacer()
        async with aclosing((self._copied if self.plans else self._read)(gathered)) as steps:
            async for position, records in steps:
                for found in records:
                    gathered.add(found)
                    yield found
                advance(position / len(self.text))
                await pause()
                self.raise_if_disposed()

    async def _copied(self, gathered: Gathered) -> AsyncGenerator[tuple[int, list[Found]], None]:
        listings = [plan.mapping.cells.listing for plan in self.plans]
        copiers: dict[Row, Copier] = {}
        for plan, listing in zip(self.plans, listings, strict=True):
            copiers |= dict.fromkeys(listing.rows, Copier(self.asker, plan))
        used: list[Span] = []
        failed: list[Span] = []
        in_order = sorted(copiers, key=lambda row: row.span)
        for copier, rows in groupby(in_order, key=copiers.__getitem__):
            async with aclosing(copier.records(list(rows))) as records:
                async for row, found in records:
                    (used if found else failed).append(row.span)
                    yield row.span.end, [found] if found else []
        roles = [each for plan in self.plans for each in plan.roles.items()]
        totals = {row.span for row, role in roles if role == "total"}
        failed = [span for span in failed if span not in totals]
        failed += (row.span for row, role in roles if role == "doubtful")
        failed += self._doubtful_headings(listings)
        tables = [extent for each in listings for extent in each.extents]
        if any("date" in each.kinds for each in listings):
            prose = await with_pauses(prose_around(self.text, tables))
            failed += await with_pauses(dated_amounts(self.text, prose))
        gathered.unused = await self._unused(listings, used, failed, totals)

    def _doubtful_headings(self, listings: list[Listing]) -> list[Span]:
        """Unless a field is taken from them, they may be the ends of cells, or short records."""
        held = (each for plan in self.plans for each in plan.mapping.held.values())
        if any(each.origin.way == "heading" for each in held):
            return []
        needs_one_cell = sum(field.is_required for field in self.asker.fields) < 2
        lone = [line for each in listings for line in each.lone if needs_one_cell]
        return lone + [line for each in listings for line in each.strays]

    async def _read(self, gathered: Gathered) -> AsyncGenerator[tuple[int, list[Found]], None]:
        entries = await with_pauses(entries_in(self.text, [each.listing for each in self.tables]))
        prose = Prose(self.asker, self.text, entries)
        async with aclosing(prose.pieces()) as pieces:
            async for piece in pieces:
                yield piece
        taken = {entry.row for entry in prose.used}
        listings, failed, totals = [], prose.passed_over(), set[Span]()
        for cells in self.tables:
            if taken.intersection(rows := cells.listing.rows):
                roles = await with_pauses(summaries(cells.listing, cells.number_at))
                totals |= {row.span for row, role in roles.items() if role == "total"}
                left = set(rows[cells.listing.may_begin_with_header :]) - taken
                failed += {row.span for row in left} - totals
                listings.append(cells.listing)
        used = [entry.span for entry in prose.used]
        gathered.unused = await self._unused(listings, used, failed, totals)

    async def _unused(
        self, listings: list[Listing], used: list[Span], failed: list[Span], totals: set[Span]
    ) -> tuple[Span, ...]:
        headers = [each.header for each in listings if each.header]
        tables = [extent for each in listings for extent in each.extents]
        lines = unused_lines(self.text, used, failed, headers, sorted(totals), tables)
        return await with_pauses(lines)


def with_documents(
    examples: Examples | None, schema: Schema, *, listed: bool = False
) -> list[WorkedExample]:
    """The checked examples. A document is kept as it is, with its tables."""
    pairs = pairs_of(examples)
    checked = checked_examples(pairs, schema, listed=listed)
    return [WorkedExample(text, each.value) for (text, _), each in zip(pairs, checked, strict=True)]
