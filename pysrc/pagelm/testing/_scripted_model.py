"""The scripted model for Python."""

import asyncio
import copy
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pagelm._browser.model.failures import Failure, Stage, translate
from pagelm._core.errors import ContextOverflowError, PagelmError, UnavailableError
from pagelm._core.history.messages import Message, Modality, ToolCall
from pagelm._core.prompting.draft import Chunk, Draft
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.results import Availability
from pagelm._runtime.backend import (
    Backend,
    Description,
    OnProgress,
    Session,
    estimate_size,
    estimate_tokens,
)
from pagelm._runtime.backend_handle import TRIAL_ANSWER, TRIAL_CONSTRAINT

from ._script import Call, Delay, Fail, Piece, ScriptedReply, Stall, as_prompted, pieces_of

_DESTROYED = Fail("InvalidStateError", "The model execution session has been destroyed.")


@dataclass(frozen=True)
class Request:
    """One request that a `ScriptedModel` was given.

    Attributes:
        system: The session's system prompt.
        history: What the session had read before.
        messages: What it was fed now.
        constraint: The JSON Schema that the answer was held to, or None.
        examples: The worked examples that the session began with, as (question, answer).

    Example:
        >>> script = ScriptedModel(lambda request: request.text.upper())
    """

    system: str
    history: tuple[Message, ...]
    messages: tuple[Message, ...]
    constraint: Any
    examples: tuple[tuple[str, str], ...] = ()

    @property
    def text(self) -> str:
        """The text of `messages`."""
        return "\n".join(message.text for message in self.messages)


Scripted = ScriptedReply | Callable[[Request], ScriptedReply]


class ScriptedModel(Backend):
    """A back end that gives its replies in order.

    Args:
        *replies: Each is text, a `Call`, `Fail`, `Stall` or `Delay`, a list of those, a dict to
            say as JSON, or a function from the `Request` to any of these.
        default: The reply once the others have run out. Without it, such a request fails.
        availability: "downloadable" makes it need `load()`.
        tools: Whether it has native tool calls.
        modalities: The kinds of attachment that it takes.
        window: How many tokens, of four characters each, a session holds.

    Attributes:
        requests: Every `Request` so far.
        aborted: How many requests were stopped before their end.

    Example:
        >>> model = pagelm.get_model(backend=ScriptedModel("Hello"))
    """

    def __init__(
        self,
        *replies: Scripted,
        default: Scripted | None = None,
        availability: Availability = "available",
        tools: bool = False,
        modalities: Iterable[Modality] = (),
        window: int = 9216,
    ) -> None:
        self.requests: list[Request] = []
        self.aborted = 0
        self._replies = deque(replies)
        self._default = default
        self._availability = availability
        self._tools = tools
        self._modalities = frozenset(modalities)
        self._window = window
        self._sessions: set[_ScriptedSession] = set()
        self._create_faults: deque[Fail] = deque()

    @property
    def live_sessions(self) -> int:
        """How many sessions have not been destroyed."""
        return len(self._sessions)

    def add(self, *replies: Scripted) -> None:
        """Put more replies at the end of the script.

        Args:
            *replies: As the constructor takes them.

        Example:
            >>> script.add("One more thing.")
        """
        self._replies.extend(replies)

    def release(self) -> None:
        """Let every stalled reply go on.

        Example:
            >>> script.release()
        """
        for session in self._sessions:
            session.woken.set()

    def destroy_sessions(self) -> None:
        """Destroy every session, as the browser may at any moment.

        Example:
            >>> script.destroy_sessions()
            >>> script.live_sessions
            0
        """
        for session in list(self._sessions):
            session.destroy()

    def fail_next_session(self, fault: Fail | None = None) -> None:
        """Make the next attempt to create a session fail.

        Args:
            fault: The browser's error. The default is transient.

        Example:
            >>> script.fail_next_session(Fail("NotAllowedError", "Requires a user gesture."))
        """
        self._create_faults.append(fault or Fail())

    async def describe(self) -> Description:
        return Description("The scripted model")

    async def availability(self, spec: SessionSpec) -> Availability:
        await asyncio.sleep(0)
        lacking = spec.stateless or spec.modalities - self._modalities
        return "unavailable" if lacking else self._availability

    async def reads_tools(self, spec: SessionSpec) -> bool:
        return self._tools

    async def create(self, spec: SessionSpec, history: Sequence[Message]) -> Session:
        if await self.availability(spec) != "available":
            raise UnavailableError(
                "The scripted model is not loaded.", advice="Call `await model.load()`."
            )
        if self._create_faults:
            raise _error(self._create_faults.popleft(), "start")
        return _ScriptedSession(self, spec, history)

    async def download(self, spec: SessionSpec, on_progress: OnProgress) -> None:
        for fraction in (0, 0.5, 1):
            await asyncio.sleep(0)
            on_progress(fraction)
        self._availability = "available"

    def _reply_to(self, request: Request) -> list[Piece]:
        if request.constraint == TRIAL_CONSTRAINT:
            return pieces_of(TRIAL_ANSWER)
        self.requests.append(request)
        reply = self._replies.popleft() if self._replies else self._default
        if reply is None:
            return [Fail("Error", f"The script has no reply left for {request.text[:80]!r}.")]
        return pieces_of(reply(request) if callable(reply) else reply)


