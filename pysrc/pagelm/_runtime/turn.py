"""The loop. It does what the end of the log calls for, so starting and resuming are one path."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

from pagelm._core.errors import (
    BackendError,
    ContextOverflowError,
    ForVisitors,
    InputError,
    PagelmError,
    StorageError,
    UnavailableError,
)
from pagelm._core.events import Retrying, StepFinished, TextDelta
from pagelm._core.history.log import Log, NextAction
from pagelm._core.history.messages import Media, Message, Modality, modality
from pagelm._core.history.outcomes import CANCELLED, DENIED_BY_NEW_PROMPT, OVERTAKEN
from pagelm._core.history.records import (
    Answered,
    Attached,
    Failed,
    Finished,
    Prompted,
    Record,
    Refused,
    Rewound,
)
from pagelm._core.prompting.plan import PromptPlan
from pagelm._core.prompting.request import TurnRequest
from pagelm._core.results import Reply, Status

from .attempt import TurnState
from .backend import CannotStartError, Session
from .backend_handle import BackendHandle
from .calls import CallRunner, finish, result_without_running
from .context import Context, TokenMeter
from .engine import Engine, logger
from .journal import Journal, TentativeJournal
from .report import Listener, Report
from .step import Step
from .waiting import uninterrupted

_WORK = (NextAction.GENERATE, NextAction.RUN_TOOLS)
_SUSPECTS_TRIED_ALONE = 3

# Answers the log's latest prompt from the documents that it names.
FromDocuments = Callable[[Log, Report], Awaitable[Answered]]


class Turn:
    """The caller holds the journal."""

    def __init__(
        self,
        engine: Engine,
        journal: Journal,
        context: Context,
        request: TurnRequest,
        listener: Listener | None,
        from_documents: FromDocuments | None = None,
    ) -> None:
        self._engine = engine
        self._journal = journal
        self._context = context
        self._request = request
        self._from_documents = from_documents
        self._report = Report(listener)
        self._raise_if_disposed = engine.cache.disposal_check()
        self._handle: BackendHandle | None = None
        self._last_step: Step | None = None
        self._replacing: TentativeJournal | None = None

    async def start(
        self,
        handle: BackendHandle,
        prompt: Message,
        keep: int | None = None,
        documents: Sequence[Attached] = (),
    ) -> Reply:
        """`prompt` takes the place of what follows the first `keep` messages."""
        state = self._state_for(handle, [prompt])
        if keep is not None or state.log.open_calls:  # neither comes back if the prompt is refused
            await self._require_room(state, prompt)
        if keep is None:
            await self._run_approved(state)
        await uninterrupted(self._commit(prompt, keep, documents))
        try:
            return await self._run(state)
        except ContextOverflowError:
            # A prompt that can never be answered would block resume(). An edit stays, since what
            # it replaced is gone.
            if keep is None and not state.log.turn_steps:
                await self._journal.append(Rewound(state.log.turn_start))
            raise

    async def regenerate(self) -> Reply:
        """Write the last answer again. The old one goes only together with the new one's coming."""
        rewound = Rewound(len(self._journal.log.messages) - 1)
        self._journal = self._replacing = TentativeJournal(self._journal, rewound)
        return await self.resume()

    async def resume(self) -> Reply:
        log = self._journal.log
        if log.next_action() in _WORK:
            async with self._closing_calls_if_cancelled():
                handle = await self._engine.ready()
            return await self._run(self._state_for(handle, log.turn))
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

    async def _run_approved(self, state: TurnState) -> None:
        """An approval holds even if a new prompt comes before resume()."""
        async with self._closing_calls_if_cancelled():
            await CallRunner(state).run([call for call in state.log.open_calls if call.approved])

    async def _commit(
        self, prompt: Message, keep: int | None, documents: Sequence[Attached]
    ) -> None:
        """One transaction, so that nothing is dropped or denied for a prompt that is not stored."""
        journal, schema = self._journal, self._request.schema
        ids = tuple(each.id for each in documents)
        prompted = Prompted(prompt, schema.json_schema if schema else None, ids)
        new = [each for each in documents if each.id not in journal.log.attached]
        if keep is not None:
            await journal.append(Rewound(keep), *new, prompted)
            self._context.reset_view()
        else:
            while not await self._commit_after_open_calls(new, prompted):
                pass
        journal.unsaved.clear()

    async def _commit_after_open_calls(self, new: list[Attached], prompted: Prompted) -> bool:
        """False if a decision about one of the calls was stored first."""
        journal, length = self._journal, self._journal.log.length
        closings = [
            result_without_running(
                journal, call, DENIED_BY_NEW_PROMPT if call.pending else OVERTAKEN
            )
            for call in journal.log.open_calls
        ]
        records: list[Record] = [*map(Finished, closings), *new, prompted]
        await journal.append(*records, when=lambda: journal.log.length == length)
        return any(message is prompted.message for message in journal.log.messages[-1:])

    async def _run(self, state: TurnState) -> Reply:
        async with self._closing_calls_if_cancelled():
            while (action := state.log.next_action()) in _WORK:
                state.raise_if_disposed()
                if action is NextAction.RUN_TOOLS:
                    ready = [call for call in state.log.open_calls if not call.pending]
                    await CallRunner(state).run(ready)
                else:
                    state = await self._step_in_any_dialect(state)
        return self._reply()

    async def _step_in_any_dialect(self, state: TurnState) -> TurnState:
        """A model may offer native tools and then fail with them, and they can be prompted."""
        try:
            await self._step(state)
        except PagelmError as error:
            if isinstance(error, CannotStartError) and state.plan.native:
                state.handle.learn(f"A request with tools failed. {error.cause}", tools=False)
                return self._state_for(state.handle, state.log.turn)
            if self._is_replacing or isinstance(error, StorageError):
                raise
            if not _is_refusal(error):
                await self._mark(Failed(error.cause))
                raise
            state.raise_if_disposed()
            if not await self._step_past_the_cause(state):
                if state.log.turn_start not in state.log.refused:
                    await self._mark(Refused((state.log.turn_start,)))
                raise
        return state

    @property
    def _is_replacing(self) -> bool:
        return self._replacing is not None and not self._replacing.confirmed

    async def _step(self, state: TurnState) -> None:
        log = state.log
        if self._from_documents and log.documents_of(log.turn_start):
            answered = await self._from_documents(log, self._report)
            await state.journal.append(answered)
            self._report.text = answered.message.text
            self._report.emit(TextDelta(answered.message.text))
            self._report.emit(StepFinished(answered.message))
            return
        refused = [log.messages[index] for index in sorted(log.left_out())]
        if refused != self._context.refused:  # its session may have read one of them
            self._engine.cache.forget(self._context)
        self._context.refused = refused
        self._last_step = Step(state, tools_are_done=self._is_replacing and bool(log.turn_steps))
        await self._last_step.run()

    async def _step_past_the_cause(self, state: TurnState) -> bool:
        """Two refusals in a row may be due to an earlier turn that has no answer.

        Such a turn is marked only if the model answers once it is left out.
        """
        log = state.log
        if log.refused.isdisjoint(log.turn_starts[-2:]) or log.documents_of(log.turn_start):
            return False
        suspects = sorted({*log.unanswered_turns()} - log.refused - {log.turn_start})
        alone = [(start,) for start in suspects[::-1][:_SUSPECTS_TRIED_ALONE]]
        for number, turns in enumerate(filter(None, dict.fromkeys([*alone, (*suspects,)])), 1):
            self._report.emit(Retrying(number, 0, "The model may be refusing an earlier turn."))
            without = TentativeJournal(state.journal, Refused(turns))
            try:
                await self._step(replace(state, journal=without))
            except (BackendError, InputError):
                state.raise_if_disposed()
            else:
                return True
        return False

    async def _mark(self, record: Refused | Failed) -> None:
        try:
            await self._journal.append(record)
        except StorageError as error:  # the caller is about to hear of the error itself
            logger.warning("Why a turn ended could not be stored. %s", error)

    @asynccontextmanager
    async def _closing_calls_if_cancelled(self) -> AsyncIterator[None]:
        try:
            yield
        except asyncio.CancelledError:
            await uninterrupted(self._close_calls())
            raise

    async def _close_calls(self) -> None:
        try:
            for call in self._journal.log.open_calls:
                await finish(self._journal, result_without_running(self._journal, call, CANCELLED))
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
        seen = _modalities(turn).union(self._journal.log.modalities)
        readable = frozenset(kind for kind in seen if getattr(known, kind))
        base = replace(self._engine.settings.base_spec, modalities=readable)
        if self._request.predictable and known.sampling_mode and not self._engine.settings.sampling:
            base = replace(base, options={**base.options, "samplingMode": "most-predictable"})
        plan = PromptPlan(
            self._request, base, native_tools=bool(known.tools), profile=handle.profile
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
            confidence=self._report.confidence,
        )

    def _output(self) -> Any:
        if self._last_step:
            return self._last_step.output
        return self._request.schema.parse(self._report.text) if self._request.schema else None


def _is_refusal(error: PagelmError) -> bool:
    return not error.transient if isinstance(error, BackendError) else isinstance(error, InputError)


def _modalities(messages: Sequence[Message]) -> set[Modality]:
    return {modality(part) for m in messages for part in m.parts if isinstance(part, Media)}
