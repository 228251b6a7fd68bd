"""One reader's and writer's place in a stored conversation."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from functools import reduce

from pagelm._core.errors import ForVisitors, StorageError, about_conversation
from pagelm._core.history.records import Record

from .database import Add, Database, KeyTakenError, Range, Update
from .peers import Notice, Peers
from .rows import (
    HEADERS,
    RECORDS,
    ConversationHeader,
    read_header,
    read_records,
    reading,
    record_text,
)


class StoredLog:
    def __init__(self, id: str, database: Database, peers: Peers) -> None:
        self.id = id
        self._database = database
        self._peers = peers
        self._token: str | None = None
        self._position = 0
        # A read that overlapped another read or an append would hand out a record twice.
        self._moving = asyncio.Lock()

    async def read_new(self) -> tuple[bool, list[Record]]:
        """Whether the log starts over, deleted or replaced, and the records not yet seen."""
        async with self._moving:
            header, records = await self._read(self._token, self._position)
            token = header.token if header else None
            starts_over = self._token not in (None, token)
            self._token, self._position = token, header.count if header else 0
            return starts_over, records

    async def read_all(self) -> tuple[ConversationHeader | None, list[Record]]:
        return await self._read(None, 0)

    async def append(self, *records: Record, outdated_title: str = "") -> None:
        """Store all of `records` or none, unless the log has grown or gone since it was read.

        `outdated_title` came from a prompt that `records` drop. Unless renamed, it goes too.
        """
        try:
            texts = [record_text(record) for record in records]
        except ValueError as error:
            raise StorageError(
                about_conversation(self.id, f"cannot store this: {error}.")
            ) from None

        token = None

        def advance(stored: str | None) -> str:
            nonlocal token
            header = ConversationHeader() if stored is None else read_header(self.id, stored)
            found = None if stored is None else header.token
            if (found, header.count) != (self._token, self._position):
                raise self._moved_on()
            token = header.token
            if header.title == outdated_title:
                header = replace(header, title="")
            return reduce(ConversationHeader.after, records, header).text()

        async with self._moving:
            rows = [
                Add(RECORDS, (self.id, n), text) for n, text in enumerate(texts, self._position)
            ]
            try:
                await self._database.write([Update(HEADERS, self.id, advance), *rows])
            except KeyTakenError:
                raise self._moved_on() from None
            self._token, self._position = token, self._position + len(records)
        self._peers.announce(Notice(self.id, "changed", self))

    def lock(self) -> AbstractAsyncContextManager[None]:
        """Hold the conversation, or raise BusyError at once if someone else does."""
        return self._peers.lock(self.id, self)

    async def is_locked(self) -> bool:
        return await self._peers.is_locked(self.id)

    def on_change(self, callback: Callable[[], object]) -> Callable[[], None]:
        """Call back when someone else changes, locks or unlocks the conversation."""

        def hear(notice: Notice) -> None:
            if notice.id == self.id and notice.source is not self:
                callback()

        return self._peers.listen(hear)

    async def _read(
        self, token: str | None, start: int
    ) -> tuple[ConversationHeader | None, list[Record]]:
        """The records from `start` if the conversation still has `token`, or else all of them."""
        headers, rows = await self._database.read(
            (HEADERS, self.id), (RECORDS, Range(self.id, start))
        )
        header = read_header(self.id, headers[0][1]) if headers else None
        if start and (header is None or header.token != token):
            return await self._read(None, 0)
        with reading(self.id, "its header"):
            if header is None and rows:
                raise ValueError("it is missing")
            if header is not None and header.count < start:
                raise ValueError("it counts fewer records than before")
        return header, read_records(self.id, rows, start, header.count if header else 0)

    def _moved_on(self) -> StorageError:
        return StorageError(
            about_conversation(
                self.id,
                "was changed or deleted elsewhere, or the site's data was cleared. "
                "Nothing was overwritten.",
            ),
            advice=ForVisitors("Open it again."),
        )
