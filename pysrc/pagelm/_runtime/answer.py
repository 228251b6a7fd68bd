"""Reads one answer from a session, and reports it as it grows."""

import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from pagelm._core.errors import OutputError
from pagelm._core.events import PartialOutput, TextDelta
from pagelm._core.prompting.decoder import Decoder
from pagelm._core.prompting.draft import Chunk, Draft, RunawayGuard
from pagelm._core.prompting.likelihoods import Likelihoods, Token
from pagelm._core.schema import read_partial

from .backend import Chunks, TruncatedError
from .report import Report

# A partial value costs a parse of all the text, so one is made when the text has grown by this
# share, which keeps the total linear, or when this long has passed, which keeps it lively.
_PARTIAL_GROWTH = 1 / 16
_PARTIAL_SECONDS = 0.1


class Answer:
    def __init__(self, report: Report, decoder: Decoder, *, json: bool, partials: bool) -> None:
        self.draft = Draft(after=report.text)
        self.guard = RunawayGuard(structured=json)
        self.first_chunk_at: float | None = None
        self.complete = False
        self.tokens: list[Token] = []
        self._report = report
        self._decoder = decoder
        self._shown: list[str] = []
        self._partials = partials and report.listener is not None
        self._partial: object = None
        self._parsed_length = 0
        self._parsed_at = 0.0

    @property
    def shown(self) -> str:
        return "".join(self._shown)

    async def read(self, source: AsyncGenerator[Chunks, None], on_life: Callable[[], None]) -> None:
        try:
            async with aclosing(source):
                async for chunks in source:
                    on_life()
                    self._take(chunks)
            self.complete = True
            self._show(self._decoder.finish())
        except TruncatedError:
            raise self.guard.rejection("it reached the model's limit on output") from None
        except OutputError as error:
            error.raw = self.guard.raw
            raise
        self._offer_partial()

    def _take(self, chunks: Chunks) -> None:
        if not chunks:
            return
        now = time.monotonic()
        self.first_chunk_at = self.first_chunk_at or now
        for chunk in chunks:
            if isinstance(chunk, Likelihoods):
                self.tokens += chunk.tokens
            else:
                self.guard.watch(chunk)
                self._show(self._decoder.feed(chunk))
        grown = self.draft.length - self._parsed_length
        if (
            grown >= self.draft.length * _PARTIAL_GROWTH
            or now - self._parsed_at >= _PARTIAL_SECONDS
        ):
            self._offer_partial()

    def _show(self, chunks: list[Chunk]) -> None:
        if text := "".join(map(self.draft.add, chunks)):
            self._shown.append(text)
            self._report.emit(TextDelta(text))

    def _offer_partial(self) -> None:
        if not self._partials or self._parsed_length == self.draft.length:
            return
        self._parsed_length, self._parsed_at = self.draft.length, time.monotonic()
        partial = read_partial(self.draft.latest_text)
        if partial is not None and partial != self._partial:
            self._partial = partial
            self._report.emit(PartialOutput(partial[0]))
