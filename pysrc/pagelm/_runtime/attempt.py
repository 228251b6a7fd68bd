"""One request to the model: finds a session, feeds it only what is new, and reads the answer."""

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pagelm._core.brief import Plan
from pagelm._core.dialects import ANSWER_NOW, PromptedDialect
from pagelm._core.errors import BackendError, ContextOverflowError
from pagelm._core.events import ContextTrimmed
from pagelm._core.log import Log
from pagelm._core.messages import Message
from pagelm._core.results import Timing, Usage

from .answer import Answer
from .backend import Session, estimate_tokens
from .cache import Entry
from .context import Context, Ruler, input_room
from .engine import Engine
from .journal import Journal
from .probe import Probe
from .report import Report
from .waiting import deadline


@dataclass(frozen=True)
class Scene:
    """What the steps of one turn have in common."""

    engine: Engine
    probe: Probe
    plan: Plan
    journal: Journal
    context: Context
    report: Report
    raise_if_disposed: Callable[[], None]

    @property
    def log(self) -> Log:
        return self.journal.log


@dataclass
class Ask:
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
    def __init__(self, scene: Scene, ask: Ask) -> None:
        self.plan = plan = scene.plan.without_native_tools() if ask.final else scene.plan
        self.ruler = Ruler(scene.engine, scene.probe, plan)
        self.start = max(min(scene.context.start, scene.log.turn_start), ask.floor)
        self.entry: Entry | None = None
        self.cached = False
        self.answer_only = ask.final or ask.answering
        typed = plan.brief.schema is not None
        json = typed or isinstance(plan.dialect, PromptedDialect)
        self.answer = Answer(scene.report, plan.dialect.decoder(), json=json, partials=typed)
        self._scene = scene
        self._ask = ask
        self._cache = scene.engine.cache
        self._messages = [*scene.log.messages, *ask.repair]
        self._final_index = len(scene.log.messages) - 1 if ask.final else None

    async def run(self, constraint: Any) -> None:
        timeout, began = self._scene.engine.settings.timeout, time.monotonic()
        try:
            async with deadline(timeout) as extend:
                session, new, new_tokens = await self._seat()
                extend()
                before = session.usage
                try:
                    await self.answer.read(session.generate(new, constraint), extend)
                finally:
                    self._count(before, new_tokens, session.usage)
        except TimeoutError:
            message = f"The model sent nothing for {timeout:g} seconds (the `timeout` option)."
            raise BackendError(message, transient=True) from None
        now = time.monotonic()
        first_chunk = (self.answer.first_chunk_at or now) - began
        self._scene.engine.timings.append(Timing(first_chunk, now - began, self.cached))

    def keep(self, said: Message) -> None:
        """Leave the session in the cache, for whatever follows `said`."""
        entry, self.entry = self.entry, None
        assert entry
        if self.plan.spec.stateless:
            self._cache.keep(entry)
        elif entry.session.overflowed:
            self._cache.discard(entry)
        else:
            self._cache.keep(entry, [*self._messages[self.start :], said], self._scene.context)

    def close(self) -> None:
        if self.entry:
            self._cache.discard(self.entry)
            self.entry = None

    async def _seat(self) -> tuple[Session, list[Message], int]:
        """A session that has read the history, the messages that it has not, and their size."""
        log, boundary = self._scene.log, self._boundary()
        if boundary > self.start or self.plan.spec.stateless:
            self.entry = self._cache.take(
                self.ruler.fingerprint, self._messages[self.start : boundary]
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
        self._cache.forget(self._scene.context)
        self.start = await self.ruler.first_visible(log, self._ask.floor)
        boundary = self._boundary()
        self.entry = await self._build(self._render(self.start, boundary))
        self.cached = self.entry.cached
        session, new = self.entry.session, self._render(boundary, None)
        self._scene.probe.learn_window(self.plan.spec, session)
        tokens = await session.measure(new)
        _require_room(session, tokens)
        if self.start > self._ask.announced:
            self._ask.announced = self.start
            self._scene.report.emit(ContextTrimmed(self.start))
        return session, new, tokens

    def _build(self, history: Sequence[Message]) -> Awaitable[Entry]:
        def create() -> Awaitable[Session]:
            return self._scene.probe.backend.create(self.plan.spec, history)

        if self.plan.spec.stateless:
            return self._cache.build(self.ruler.fingerprint, self.plan.spec.api, create)
        if self.plan.brief.one_shot and not history:
            return self._cache.clone_warm(self.ruler.fingerprint, create)
        kind = "call" if self.plan.brief.one_shot else "conversation"
        return self._cache.build(self.ruler.fingerprint, kind, create)

    def _boundary(self) -> int:
        """Where the messages that the model has not answered begin."""
        index = len(self._messages)
        while index > self.start and self._messages[index - 1].role != "assistant":
            index -= 1
        return index

    def _render(self, start: int, end: int | None) -> list[Message]:
        log = self._scene.log
        return [
            message
            if index >= len(log.messages)
            else self.plan.render(
                message,
                self.plan.prompt_note if index == log.turn_start else "",
                ANSWER_NOW if index == self._final_index else "",
            )
            for index, message in enumerate(self._messages[start:end], start)
            if index >= log.turn_start or not any(message is m for m in self._scene.context.refused)
        ]

    def _count(self, before: int, new_tokens: int, after: int) -> None:
        # The browser rolls a failed request back, so its output can only be estimated.
        written = after - before - new_tokens
        if written <= 0:
            written = estimate_tokens(self.answer.guard.size)
        read = new_tokens + (0 if self.cached else before)
        self._scene.report.usage += Usage(read, written, 1)


def _require_room(session: Session, tokens: int) -> None:
    """The browser would make room by silently dropping what the question is about."""
    if session.window is not None and session.usage + tokens > session.window:
        raise ContextOverflowError.of(session.usage + tokens, session.window)
