"""One request to the model: finds a session, feeds it only what is new, and reads the answer."""

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pagelm._core.errors import BackendError, ContextOverflowError, ForVisitors
from pagelm._core.events import ContextTrimmed
from pagelm._core.history.log import Log
from pagelm._core.history.messages import Message
from pagelm._core.prompting.dialects import ANSWER_NOW, PromptedDialect
from pagelm._core.prompting.likelihoods import value_likelihoods
from pagelm._core.prompting.plan import PromptPlan
from pagelm._core.results import Timing, Usage

from .answer import Answer
from .backend import Session, estimate_tokens, silent_for
from .backend_handle import BackendHandle
from .context import Context, TokenMeter, input_room
from .engine import Engine
from .journal import Journal
from .report import Report
from .session_cache import CachedSession
from .waiting import deadline


@dataclass(frozen=True)
class TurnState:
    """What the steps of one turn have in common."""

    engine: Engine
    handle: BackendHandle
    plan: PromptPlan
    journal: Journal
    context: Context
    report: Report
    raise_if_disposed: Callable[[], None]

    @property
    def log(self) -> Log:
        return self.journal.log


@dataclass
class RetryState:
    """How a step's next attempt departs from the log."""

    # No tools: the model has to answer.
    final: bool = False
    # The model has tried to answer, so it can be held to the schema.
    answering: bool = False
    # Rejected answers and what was wrong with them. They never enter the log.
    repair: list[Message] = field(default_factory=list)
    # The browser found no room for anything before this message.
    floor: int = 0
    # How many messages the user has been told are out of sight.
    announced: int = 0


class Attempt:
    def __init__(self, state: TurnState, retry: RetryState) -> None:
        self.plan = plan = state.plan.without_native_tools() if retry.final else state.plan
        self.meter = TokenMeter(state.engine, state.handle, plan)
        self.start = max(min(state.context.start, state.log.turn_start), retry.floor)
        self.entry: CachedSession | None = None
        self.cached = False
        self.answer_only = retry.final or retry.answering
        typed = plan.request.schema is not None
        json = typed or isinstance(plan.dialect, PromptedDialect)
        self.answer = Answer(state.report, plan.dialect.decoder(), json=json, partials=typed)
        self._state = state
        self._retry = retry
        self._cache = state.engine.cache
        self._messages = [*state.log.messages, *retry.repair]
        self._final_index = len(state.log.messages) - 1 if retry.final else None

    async def run(self, constraint: Any) -> None:
        timeout, began = self._state.engine.settings.timeout, time.monotonic()
        try:
            async with deadline(timeout) as extend:
                session, new, new_tokens = await self._seat()
                extend()
                before = session.usage
                try:
                    await self.answer.read(session.generate(new, constraint), extend)
                finally:
                    self._count(before, new_tokens, session)
        except TimeoutError:
            if self.entry and self.entry.session.is_reasoning:  # asked again, it would do the same
                raise BackendError(
                    f"The model reasoned for {timeout:g} seconds without an answer.",
                    advice=ForVisitors(
                        "Use a model that reasons less.",
                        programmer="Turn its reasoning down, or raise the `timeout` option.",
                    ),
                ) from None
            raise silent_for(timeout) from None
        now = time.monotonic()
        first_chunk = (self.answer.first_chunk_at or now) - began
        self._state.engine.timings.append(Timing(first_chunk, now - began, self.cached))
        self._state.report.confidence = self._confidence()

    def keep(self, said: Message) -> None:
        """Leave the session in the cache, for whatever follows `said`."""
        entry, self.entry = self.entry, None
        assert entry
        if self.plan.spec.stateless:
            self._cache.keep(entry)
        elif entry.session.overflowed:
            self._cache.discard(entry)
        else:
            self._cache.keep(entry, [*self._messages[self.start :], said], self._state.context)

    def close(self) -> None:
        if self.entry:
            self._cache.discard(self.entry)
            self.entry = None

    def _confidence(self) -> dict[str, float]:
        tokens, calibration = self.answer.tokens, self.plan.profile.calibration
        return {path: calibration(each) for path, each in value_likelihoods(tokens).items()}

    async def _seat(self) -> tuple[Session, list[Message], int]:
        """A session that has read the history, the messages that it has not, and their size."""
        log, boundary = self._state.log, self._boundary()
        if boundary > self.start or self.plan.spec.stateless:
            self.entry = self._cache.take(
                self.meter.fingerprint, self._messages[self.start : boundary]
            )
        if self.entry:
            self.cached = True
            session, new = self.entry.session, self._render(boundary, None)
            tokens = await session.measure(new)
            roomy = session.window is None or session.usage + tokens <= input_room(session.window)
            if roomy or self.start == log.turn_start:
                _require_room(session, tokens)
                return session, new, tokens
            self.close()
            self.cached = False
        self._cache.forget(self._state.context)
        self.start = await self.meter.first_visible(log, self._retry.floor)
        boundary = self._boundary()
        self.entry = await self._build(self._render(self.start, boundary))
        self.cached = self.entry.cached
        session, new = self.entry.session, self._render(boundary, None)
        self._state.handle.learn_window(self.plan.spec, session)
        tokens = await session.measure(new)
        _require_room(session, tokens)
        if self.start > self._retry.announced:
            self._retry.announced = self.start
            self._state.report.emit(ContextTrimmed(self.start))
        return session, new, tokens

    def _build(self, history: Sequence[Message]) -> Awaitable[CachedSession]:
        def create() -> Awaitable[Session]:
            return self._state.handle.create(self.plan.spec, history)

        if self.plan.spec.stateless:
            return self._cache.build(self.meter.fingerprint, self.plan.spec.api, create)
        if self.plan.request.one_shot and not history:
            return self._cache.clone_warm(self.meter.fingerprint, create)
        kind = "call" if self.plan.request.one_shot else "conversation"
        return self._cache.build(self.meter.fingerprint, kind, create)

    def _boundary(self) -> int:
        """Where the messages that the model has not answered begin."""
        index = len(self._messages)
        while index > self.start and self._messages[index - 1].role != "assistant":
            index -= 1
        return index

    def _render(self, start: int, end: int | None) -> list[Message]:
        log = self._state.log
        return [
            message
            if index >= len(log.messages)
            else self.plan.render(
                message,
                self.plan.prompt_note if index == log.turn_start else "",
                ANSWER_NOW if index == self._final_index else "",
            )
            for index, message in enumerate(self._messages[start:end], start)
            if index >= log.turn_start or not any(message is m for m in self._state.context.refused)
        ]

    def _count(self, before: int, new_tokens: int, session: Session) -> None:
        if session.counted:
            self._state.report.usage += session.counted
            return
        # The browser rolls a failed request back, so its output can only be estimated.
        written = session.usage - before - new_tokens
        if written <= 0:
            written = estimate_tokens(self.answer.guard.size)
        read = new_tokens + (0 if self.cached else before)
        self._state.report.usage += Usage(read, written, 1)


def _require_room(session: Session, tokens: int) -> None:
    """The browser would make room by silently dropping what the question is about."""
    if session.window is not None and session.usage + tokens > session.window:
        raise ContextOverflowError.of(session.usage + tokens, session.window)
