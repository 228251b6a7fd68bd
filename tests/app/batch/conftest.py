"""A batch in CPython. The browser tests have the real IndexedDB and the real originals."""

import pytest

from pagelm import IndexedDBTables, StorageError
from pagelm._app.batch.saved_batch import Batch
from pagelm._app.batch.saved_rows import BatchHeader
from pagelm._app.batch.shelf import Shelf
from pagelm._app.batch.tables import Table
from pagelm._runtime.store.memory import MemoryDatabase
from pagelm._runtime.store.peers import Peers


class FillableDatabase(MemoryDatabase):
    is_full = False

    async def write(self, changes):
        if self.is_full:
            raise StorageError("The storage is full. (QuotaExceededError)")
        await super().write(changes)


class NoOriginals:
    async def forget_one(self):
        return False


@pytest.fixture
def database():
    return FillableDatabase()


@pytest.fixture
def shelf(database):
    tables = IndexedDBTables("test", [])
    tables._database, tables._tabs = database, Peers()
    return Shelf(tables, NoOriginals())


@pytest.fixture
def make_batch(shelf):
    async def make_batch(schema, texts, **more):
        table, batch = Table(), Batch(shelf, BatchHeader())
        for text in texts:
            table.add(("text",), (text,))
        rows = {"size": len(table), "columns": ["text"], "columns_read": [(0, "text")]}
        header = BatchHeader(schema=schema, **rows, **more)
        await batch.append(header, table, {}, lambda _: None)
        return batch

    return make_batch