class _ScriptedSession(Session):
    window: int

    def __init__(self, model: ScriptedModel, spec: SessionSpec, history: Sequence[Message]) -> None:
        self.window = model._window
        self.woken = asyncio.Event()
        self.usage = _tokens(spec.system, *map("".join, spec.examples)) + estimate_size(history)
        if self.usage > self.window:
            raise ContextOverflowError.of(self.usage, self.window)
        self._model = model
        self._spec = spec
        self._history = tuple(history)
        model._sessions.add(self)

    async def generate(
        self, messages: Sequence[Message], constraint: Any
    ) -> AsyncGenerator[list[Chunk], None]:
        if (needed := self.usage + await self.measure(messages)) > self.window:
            raise ContextOverflowError.of(needed, self.window)
        spec = self._spec
        request = Request(spec.system, self._history, tuple(messages), constraint, spec.examples)
        pieces: Iterable[Piece] = self._model._reply_to(request)
        if spec.tools and not spec.native_tools:
            pieces = as_prompted(list(pieces))
        draft = Draft()
        try:
            for piece in pieces:
                if (chunk := await self._play(piece)) is not None:
                    draft.add(chunk)
                    yield [chunk]
        except (asyncio.CancelledError, GeneratorExit):
            self._model.aborted += 1
            raise
        answer = Message("assistant", draft.parts)
        self._history += (*messages, answer)
        self.usage = needed + estimate_size([answer])

    async def measure(self, messages: Sequence[Message]) -> int:
        await self._pause(0)
        return estimate_size(messages)

    async def clone(self) -> Session:
        await self._pause(0)
        return _ScriptedSession(self._model, self._spec, self._history)

    def destroy(self) -> None:
        self._model._sessions.discard(self)
        self.woken.set()

    async def _play(self, piece: Piece) -> Chunk | None:
        if isinstance(piece, Stall) and self in self._model._sessions:
            self.woken.clear()
            await self.woken.wait()
        await self._pause(piece.seconds if isinstance(piece, Delay) else 0)
        if isinstance(piece, Fail):
            raise _error(piece, "request")
        if isinstance(piece, Call):
            return ToolCall(piece.id, piece.name, copy.deepcopy(piece.arguments))
        return piece if isinstance(piece, str) and piece else None

    async def _pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        if self not in self._model._sessions:
            raise _error(_DESTROYED, "request")


def _error(fault: Fail, stage: Stage) -> PagelmError:
    return translate(Failure(fault.name, fault.message), stage)


def _tokens(*texts: str) -> int:
    return sum(estimate_tokens(len(text)) for text in texts)
