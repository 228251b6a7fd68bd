"""Deadlines, pauses, and work that outlives the cancellation of one caller."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Generator
from contextlib import asynccontextmanager
from typing import Any, Generic, TypeVar

T = TypeVar("T")

# Pyodide holds a cancelled timer's proxy until the timer is due, so timers are kept short.
_LONGEST_TIMER = 0.5
_SECONDS_BETWEEN_PAUSES = 0.01


class Pacer:
    """Awaited between the steps of a long job, it lets the page paint and take input."""

    def __init__(self) -> None:
        self._paused = time.monotonic()

    async def __call__(self) -> None:
        task = asyncio.current_task()
        is_cancelled = task and task.cancelling()  # which takes effect only at a pause
        if is_cancelled or time.monotonic() - self._paused > _SECONDS_BETWEEN_PAUSES:
            await asyncio.sleep(0)
            self._paused = time.monotonic()


async def with_pauses(steps: Generator[None, None, T]) -> T:
    """The result of a long job that yields wherever it may be paused."""
    pause = Pacer()
    while True:
        try:
            next(steps)
        except StopIteration as end:
            result: T = end.value
            return result
        await pause()


@asynccontextmanager
async def deadline(seconds: float) -> AsyncIterator[Callable[[], None]]:
    """Like `asyncio.timeout`, but yields a function that starts the count again at no cost."""
    loop = asyncio.get_running_loop()
    due = loop.time() + seconds
    timer: asyncio.TimerHandle

    def extend() -> None:
        nonlocal due
        due = loop.time() + seconds

    def check() -> None:
        nonlocal timer
        if (left := due - loop.time()) > 0:
            timer = loop.call_later(min(left, _LONGEST_TIMER), check)
        else:
            timeout.reschedule(loop.time())

    async with asyncio.timeout(None) as timeout:
        timer = loop.call_later(min(seconds, _LONGEST_TIMER), check)
        try:
            yield extend
        finally:
            timer.cancel()


async def uninterrupted(work: Coroutine[Any, Any, T]) -> T:
    """Finish `work` even if the caller is cancelled, and only then let the cancellation through."""
    task = asyncio.ensure_future(work)
    cancellation = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancellation = error
    if cancellation:
        ignore_outcome(task)
        raise cancellation
    return task.result()


def ignore_outcome(task: "asyncio.Future[Any]") -> None:
    """Keep asyncio from logging the error of a finished task that nobody waits for."""
    if not task.cancelled():
        task.exception()


class Shared(Generic[T]):
    """One run of `work` for all who ask while it runs. It stops when the last of them leaves."""

    def __init__(self, work: Callable[[], Coroutine[Any, Any, T]]) -> None:
        self._work = work
        self._task: asyncio.Future[T] | None = None
        self._callers = 0

    async def __call__(self) -> T:
        if self._task is None or self._task.done():
            self._task = asyncio.ensure_future(self._work())
            self._task.add_done_callback(ignore_outcome)
        task = self._task
        self._callers += 1
        try:
            await asyncio.wait([task])
            return task.result()
        finally:
            self._callers -= 1
            if not self._callers and not task.done():
                self._task = None
                task.cancel()
                await asyncio.wait([task])
