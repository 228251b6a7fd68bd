"""Extraction of every record from a long text.

Each line belongs to one piece, so the result is the pieces' records, one after the other.
"""

import asyncio
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import aclosing
from typing import Any

from pagelm._core.errors import OutputError, PagelmError
from pagelm._core.prompting.request import TurnRequest
from pagelm._core.prompting.worked_examples import Examples, checked_examples
from pagelm._core.results import Extraction
from pagelm._core.schema import Schema, list_schema
from pagelm._core.spans import Span
from pagelm._documents.layout import HEADER, Layout, LineKind
from pagelm._documents.lines import Line
from pagelm._runtime.backend import OnProgress
from pagelm._runtime.engine import Engine, report_progress
from pagelm._runtime.pieces import Reader
from pagelm._runtime.prompts import Prompt
from pagelm._values import locate

# Records written out as JSON can be longer than the text that they come from.
_SHARE_OF_WINDOW = 0.35
_MOST_TRIALS_PER_PIECE = 6


def list_request(schema: Any, system: str, examples: Examples | None) -> TurnRequest:
    records = list_schema(Schema(schema))
    checked = checked_examples(examples, records, listed=True)
    return TurnRequest(system, schema=records, extracting=True, examples=checked)


async def extract_every(
    engine: Engine, request: TurnRequest, text: str, on_progress: OnProgress | None
) -> AsyncGenerator[Any, None]:
    found: list[Any] = []
    try:
        if text.strip():
            reader = Reader(engine, await engine.ready(), request, _SHARE_OF_WINDOW)
            layout, start, raise_if_disposed = Layout(text), 0, engine.cache.disposal_check()
            headings = _Headings(reader, layout, found)
            while start < len(text):
                raise_if_disposed()
                limit = await reader.room(text, start)
                context, imagined = await headings.before(start, limit)
                raise_if_disposed()
                limit -= min(len(context), limit) // 2
                start, reply = await reader.read_piece(text, start, limit, layout.cut, context)
                for record in _without_leading(imagined, reply.output if reply else []):
                    found.append(record)
                    yield record
                if start < len(text):
                    report_progress(on_progress, start / len(text))
    except PagelmError as error:
        error.records = found
        raise
    report_progress(on_progress, 1.0)


async def collect(records: AsyncGenerator[Any, None]) -> list[Any]:
    found = []
    try:
        async with aclosing(records):
            async for record in records:
                found.append(record)
    except asyncio.CancelledError as stop:
        stop.records = found  # type: ignore[attr-defined]
        raise
    return found


async def with_evidence(
    engine: Engine, request: TurnRequest, text: str, on_progress: OnProgress | None
) -> Extraction[list[Any]]:
    records = await collect(extract_every(engine, request, text, on_progress))
    spans = locate(records, text, schema=request.schema)
    return Extraction(records, spans, dict.fromkeys(spans), text, (Span(0, len(text)),))


class _Headings:
    """The lines from before a piece that are shown with it.

    A first row can look just like a header, and shown again it might be extracted again. So the
    model reads the lines alone first, and one in which it finds a known record is not shown.
    """

    def __init__(self, reader: Reader, layout: Layout, found: Sequence[Any]) -> None:
        self._reader = reader
        self._layout = layout
        self._found = found
        self._records: set[LineKind] = set()
        self._is_row: dict[Line, bool] = {}
        self._table: list[Line] = []
        self._since = 0
        self._answers: dict[str, list[Any]] = {}

    async def before(self, start: int, limit: int) -> tuple[str, list[Any]]:
        """The context, and the records that the model imagines when it sees nothing else."""
        for _ in range(_MOST_TRIALS_PER_PIECE):
            kinds = {line: kind for kind, line in self._layout.context(start, self._records)}
            while _length(kinds) > limit:
                del kinds[max(kinds, key=lambda line: len(line.text))]
            headers = [line for line, kind in kinds.items() if kind == HEADER]
            first_lines = await self._first_lines(start, headers, limit)
            context = _in_order(_fitting([*kinds, *first_lines], limit))
            lines = [line.text for line in context]
            if not lines:
                break
            if not await self._hold_a_record(lines):
                return _worded(lines), await self._read(lines)
            for count, line in enumerate(context, 1):
                if await self._hold_a_record(lines[:count]):
                    if line in kinds:
                        self._records.add(kinds[line])
                    else:
                        self._is_row[line] = True
                    break
        return "", []

    async def _first_lines(self, start: int, headers: list[Line], limit: int) -> list[Line]:
        """What the current table and the text have above their records, the most needed first.

        A header can look like anything, so these lines are shown whatever they look like.
        """
        opening = await self._above_records(self._layout.top_of_text(start), [], limit, opens=True)
        for top in self._layout.tops_of_tables(self._since, start):
            known = [*headers, *opening, *self._table]
            # Rows that go on after a heading or a page break keep the header that they had.
            self._table = await self._above_records(top, known, limit) or self._table
        self._since = start
        lines = [*reversed(self._table), *reversed(opening)]
        return [line for line in lines if not self._is_row[line]]

    async def _above_records(
        self, lines: list[Line], known: list[Line], limit: int, *, opens: bool = False
    ) -> list[Line]:
        kept: list[Line] = []
        for line in lines:
            if len(line.text) > limit:
                continue
            if line not in self._is_row:
                above = [each for each in _in_order(known + kept) if each.start < line.start]
                above = _in_order(_fitting(above[::-1], limit))
                added = [] if line.is_rule else await self._added_by(line, above)
                # Away from its headings, a later row can give a record that was never found.
                self._is_row[line] = any(not opens or each in self._found for each in added)
            if self._is_row[line]:
                break
            kept.append(line)
        return kept

    async def _added_by(self, line: Line, above: list[Line]) -> list[Any]:
        texts = [each.text for each in above]
        records = await self._read([*texts, line.text])
        return records[len(await self._read(texts)) :] if records and above else records

    async def _hold_a_record(self, lines: list[str]) -> bool:
        return any(record in self._found for record in await self._read(lines))

    async def _read(self, lines: list[str]) -> list[Any]:
        text = "".join(f"{line}\n" for line in lines)
        if text not in self._answers:
            try:
                self._answers[text] = (await self._reader.ask(Prompt(text))).output
            except OutputError:  # It could make no valid record of them.
                self._answers[text] = []
        return self._answers[text]


def _in_order(lines: Iterable[Line]) -> list[Line]:
    return sorted(set(lines), key=lambda line: line.start)


def _fitting(lines: list[Line], limit: int) -> list[Line]:
    kept: list[Line] = []
    for line in dict.fromkeys(lines):
        if _length([*kept, line]) <= limit:
            kept.append(line)
    return kept


def _length(lines: Iterable[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _worded(lines: list[str]) -> str:
    shown = "\n".join(lines)
    return f"(These earlier lines only explain the text.)\n{shown}\n(Extract from what follows.)\n"


def _without_leading(imagined: list[Any], records: list[Any]) -> list[Any]:
    return records[len(imagined) :] if records[: len(imagined)] == imagined else records
