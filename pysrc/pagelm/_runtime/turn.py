"""The loop. It does what the end of the log calls for, so starting and resuming are one path."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from pagelm._core.errors import ContextOverflowError, ForVisitors, StorageError, UnavailableError
from pagelm._core.history.log import NextAction
from pagelm._core.history.messages import Media, Message, Modality, modality
from pagelm._core.history.records import Prompted, Rewound
from pagelm._core.prompting.plan import PromptPlan
from pagelm._core.prompting.request import TurnRequest
from pagelm._core.results import Reply, Status

from .attempt import TurnState
from .backend import RefusedError, Session
from .backend_handle import BackendHandle
from .calls import CallRunner, close_calls
from .context import Context, TokenMeter
from .engine import Engine, logger
from .journal import Journal
from .report import Listener, Report
from .step import Step
from .waiting import uninterrupted

_WORK = (NextAction.GENERATE, NextAction.RUN_TOOLS)


class Turn:
    """The caller holds the journal."""

    def __init__(
        self,
        engine: Engine,
        journal: Journal,
        context: Context,
        request: TurnRequest,
        listener: Listener | None,
    ) -> None:
        self._engine = engine
        self._journal = journal
        self._context = context
        self._request = request
        self._report = Report(listener)
        self._raise_if_disposed = engine.cache.disposal_check()
        self._handle: BackendHandle | None = None
        self._last_step: Step | None = None

    async def start(self, handle: BackendHandle, prompt: Message, keep: int | None = None) -> Reply:
        """`prompt` takes the place of what follows the first `keep` messages."""
        state = self._state_for(handle, [prompt])
        if keep is not None or state.log.open_calls:  # neither comes back if the prompt is refused
            await self._require_room(state, prompt)
        await uninterrupted(self._commit(prompt, keep))
        try:
            return await self._run(state)
        except ContextOverflowError:
            if not state.log.turn_steps:  # a prompt that can never be answered would block resume()
                await self._journal.append(Rewound(state.log.turn_start))
            raise

    async def resume(self) -> Reply:
        log = self._journal.log
        if log.next_action() in _WORK:
            return await self._run(self._state_for(await self._engine.ready(), log.turn))
        if log.next_action() is NextAction.NOTHING and log.messages:
            self._report.text = log.messages[-1].text
        return self._reply()

    async def _require_room(self, state: TurnState, prompt: Message) -> None:
        async def measure(session: Session) -> None:
            rendered = state.plan.render(prompt, state.plan.prompt_note)
            needed = session.usage + await session.measure([rendered])
            if session.window is not None and needed > session.window:
                raise ContextOverflowError.of(needed, session.window)

        await TokenMeter(self._engine, state.handle, state.plan).with_retries(measure)

    async def _commit(self, prompt: Message, keep: int | None) -> None:
        if keep is not None:
            await self._journal.append(Rewound(keep))
            self._context.reset_view()
        await close_calls(self._journal, "Denied: the user sent a new message instead.")
        schema = self._request.schema
        await self._journal.append(Prompted(prompt, schema.json_schema if schema else None))

    async def _run(self, state: TurnState) -> Reply:
        try:
            while (action := state.log.next_action()) in _WORK:
                state.raise_if_disposed()
                if action is NextAction.RUN_TOOLS:
                    await CallRunner(state).run()
                else:
                    self._last_step = Step(state)
                    await self._last_step.run()
        except asyncio.CancelledError:
            await uninterrupted(self._close_after_cancel())
            raise
        except RefusedError:
            unanswered = takewhile(
                lambda message: message.role == "user", reversed(state.log.messages)
            )
            self._context.refused += unanswered
            raise
        return self._reply()

    async def _close_after_cancel(self) -> None:
        try:
            await close_calls(self._journal, "The turn was cancelled before this call ran.")
        except StorageError as error:  # the next prompt or resume() settles them
            logger.warning("A cancelled turn's calls could not be closed. %s", error)

    def _state_for(self, handle: BackendHandle, turn: Sequence[Message]) -> TurnState:
        known = handle.capabilities
        for kind in _modalities(turn):
            if not getattr(known, kind):
                raise UnavailableError(
                    f"{known.name or 'This model'} does not take {kind} input.",
                    advice=ForVisitors(
                        "Leave out the attachment.",
                        programmer="Leave out the attachment, or use a model whose "
                        f"capabilities.{kind} is true.",
                    ),
                )
        seen = _modalities([*self._journal.log.messages, *turn])
        readable = frozenset(kind for kind in seen if getattr(known, kind))
        base = replace(self._engine.settings.base_spec, modalities=readable)
        plan = PromptPlan(
            self._request, base, native_tools=bool(known.tools), coached=handle.is_fallback
        )
        self._handle = handle
        return TurnState(
            self._engine,
            handle,
            plan,
            self._journal,
            self._context,
            self._report,
            self._raise_if_disposed,
        )

    def _reply(self) -> Reply:
        log = self._journal.log
        status: Status = (
            "needs_approval" if log.pending else "step_limit" if log.ended_at_limit else "done"
        )
        return Reply(
            text=self._report.text,
            output=None if log.pending else self._output(),
            status=status,
            messages=tuple(log.turn),
            usage=self._report.usage,
            backend=self._handle.name if self._handle else self._engine.capabilities.backend,
            api=self._request.api,
        )

    def _output(self) -> Any:
        if self._last_step:
            return self._last_step.output
        return self._request.schema.parse(self._report.text) if self._request.schema else None


def _modalities(messages: Sequence[Message]) -> set[Modality]:
    return {modality(part) for m in messages for part in m.parts if isinstance(part, Media)}
