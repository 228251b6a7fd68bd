"""IndexedDB as tables of text.

Requests are made and answered in event handlers, never across an `await`, because a transaction
commits itself as soon as the browser finds it idle.
"""

import asyncio
import functools
import json
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from pagelm._browser.handlers import Handlers
from pagelm._core.errors import StorageError
from pagelm._runtime.store.database import (
    Add,
    Change,
    Database,
    Delete,
    Key,
    Put,
    Range,
    Row,
    Selection,
    Update,
)

from .storage_errors import blocked, storage_error, translated

__all__ = ["Add", "Delete", "IndexedDatabase", "Put", "Range", "Update"]

# How long another tab may keep us from starting. Work that has started has no deadline.
BLOCKED_SECONDS = 10.0

_VERSION = 1


class IndexedDatabase(Database):
    """The IndexedDB database `name`, made with the tables `stores` when it is first used."""

    def __init__(self, name: str, stores: Iterable[str]) -> None:
        self._name = name
        self._stores = tuple(stores)
        self._connection: asyncio.Future[Any] | None = None

    async def read(self, *selections: Selection) -> list[list[Row]]:
        requests = []

        def ask(transaction: _Transaction) -> None:
            for name, keys in selections:
                table, query = transaction.table(name), _query(keys)
                requests.append((table.getAllKeys(query), table.getAll(query)))

        await self._transact({name for name, _ in selections}, "readonly", ask)
        with translated(self._name):
            return [_rows(keys.result, texts.result) for keys, texts in requests]

    async def write(self, changes: Sequence[Change]) -> None:
        def ask(transaction: _Transaction) -> None:
            for change in changes:
                transaction.change(change)

        if changes:
            await self._transact({change.table for change in changes}, "readwrite", ask)
            _ask_not_to_be_evicted()

    async def _transact(
        self, tables: set[str], mode: str, ask: Callable[["_Transaction"], None]
    ) -> None:
        with translated(self._name):
            import js

            options = js.JSON.parse('{"durability": "strict"}')
            transaction = await self._begin(js.Array.of(*tables), mode, options)
            await _Transaction(self._name, transaction).run(ask)

    async def _begin(self, *arguments: Any) -> Any:
        from pyodide.ffi import JsException

        connection = await self._connect()
        try:
            return connection.transaction(*arguments)
        except JsException as error:
            # It was closed: the site's data was cleared, or another tab wanted the database.
            connection.close()
            self._connection = None
            if error.name != "InvalidStateError":
                raise
        return (await self._connect()).transaction(*arguments)

    async def _connect(self) -> Any:
        # An attempt cannot be withdrawn, so one that is blocked is kept for the next caller.
        attempt = self._connection
        if attempt is None or (attempt.done() and attempt.exception()):
            attempt = self._connection = self._open()
        if not attempt.done():
            await _unless_blocked(self._name, attempt)
        return attempt.result()

    def _open(self) -> asyncio.Future[Any]:
        import js

        if not getattr(js, "indexedDB", None):
            raise StorageError(
                "This browser has no IndexedDB here.", advice="Use pagelm.MemoryStore()."
            )
        request = js.indexedDB.open(self._name, _VERSION)
        opened = asyncio.get_running_loop().create_future()

        def create_tables(_: Any) -> None:
            for name in self._stores:
                request.result.createObjectStore(name)

        def succeed(_: Any) -> None:
            # Never stand in the way of a tab that upgrades or deletes the database.
            request.result.onversionchange = request.result.close
            opened.set_result(request.result)

        def fail(_: Any) -> None:
            opened.set_exception(storage_error(self._name, request.error))

        handlers = Handlers()
        handlers.add(request, "upgradeneeded", create_tables)
        handlers.add(request, "success", succeed)
        handlers.add(request, "error", fail)
        opened.add_done_callback(lambda _: handlers.remove_all())
        return opened


class _Transaction:
    def __init__(self, name: str, transaction: Any) -> None:
        loop = asyncio.get_running_loop()
        self._name = name
        self._transaction = transaction
        self._handlers = Handlers()
        self._begun: asyncio.Future[None] = loop.create_future()
        self._ended: asyncio.Future[None] = loop.create_future()
        self._failure: Exception | None = None

    def table(self, name: str) -> Any:
        return self._transaction.objectStore(name)

    def change(self, change: Change) -> None:
        table, key = self.table(change.table), _query(change.key)
        match change:
            case Put():
                table.put(change.text, key)
            case Add():
                table.add(change.text, key)
            case Delete():
                table.delete(key)
            case Update():
                self._when_read(table.get(key), lambda text: table.put(change.revise(text), key))

    async def run(self, ask: Callable[["_Transaction"], None]) -> None:
        try:
            self._handlers.add(self._transaction, "complete", self._end)
            self._handlers.add(self._transaction, "abort", self._end)
            # Requests are answered in order, so this one says that our turn has come.
            first = self.table(self._transaction.objectStoreNames.item(0)).getKey("")
            self._when_read(first, lambda _: self._begun.set_result(None))
            ask(self)
            await _unless_blocked(self._name, self._begun, self._ended)
            await self._ended
        except BaseException:
            self._abort()
            raise
        finally:
            self._handlers.remove_all()
        if self._failure is not None:
            raise self._failure

    def _when_read(self, request: Any, use: Callable[[Any], object]) -> None:
        def succeed(_: Any) -> None:
            try:
                use(request.result)
            except Exception as error:
                self._failure = error
                self._abort()

        self._handlers.add(request, "success", succeed)

    def _end(self, event: Any) -> None:
        import js

        if event.type == "abort" and self._failure is None:
            aborted = js.DOMException.new("The transaction was aborted.", "AbortError")
            self._failure = storage_error(self._name, self._transaction.error or aborted)
        if not self._ended.done():
            self._ended.set_result(None)

    def _abort(self) -> None:
        from pyodide.ffi import JsException

        with suppress(JsException):  # it has ended already, or is past the point of no return
            self._transaction.abort()


@functools.cache
def _ask_not_to_be_evicted() -> None:
    """A browser that is short of space clears the sites that have not asked. A worker cannot."""
    import js

    storage: Any = getattr(js.navigator, "storage", None)
    if hasattr(storage, "persist"):
        # Firefox asks the visitor, so nothing waits for the answer.
        js.Promise.allSettled(js.Array.of(storage.persist()))


async def _unless_blocked(name: str, *futures: asyncio.Future[Any]) -> None:
    # In ten waits, so that a page which was frozen or busy does not take that for a block.
    for _attempt in range(10):
        done, _ = await asyncio.wait(
            futures, timeout=BLOCKED_SECONDS / 10, return_when=asyncio.FIRST_COMPLETED
        )
        if done:
            return
    raise blocked(name)


def _query(keys: Key | Range | None) -> Any:
    import js

    if isinstance(keys, Range):
        return js.IDBKeyRange.bound(
            _query((keys.name, keys.start)), js.Array.of(keys.name, math.inf)
        )
    return js.Array.of(*keys) if isinstance(keys, tuple) else keys


def _rows(keys: Any, texts: Any) -> list[Row]:
    import js

    found = json.loads(js.JSON.stringify(keys))
    pairs = zip(found, texts.to_py(), strict=True)
    return [(tuple(key) if isinstance(key, list) else key, text) for key, text in pairs]
