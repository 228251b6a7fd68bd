"""The batch's side of the app's database, where a full store loses no result.

To make room the originals are given up, since the user has those. What still cannot be stored is
held in memory, where every read finds it, and is stored as soon as the browser allows.
"""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from pagelm import IndexedDBTables, StorageError

from .originals import Originals

Changes = Mapping[Any, str | None]  # as `IndexedDBTables.write` takes them

_SECONDS_BETWEEN_TRIES = 2


class Shelf:
    def __init__(self, tables: IndexedDBTables, originals: Originals) -> None:
        self.tables, self.originals = tables, originals
        self.fault: StorageError | None = None  # why something is only held
        self._held: dict[Any, str | None] = {}
        self._tried = 0.0

    async def read(self, table: str, *keys: Any) -> dict[Any, str]:
        if not keys:
            return {}
        held_before = dict(self._held)  # It may be stored, and let go, after the read has begun.
        found: dict[Any, str | None] = {**await self.tables.read(table, *keys)}
        wanted = set(keys)
        for (its_table, key), text in (held_before | self._held).items():
            if its_table == table and (key in wanted or (key[0], ...) in wanted):
                found[key] = text
        return {key: text for key, text in found.items() if text is not None}

    async def store(self, changes: Changes) -> None:
        """Write, or raise StorageError."""
        while True:
            try:
                await self.tables.write(changes)
            except StorageError as error:
                if "QuotaExceeded" not in error.cause or not await self.originals.forget_one():
                    raise
            else:
                return

    async def keep(self, changes: Changes) -> None:
        """Write, or hold."""
        if self._held:  # What is stored stays a state that the batch has been in.
            self._held |= changes
            if time.monotonic() - self._tried > _SECONDS_BETWEEN_TRIES:
                await self.try_again()
            return
        try:
            await self.store(changes)
        except StorageError as error:
            self._held |= changes
            self.fault, self._tried = error, time.monotonic()

    async def revise(self, table: str, key: Any, revise: Callable[[str | None], str]) -> None:
        if not self._held:
            with suppress(StorageError):
                await self.tables.update(table, key, revise)
                return
        await self.keep({(table, key): revise((await self.read(table, key)).get(key))})

    async def try_again(self) -> None:
        held, self._tried = dict(self._held), time.monotonic()
        with suppress(StorageError):
            await self.store(held)
            self._held = {at: text for at, text in self._held.items() if held.get(at, 0) != text}
            if not self._held:
                self.fault = None

    def let_go(self) -> None:
        """The batch has gone that the held results belong to."""
        self._held, self.fault = {}, None
