"""Keeps a log and its stored copy in step. A record counts only once it is stored."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from pagelm._core.errors import StorageError, about_conversation
from pagelm._core.history.log import Log
from pagelm._core.history.messages import ToolResult
from pagelm._core.history.records import Record, Rewound

from .store import StoredLog
from .store.rows import reading, title_from
from .waiting import uninterrupted


class Journal:
    """A one-shot call's journal, which nobody else can see and nothing outlives."""

    def __init__(self) -> None:
        self.log = Log()
        # What tools have returned and the log does not hold yet, by call id.
        self.unsaved: dict[str, ToolResult] = {}

    @asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        """Be the only writer, with the log up to date."""
        yield

    async def append(self, *records: Record, when: Callable[[], bool] = lambda: True) -> None:
        """Add all of `records` or none. `when` is asked once no other write is under way."""
        if when():
            for record in records:
                self.log.apply(record)


class TentativeJournal(Journal):
    """Shows `journal` with one more record, which is stored only together with the next."""

    def __init__(self, journal: Journal, record: Record) -> None:
        self.log = journal.log.after(record)
        self.unsaved = journal.unsaved
        self._journal = journal
        self._waiting = [record]

    @property
    def confirmed(self) -> bool:
        return not self._waiting

    async def append(self, *records: Record, when: Callable[[], bool] = lambda: True) -> None:
        await uninterrupted(self._append(records, when))

    async def _append(self, records: Sequence[Record], when: Callable[[], bool]) -> None:
        await self._journal.append(*self._waiting, *records, when=when)
        self._waiting, self.log = [], self._journal.log


class StoredJournal(Journal):
    def __init__(self, id: str, stored: StoredLog) -> None:
        super().__init__()
        # Rises whenever something that another writer did is read.
        self.outside_changes = 0
        self._id = id
        self._stored = stored
        self._unapplied: deque[Record] = deque()
        self._io = asyncio.Lock()
        self._holders = 0
        self._locked = False
        self._hold = AsyncExitStack()

    async def refresh(self) -> None:
        async with self._io:
            await self._read_new()

    @asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        # Holders are counted, so that a call can be approved while its turn runs other tools.
        self._holders += 1
        try:
            await uninterrupted(self._lock())
            yield
        finally:
            self._holders -= 1
            await uninterrupted(self._unlock())

    async def append(self, *records: Record, when: Callable[[], bool] = lambda: True) -> None:
        await uninterrupted(self._append(records, when))

    async def begin_with(self, records: Sequence[Record]) -> None:
        """Store a whole history in one transaction, so that a reload cannot leave half of it."""
        async with self.held(), self._io:
            if self.log.length:
                raise StorageError(
                    about_conversation(self._id, "already has a history."),
                    advice="Give the branch another id.",
                )
            if records:
                await self._stored.append(*records)
                self.log = Log(records)

    async def _append(self, records: Sequence[Record], when: Callable[[], bool]) -> None:
        async with self._io:
            if not when():
                return
            first, *more = records
            if more:
                self.log.after(*records)
            else:
                self.log.check(first)
            await self._stored.append(*records, outdated_title=self._title_dropped_by(first))
            for record in records:
                self.log.apply(record)

    def _title_dropped_by(self, record: Record) -> str:
        if not isinstance(record, Rewound):
            return ""
        for start in self.log.turn_starts:
            if title := title_from(self.log.messages[start]):
                return title if start >= record.keep else ""
        return ""

    async def _lock(self) -> None:
        async with self._io:
            if not self._locked:
                await self._hold.enter_async_context(self._stored.lock())
                self._locked = True
            await self._read_new()

    async def _unlock(self) -> None:
        async with self._io:
            if not self._holders:
                self._locked = False
                await self._hold.aclose()

    async def _read_new(self) -> None:
        starts_over, records = await self._stored.read_new()
        self.outside_changes += bool(starts_over or records)
        if starts_over:
            self.log = Log()
            self.unsaved.clear()
            self._unapplied.clear()
        self._unapplied.extend(records)
        while self._unapplied:  # a record that does not fit stays, and is refused every time
            with reading(self._id, f"record {self.log.length}"):
                self.log.apply(self._unapplied[0])
            self._unapplied.popleft()
