"""The stored batch as this tab sees it, while other tabs may be working on it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from pagelm import BusyError, InputError
from pagelm._app.saved_state import database

from .saved_batch import Batch, app_shelf, stored_batch
from .saved_rows import BatchHeader

_LOCK = "batch"


class SharedBatch:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self.batch: Batch | None = None
        self.elsewhere = False  # whether another tab is working on it
        self.news: asyncio.Queue[str] = asyncio.Queue()
        self._on_change = on_change
        self._turn = asyncio.Lock()

    @property
    def is_busy(self) -> bool:
        return self._turn.locked()

    async def reload(self) -> None:
        self.batch = await stored_batch(app_shelf(), self.batch)
        self.elsewhere = await database().is_locked(_LOCK) and not self.is_busy
        self._on_change()

    async def catch_up(self) -> None:
        """Wait for the other tabs' news: the numbers of changed rows, or anything else."""
        heard = [await self.news.get(), *(self.news.get_nowait() for _ in range(self.news.qsize()))]
        news = {word for each in heard for word in each.split()}
        rows = [int(each) for each in news if each.isdecimal()]
        if len(rows) < len(news) and not self.is_busy:
            await self.reload()
        elif batch := self.batch:
            await batch.refresh(index for index in rows if index < batch.header.size)
            self._on_change()

    async def sweep(self) -> None:
        """Delete what a reading left behind, if its page was closed before it had made a batch."""
        with suppress(BusyError):
            async with self.alone():
                if not self.batch:
                    await Batch(app_shelf(), BatchHeader()).remove()

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        """Keep other tabs out, and start from what they have stored."""
        async with self._turn, AsyncExitStack() as stack:
            try:
                await stack.enter_async_context(database().lock(_LOCK))
            except BusyError:
                raise BusyError("Another tab is working on the batch. Pause it there.") from None
            stack.callback(self._on_change)
            await self.reload()
            yield

    @asynccontextmanager
    async def owned(self) -> AsyncIterator[Batch]:
        """The batch that the user is looking at, for this tab alone."""
        shown = self.batch
        async with self.alone():
            if not self.batch or self.batch is not shown:
                raise InputError("That batch has been replaced or removed.")
            yield self.batch
