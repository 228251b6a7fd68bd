"""Runs a step's tool calls, and sees to it that each gets exactly one result."""

import asyncio
import inspect
import traceback
from collections.abc import Sequence
from typing import Any

from pagelm._core.errors import OutputError, PagelmError
from pagelm._core.events import ToolFinished
from pagelm._core.history import outcomes
from pagelm._core.history.log import CallState
from pagelm._core.history.messages import Message, ToolCall, ToolResult
from pagelm._core.history.records import Asked, Finished, Started
from pagelm._core.prompting.dialects import result_text
from pagelm._core.schema import to_json
from pagelm._core.tools import AnyTool, keyword_arguments

from .attempt import TurnState
from .backend_handle import answered
from .context import TokenMeter
from .engine import logger
from .journal import Journal
from .waiting import deadline, ignore_outcome, uninterrupted

_LONGEST_ERROR = 500
# An error would be no shorter than a result of this many characters.
_ALWAYS_FITS = 200
_NEVER_FITS = 1024 * 1024


class CallRunner:
    def __init__(self, turn_state: TurnState) -> None:
        self._turn_state = turn_state
        self._journal = turn_state.journal
        self._fitting = asyncio.Lock()

    async def run(self, states: Sequence[CallState]) -> None:
        """Settle these open calls, or ask for the approval that they need."""
        prepared = [(state, self._prepare(state)) for state in states]
        asking = [
            state
            for state, plan in prepared
            if isinstance(plan, tuple) and plan[0].requires_approval and not state.approved
        ]
        if asking:
            await self._journal.append(Asked(tuple(state.call.id for state in asking)))
        tasks = [
            asyncio.ensure_future(self._settle(state, plan))
            for state, plan in prepared
            if state not in asking
        ]
        if not tasks:
            return
        try:
            await asyncio.wait(tasks)
        except asyncio.CancelledError:
            for task in tasks:
                task.cancel()
            await uninterrupted(asyncio.wait(tasks))
            raise
        finally:
            for task in tasks:
                ignore_outcome(task)
        for task in tasks:
            task.result()

    def _prepare(self, state: CallState) -> ToolResult | tuple[AnyTool, dict[str, Any]]:
        """The tool and its arguments, or the result of a call that is not to run."""
        call, tools = state.call, self._turn_state.plan.request.tools
        defined = tools.get(call.name)
        if call.id in self._journal.unsaved:
            return self._journal.unsaved[call.id]
        if state.started and not (defined and defined.idempotent):
            return _failed(call, outcomes.OUTCOME_UNKNOWN)
        if not defined:
            known = f"The tools are: {', '.join(tools)}." if tools else "There are no tools."
            return _failed(call, f"Unknown tool {call.name!r}. {known}")
        if self._turn_state.log.repeats_last_step(call):
            return _failed(call, outcomes.REPEATED)
        try:
            return defined, keyword_arguments(defined, call.arguments)
        except OutputError as error:
            return _failed(call, f"Invalid arguments: {error}")
        except Exception as error:  # a hinted type's own constructor can raise anything
            return _failed(
                call, f"The arguments could not be converted: {_described(error)}", error
            )

    async def _settle(
        self, state: CallState, plan: ToolResult | tuple[AnyTool, dict[str, Any]]
    ) -> None:
        call = state.call
        if isinstance(plan, tuple):
            await self._journal.append(Started(call.id))
            result = await self._execute(call, *plan)
        else:
            result = plan
        async with self._fitting:  # or two results could both count on the same room
            if not await self._fits(result):
                size = len(result_text(result))
                result = self._journal.unsaved[call.id] = _failed(
                    call,
                    f"{outcomes.RAN_BUT} its result ({size} characters) is too large for the "
                    "model's context window.",
                )
            await finish(self._journal, result)
        self._turn_state.report.emit(ToolFinished(result))

    async def _execute(
        self, call: ToolCall, defined: AnyTool, keywords: dict[str, Any]
    ) -> ToolResult:
        # In a task of its own, so that a tool that ignores cancellation cannot hold up the turn.
        task = asyncio.ensure_future(_invoke(call, defined, keywords))
        try:
            async with deadline(defined.timeout):
                await asyncio.wait([task])
        except TimeoutError:
            pass
        finally:
            if task.done() and not task.cancelled():
                self._journal.unsaved[call.id] = task.result()
            timed_out = task.cancel()
        if call.id not in self._journal.unsaved:
            cause = f"timed out after {defined.timeout:g} seconds" if timed_out else "was cancelled"
            message = f"The tool {cause}. It may have taken effect."
            self._journal.unsaved[call.id] = _failed(call, message)
        return self._journal.unsaved[call.id]

    async def _fits(self, result: ToolResult) -> bool:
        turn_state, size = self._turn_state, len(result_text(result))
        if not _ALWAYS_FITS < size <= _NEVER_FITS:
            return size <= _ALWAYS_FITS
        meter = TokenMeter(turn_state.engine, turn_state.handle, turn_state.plan)
        try:
            turn = [*turn_state.log.turn, Message("tool", [result])]
            return await answered(meter.fits(turn), turn_state.engine.settings.timeout)
        except PagelmError:  # the next step meets the same fault, and knows what to do about it
            return True


async def finish(journal: Journal, result: ToolResult) -> None:
    def still_open() -> bool:
        return any(state.call.id == result.call_id for state in journal.log.open_calls)

    await journal.append(Finished(result), when=still_open)
    journal.unsaved.pop(result.call_id, None)


def result_without_running(journal: Journal, state: CallState, why_not_run: str) -> ToolResult:
    call = state.call
    error = outcomes.OUTCOME_UNKNOWN if state.started else why_not_run
    return journal.unsaved.get(call.id) or ToolResult(call.id, call.name, None, error)


async def _invoke(call: ToolCall, defined: AnyTool, keywords: dict[str, Any]) -> ToolResult:
    try:
        value = defined.function(**keywords)
        if inspect.isawaitable(value):
            value = await value
    except (Exception, SystemExit) as error:
        return _failed(call, _described(error), error)
    try:
        result = ToolResult(call.id, call.name, to_json(value))
        result_text(result)  # Python refuses to write out an integer of thousands of digits
    except Exception as error:
        return _failed(call, f"{outcomes.RAN_BUT} its result is not JSON: {error}")
    return result


def _failed(call: ToolCall, message: str, cause: BaseException | None = None) -> ToolResult:
    if len(message) > _LONGEST_ERROR:
        message = message[:_LONGEST_ERROR] + "…"
    logger.warning("Tool call %s to %r failed: %s", call.id, call.name, message, exc_info=cause)
    return ToolResult(call.id, call.name, None, message)


def _described(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(error)).strip()
