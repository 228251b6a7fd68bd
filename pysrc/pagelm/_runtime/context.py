"""How much of a history the model sees."""

import bisect
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from pagelm._core.history.log import Log
from pagelm._core.history.messages import Message, Text
from pagelm._core.prompting.plan import PromptPlan

from .backend import Session, estimate_tokens
from .backend_handle import BackendHandle, answered
from .engine import Engine
from .session_cache import CachedSession

T = TypeVar("T")

# Trimming rebuilds the session, so it goes further than it must, to be needed less often.
_FILL_AFTER_TRIM = 0.75
_TOKENS_PER_MESSAGE = 8


@dataclass(eq=False)
class Context:
    """One history's place in the model. It is the owner of that history's cached session."""

    start: int = 0
    usage: int | None = None
    window: int | None = None
    # The messages of refused turns. Fed again, they would fail every later turn too.
    refused: list[Message] = field(default_factory=list)

    def reset_view(self) -> None:
        """After a rewind, trimmed turns may fit again, and the usage is unknown."""
        self.start, self.usage = 0, None


def input_room(window: int) -> int:
    """How much of the window input may take. The browser keeps nothing back for the answer."""
    return window - min(window // 4, 1024)


class TokenMeter:
    """Measures messages against the window of the session that a plan calls for."""

    def __init__(self, engine: Engine, handle: BackendHandle, plan: PromptPlan) -> None:
        self.fingerprint = plan.spec.fingerprint(handle.identity)
        self._engine = engine
        self._handle = handle
        self._plan = plan

    async def with_session(self, use: Callable[[Session], Awaitable[T]]) -> T:
        """Let `use` measure with a session that has read only the instructions."""

        def create() -> Awaitable[Session]:
            return self._handle.create(self._plan.spec)

        def lend(entry: CachedSession) -> Awaitable[T]:
            return use(entry.session)

        keep = self._plan.request.one_shot
        return await self._engine.cache.with_warm(self.fingerprint, create, lend, keep=keep)

    async def with_retries(self, use: Callable[[Session], Awaitable[T]]) -> T:
        """`with_session` outside a step, which has a deadline and retries of its own."""
        timeout = self._engine.settings.timeout
        return await self._engine.retrying(lambda: answered(self.with_session(use), timeout))

    async def fits(self, messages: Sequence[Message]) -> bool:
        async def measure(session: Session) -> bool:
            needed = session.usage + await self._tokens(session, messages)
            return session.window is None or needed <= input_room(session.window)

        return self._surely_fits(messages) or await self.with_session(measure)

    async def first_visible(self, log: Log, floor: int) -> int:
        """Where the oldest turn that the model can see begins. The newest always stays."""
        starts = [floor, *log.turn_starts[bisect.bisect(log.turn_starts, floor) :]]
        if len(starts) == 1 or self._surely_fits(log.messages[floor:]):
            return floor

        async def measure(session: Session) -> int:
            if session.window is None:
                return floor
            room = input_room(session.window) - session.usage
            used, end, chosen = 0, len(log.messages), starts[-1]
            left_out = log.left_out()
            for start in reversed(starts):
                if start not in left_out:
                    used += await self._tokens(session, log.messages[start:end])
                if used > room:
                    return chosen
                if used <= room * _FILL_AFTER_TRIM:
                    chosen = start
                end = start
            return floor

        return await self.with_session(measure)

    async def _tokens(self, session: Session, messages: Sequence[Message]) -> int:
        rendered = [self._plan.render_for_measuring(message) for message in messages]
        return await session.measure(rendered) + estimate_tokens(len(self._plan.prompt_note))

    def _surely_fits(self, messages: Sequence[Message]) -> bool:
        """No token is shorter than a byte, so most histories need no session to be measured."""
        spec, window = self._plan.spec, self._handle.capabilities.context_window
        if window is None:
            return False
        instructions = [spec.system, spec.examples, self._plan.prompt_note]
        left = input_room(window) - len(
            json.dumps([instructions, spec.native_tools and spec.tools])
        )
        for message in map(self._plan.render_for_measuring, reversed(messages)):
            left -= len(message.text.encode(errors="replace")) + _TOKENS_PER_MESSAGE
            if left < 0 or not all(isinstance(part, Text) for part in message.parts):
                return False
        return True
