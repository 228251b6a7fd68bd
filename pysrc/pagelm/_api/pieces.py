"""Puts a text of any length to the model, one piece that fits at a time."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from functools import partial

from pagelm._core.documents.splitting import cut, overlap_start
from pagelm._core.errors import ContextOverflowError, OutputError
from pagelm._core.history.messages import said
from pagelm._core.prompting.plan import PromptPlan
from pagelm._core.prompting.request import TurnRequest
from pagelm._core.results import Reply
from pagelm._runtime.backend import Session
from pagelm._runtime.backend_handle import BackendHandle
from pagelm._runtime.context import TokenMeter
from pagelm._runtime.engine import Engine

from .one_shot import ask
from .prompts import Prompt

_ASSUMED_WINDOW = 4096
_FEWEST_TOKENS = 32
_MOST_CHARACTERS_PER_TOKEN = 6
_HALVINGS = 3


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
    overlap: bool = False

    async def read(self, text: str) -> AsyncGenerator[TextPiece, None]:
        start, raise_if_disposed = 0, self.engine.cache.disposal_check()
        while True:
            end = await self._measured_end(text, start)
            raise_if_disposed()
            end, reply = await self._read_piece(text, start, end)
            if reply:
                yield TextPiece(start, end, reply)
            if end == len(text):
                return
            start = overlap_start(text, start, end) if self.overlap and reply else end

    async def _read_piece(self, text: str, start: int, end: int) -> tuple[int, Reply | None]:
        halvings = 0
        while text[start:end].strip():
            try:
                prompt = Prompt(text[start:end])
                return end, await ask(self.engine, self.request, prompt, handle=self.handle)
            except (ContextOverflowError, OutputError) as error:
                # A dense piece can need a longer answer than there is room for.
                if halvings == _HALVINGS or end - start < 8 * _FEWEST_TOKENS:
                    error.add_note(f"It happened at characters {start} to {end} of the text.")
                    raise
                end, halvings = cut(text, start, (end - start) // 2), halvings + 1
        return end, None

    async def _measured_end(self, text: str, start: int) -> int:
        plan = PromptPlan(
            self.request, self.engine.settings.base_spec, coached=self.handle.is_fallback
        )
        meter = TokenMeter(self.engine, self.handle, plan)
        return await meter.with_retries(partial(self._measure, text, start))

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
            end = cut(text, start, limit)
            tokens = await session.measure([said("user", text[start:end])])
            if tokens <= budget or end - start <= _FEWEST_TOKENS // 4:
                return end
            limit = max(1, (end - start) * budget // (tokens + 1))
