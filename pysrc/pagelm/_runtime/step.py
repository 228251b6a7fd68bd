"""One step of a turn: asks until the model has given a complete, valid answer, and commits it."""

import asyncio
from typing import Any

from pagelm._core.errors import BackendError, ContextOverflowError, ForVisitors, OutputError
from pagelm._core.events import Retrying, StepFinished, TextDelta, ToolCalled
from pagelm._core.history.messages import Message, ToolCall, said, separator
from pagelm._core.history.records import Answered
from pagelm._core.prompting.fingerprint import digest

from .attempt import Attempt, RetryState, TurnState
from .backend import ConstraintRefusedError, SessionLostError
from .engine import logger
from .journal import TentativeJournal

_PROBLEMS_TOLD = 5
_PROBLEM_LENGTH = 200


class _RepeatedCallError(Exception):
    pass


class Step:
    """With `tools_are_done`, it makes no call, and is either an answer in words or an error."""

    def __init__(self, state: TurnState, *, tools_are_done: bool = False) -> None:
        self.output: Any = None
        self._state = state
        self._settings = state.engine.settings
        self._at_limit = len(state.log.turn_steps) >= self._settings.max_steps
        announced = min(state.context.start, state.log.turn_start)
        self._retry = RetryState(final=self._at_limit or tools_are_done, announced=announced)
        self._needs_words = tools_are_done
        self._withdrawals = self._repairs = state.plan.request.repairs_made
        self._retries = 0
        self._refused = set(state.handle.refused_constraints)
        self._rebuilt = False

    async def run(self) -> None:
        try:
            while not await self._try():
                self._state.raise_if_disposed()
        finally:
            if self._retry.repair or self._retry.final:  # the session has read what the log has not
                self._state.engine.cache.forget(self._state.context)

    async def _try(self) -> bool:
        attempt = Attempt(self._state, self._retry)
        constraint = self._constraint(attempt)
        delay = 0.0
        try:
            await attempt.run(constraint)
            # Only an answer shows that it was the constraint that the model refused.
            self._state.handle.refused_constraints |= self._refused
            await self._commit(attempt, self._accept(attempt))
            return True
        except _RepeatedCallError:
            self._retry.final = True
            self._withdraw("The model repeated the call that it had just made.")
        except OutputError as error:
            self._repair(attempt, error)
        except ContextOverflowError as error:
            self._make_room(attempt, error)
        except BackendError as error:
            delay = self._recover(attempt, error, constraint)
        finally:
            attempt.close()
        if delay:
            await asyncio.sleep(delay)
        return False

    def _constraint(self, attempt: Attempt) -> Any:
        plan, refused = attempt.plan, self._refused
        constraint = plan.dialect.constraint(plan.request.schema, answer_only=attempt.answer_only)
        if plan.request.first_constraint and not self._retry.repair:
            constraint = plan.request.first_constraint
        return None if refused and digest(constraint) in refused else constraint

    def _accept(self, attempt: Attempt) -> Message:
        log, schema = self._state.log, attempt.plan.request.schema
        message = Message("assistant", log.with_unique_ids(attempt.answer.draft.parts))
        if not message.text.strip() and (self._needs_words or not message.calls):
            if schema and attempt.answer.guard.raw.strip():
                raise attempt.answer.guard.rejection("it ended before it gave a value")
            raise BackendError("The model's reply was empty.", transient=True)
        if self._retry.final:
            parts = [part for part in message.parts if not isinstance(part, ToolCall)]
            message = Message("assistant", parts)
            self._at_limit |= not message.text.strip()
        elif message.calls and all(map(log.repeats_last_step, message.calls)):
            raise _RepeatedCallError
        if schema and not message.calls:
            self._retry.answering = True
            self.output = schema.parse(message.text)
        return message

    async def _commit(self, attempt: Attempt, message: Message) -> None:
        state = self._state
        assert attempt.entry
        session = attempt.entry.session
        shown = attempt.answer.shown
        if attempt.answer.draft.retracted:
            self._withdraw("The draft began with the model's reasoning.")
            shown = separator(state.report.text, message.text) + message.text
            state.report.emit(TextDelta(shown))
        await state.journal.append(Answered(message, self._at_limit))
        state.context.start = attempt.start
        state.context.usage, state.context.window = session.usage, session.window
        has_future = message.calls or not state.plan.request.one_shot or state.plan.spec.stateless
        if has_future and not (self._retry.repair or self._retry.final):
            attempt.keep(message)
        state.report.text += shown
        state.report.emit(StepFinished(message))
        for call in message.calls:
            state.report.emit(ToolCalled(call))

    def _repair(self, attempt: Attempt, error: OutputError) -> None:
        # While it may call tools, the model cannot be held to the schema. That is not its fault.
        was_free = attempt.plan.request.tools and not attempt.answer_only
        self._repairs += not (was_free and self._retry.answering)
        if self._repairs > self._settings.max_repairs:
            raise OutputError(
                f"{error.cause.rstrip('.')}. Gave up after {self._settings.max_repairs} repairs.",
                advice="Simplify the request, or raise max_repairs; the model's text is in `raw`.",
                raw=error.raw,
                problems=error.problems,
            ) from None
        problems = [str(problem)[:_PROBLEM_LENGTH] for problem in error.problems[:_PROBLEMS_TOLD]]
        told = "That reply was rejected:\n- " + "\n- ".join(problems) + "\nReply again, corrected."
        if attempt.plan.spec.stateless:
            pass  # a task API has no memory to be told anything in
        elif attempt.answer.complete:
            rejected = said("assistant", attempt.answer.guard.raw)
            attempt.keep(rejected)
            self._retry.repair += [rejected, said("user", told)]
        else:
            self._retry.repair.append(said("user", told))
        self._withdraw(error.cause)

    def _make_room(self, attempt: Attempt, error: ContextOverflowError) -> None:
        later_turns = [start for start in self._state.log.turn_starts if start > attempt.start]
        if later_turns:
            self._retry.floor = later_turns[len(later_turns) // 2]
        elif self._retry.repair:  # ask afresh: the prompt fitted before the rejected answers came
            self._retry.repair = []
            self._state.engine.cache.forget(self._state.context)
        else:
            raise error
        if attempt.answer.shown:
            self._withdraw(error.cause)

    def _recover(self, attempt: Attempt, error: BackendError, constraint: Any) -> float:
        """Prepare the next attempt and return how long to wait for it, or raise."""
        self._state.raise_if_disposed()
        if isinstance(error, SessionLostError):
            if self._rebuilt or not attempt.cached:
                raise error
            self._rebuilt = True
            self._state.engine.cache.forget_warm(attempt.meter.fingerprint)
        elif isinstance(error, ConstraintRefusedError) and constraint is not None:
            logger.warning("Asking again without the constraint. %s", error)
            self._refused.add(digest(constraint))
        elif not error.transient:
            raise error
        else:
            if not attempt.entry:  # the warm session may be what failed, or hung
                self._state.engine.cache.forget_warm(attempt.meter.fingerprint)
            return self._back_off(error)
        if attempt.answer.shown:
            self._withdraw(error.cause)
        return 0

    def _back_off(self, error: BackendError) -> float:
        if self._retries == self._settings.max_retries:
            ways = filter(None, dict.fromkeys([error.advice, self._way_out()]))
            raise BackendError(
                f"{error.cause} Gave up after {self._retries} retries.",
                advice=ForVisitors("Try again.", programmer=" ".join(ways)),
                transient=True,
            ) from error
        self._retries += 1
        delay = self._settings.backoff(self._retries)
        self._withdraw(error.cause, delay)
        return delay

    def _way_out(self) -> str:
        if isinstance(self._state.journal, TentativeJournal):
            return "The old answer stays. Call regenerate() again."
        return "Try again." if self._state.plan.request.one_shot else "Call resume() to go on."

    def _withdraw(self, reason: str, delay: float = 0) -> None:
        self._withdrawals += 1
        self._state.report.emit(Retrying(self._withdrawals, delay, reason))
