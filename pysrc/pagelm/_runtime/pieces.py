"""Puts a text of any length to the model, one piece that fits at a time."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from pagelm._core.errors import ContextOverflowError, OutputError
from pagelm._core.history.messages import said
from pagelm._core.prompting.plan import PromptPlan
from pagelm._core.prompting.request import TurnRequest
from pagelm._core.results import Reply
from pagelm._documents.splitting import cut

from .backend import Session
from .backend_handle import BackendHandle
from .context import TokenMeter
from .engine import Engine

_ASSUMED_WINDOW = 4096
_FEWEST_TOKENS = 32
_MOST_CHARACTERS_PER_TOKEN = 6
_HALVINGS = 3

# From where a piece starts, and how long it may be, to where it ends.
EndOfPiece = Callable[[int, int], int]
ReadPiece = Callable[[str], Awaitable[Reply]]


@dataclass(frozen=True)
class TextPiece:
    start: int
    end: int
    reply: Reply


@dataclass(frozen=True)
class Reader:
    """`share` is how much of the free window a piece may take; the rest is for the answer."""

    engine: Engine
    handle: BackendHandle
    request: TurnRequest
    share: float

    async def read(self, text: str, read: ReadPiece) -> AsyncGenerator[TextPiece, None]:
        start, raise_if_disposed = 0, self.engine.cache.disposal_check()
        while start < len(text):
            limit = await self.room(text, start)
            raise_if_disposed()
            end, reply = await self.read_piece(text, start, limit, partial(cut, text), read)
            if reply:
                yield TextPiece(start, end, reply)
            start = end

    async def room(self, text: str, start: int) -> int:
        """How many characters from `start` on make a piece."""
        plan = PromptPlan(self.request, self.engine.settings.base_spec, profile=self.handle.profile)
        meter = TokenMeter(self.engine, self.handle, plan)
        return await meter.with_retries(partial(self._measure, text, start))

    async def read_piece(
        self, text: str, start: int, limit: int, end_of: EndOfPiece, read: ReadPiece
    ) -> tuple[int, Reply | None]:
        """Where the piece ended, and the answer, unless the piece was blank."""
        end, halvings = end_of(start, limit), 0
        while text[start:end].strip():
            try:
                return end, await read(text[start:end])
            except (ContextOverflowError, OutputError) as error:
                # A dense piece can need a longer answer than there is room for.
                shorter = end_of(start, (end - start) // 2)
                if halvings == _HALVINGS or end - start < 8 * _FEWEST_TOKENS or shorter >= end:
                    error.add_note(f"It happened at characters {start} to {end} of the text.")
                    raise
                end, halvings = shorter, halvings + 1
        return end, None

    async def _measure(self, text: str, start: int, session: Session) -> int:
        window = session.window or _ASSUMED_WINDOW
        budget = int((window - session.usage) * self.share)
        if budget < _FEWEST_TOKENS:
            raise ContextOverflowError(
                f"The instructions take {session.usage} of the model's {window} tokens, "
                "which leaves no room for the text.",
                advice="Shorten the system prompt or the schema.",
                requested=session.usage + _FEWEST_TOKENS,
                window=window,
            )
        limit = budget * _MOST_CHARACTERS_PER_TOKEN
        while True:
            piece = text[start : start + limit]
            tokens = await session.measure([said("user", piece)])
            if tokens <= budget or limit <= _FEWEST_TOKENS // 4:
                return limit
            limit = max(1, len(piece) * budget // (tokens + 1))
