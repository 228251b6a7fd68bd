"""A turn's events, as they happen."""

import asyncio
import io
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any, Self

from pagelm._core.events import Event, PartialOutput, Retrying, StepFinished, TextDelta
from pagelm._core.results import Reply
from pagelm._runtime.report import Listener
from pagelm._runtime.waiting import ignore_outcome

Run = Callable[[Listener | None], Coroutine[Any, Any, Reply]]


class Stream:
    """A turn's events, as an async iterator. `stream()` and the `*_stream()` methods make one.

    The turn begins in `async with`, and leaving the block aborts what is still running.

    The turn does not wait for its reader. Text that has piled up comes as one `TextDelta`, and only
    the newest `PartialOutput` is kept, so a slow reader falls no further behind than one event.

    Raises:
        PagelmError: The turn failed. The events from before the failure are given first.
        RuntimeError: It is read outside `async with`, or entered twice.

    Example:
        >>> async with model.stream("Tell me a story") as stream:
        ...     async for event in stream:
        ...         box.textContent = stream.text
        >>> reply = stream.reply
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._task: asyncio.Future[Reply] | None = None
        self._events: deque[Event] = deque()
        self._unread_text: list[str] = []
        self._unread_partial: PartialOutput | None = None
        self._news = asyncio.Event()
        self._committed = ""
        self._draft = io.StringIO()

    @property
    def text(self) -> str:
        """All that the model has said, up to the last event read. `Retrying` shortens it."""
        return self._committed + self._draft.getvalue()

    @property
    def draft(self) -> str:
        """The end of `text` that is not in the history yet."""
        return self._draft.getvalue().removeprefix("\n\n")

    @property
    def reply(self) -> Reply:
        """What `prompt()` would have returned.

        Raises:
            RuntimeError: The turn has not ended, or was aborted.
            PagelmError: The turn failed.
        """
        if not self._task or not self._task.done() or self._task.cancelled():
            raise RuntimeError("The stream has no reply until it has been read to its end.")
        return self._task.result()

    async def __aenter__(self) -> Self:
        if self._task:
            raise RuntimeError("A stream can be entered once. Make a new one.")
        task = self._task = asyncio.ensure_future(self._run(self._receive))
        task.add_done_callback(self._on_done)
        try:
            await asyncio.sleep(0)  # the turn has begun, or been refused, when the block begins
            if task.done() and not self._events:
                task.result()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._task and self._task.cancel():
            await asyncio.wait([self._task])

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        if not self._task:
            raise RuntimeError("Read a stream inside `async with model.stream(...) as stream:`.")
        while True:
            if not self._events:
                self._queue_unread()
            if self._events:
                return self._deliver(self._events.popleft())
            if self._task.done():
                if not self._task.cancelled():
                    self._task.result()
                raise StopAsyncIteration
            self._news.clear()
            await self._news.wait()

    def _receive(self, event: Event) -> None:
        if isinstance(event, TextDelta):
            self._unread_text.append(event.text)
        elif isinstance(event, PartialOutput):
            self._unread_partial = event
        else:
            self._queue_unread()
            self._events.append(event)
        self._news.set()

    def _queue_unread(self) -> None:
        if self._unread_text:
            self._events.append(TextDelta("".join(self._unread_text)))
        if self._unread_partial:
            self._events.append(self._unread_partial)
        self._unread_text, self._unread_partial = [], None

    def _deliver(self, event: Event) -> Event:
        if isinstance(event, TextDelta):
            self._draft.write(event.text)
        elif isinstance(event, Retrying):
            self._draft = io.StringIO()
        elif isinstance(event, StepFinished):
            self._committed, self._draft = self.text, io.StringIO()
        return event

    def _on_done(self, task: "asyncio.Future[Reply]") -> None:
        ignore_outcome(task)
        self._news.set()
