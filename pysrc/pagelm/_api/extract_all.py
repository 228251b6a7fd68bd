"""The three ways to take every record from a text."""

import asyncio
import warnings
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

from pagelm._core.errors import PagelmError
from pagelm._core.results import Extraction
from pagelm._core.schema import Schema
from pagelm._core.spans import Span
from pagelm._extraction.examples import Examples
from pagelm._extraction.pipeline import Pipeline
from pagelm._extraction.rows import Gathered, RowFinder
from pagelm._runtime.backend import OnProgress
from pagelm._runtime.engine import report_progress
from pagelm._runtime.prompts import require_text

_PROGRESS_STEP = 0.01


class AllRecords:
    """One call. Its arguments are checked at once, and its text is read on demand."""

    def __init__(
        self,
        pipeline: Pipeline,
        text: str,
        schema: Any,
        system: str,
        examples: Examples | None,
        on_progress: OnProgress | None,
    ) -> None:
        require_text(text)
        self._finder = RowFinder(pipeline, Schema(schema), system, examples)
        self._text = text
        self._on_progress = on_progress
        self._reported = 0.0
        self._gathered = Gathered()

    async def with_evidence(
        self, on_record: Callable[[Any], object] | None
    ) -> Extraction[list[Any]]:
        gathered = self._gathered
        try:
            async with aclosing(self._records()) as records:
                async for record in records:
                    if on_record:
                        on_record(record)
        except asyncio.CancelledError as stop:
            stop.records = gathered.records  # type: ignore[attr-defined]
            raise
        read = (Span(0, len(self._text)),)
        return Extraction(
            gathered.records, gathered.spans, gathered.confidence, self._text, read, gathered.unused
        )

    async def as_list(self) -> list[Any]:
        found = await self.with_evidence(None)
        self._warn_of_unused_lines()
        return found.output

    async def one_by_one(self) -> AsyncGenerator[Any, None]:
        async with aclosing(self._records()) as records:
            async for record in records:
                yield record
        self._warn_of_unused_lines()

    async def _records(self) -> AsyncGenerator[Any, None]:
        try:
            if self._text.strip():
                search = await self._finder.search(self._text)
                async with aclosing(search.records(self._gathered, self._advance)) as records:
                    async for found in records:
                        yield found.output
        except PagelmError as error:
            error.records = self._gathered.records
            raise
        report_progress(self._on_progress, 1.0)

    def _advance(self, share: float) -> None:
        if self._reported + _PROGRESS_STEP <= share < 1:
            self._reported = share
            report_progress(self._on_progress, share)

    def _warn_of_unused_lines(self) -> None:
        if unused := self._gathered.unused:
            count = "1 line looks" if len(unused) == 1 else f"{len(unused):,} lines look"
            warnings.warn(
                f"{count} like the records and gave none. The first is "
                f"{self._text[slice(*unused[0])][:120]!r}. extract_all_with_evidence() gives them "
                "all, as `unused`.",
                stacklevel=4,
            )
