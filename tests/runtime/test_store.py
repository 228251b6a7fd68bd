import json
from pathlib import Path
from typing import get_args

import pytest

from pagelm._browser.storage.indexeddb_store import IndexedDBStore
from pagelm._core.errors import StorageError
from pagelm._core.history.log import Log
from pagelm._core.history.messages import Part
from pagelm._core.history.records import Record
from pagelm._runtime.store import MemoryStore
from pagelm._runtime.store.database import Put
from runtime import format_1
from runtime.store_contract import CHECKS, TURN, fill, stored

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1"
EXPORT = (FIXTURE / "export.json").read_text(encoding="utf-8")
LIMIT = 50_000_000


@pytest.mark.parametrize("name", CHECKS)
async def test_memory_store_keeps_the_contract(name):
    await CHECKS[name](MemoryStore())


async def test_version_1_rows_open():
    store = MemoryStore()
    for table, rows in json.loads((FIXTURE / "rows.json").read_bytes()).items():
        for key, text in rows:
            await store._database.write([Put(table, key if key == "fixture" else (*key,), text)])
    assert await store.list() == [format_1.INFO]
    assert await stored(store, "fixture") == format_1.RECORDS
    assert await store.export_json("fixture") == EXPORT


@pytest.mark.parametrize(
    "content",
    [
        EXPORT,
        "\ufeff" + EXPORT,
        EXPORT.replace("\n", "\r\n"),
        json.dumps(json.loads(EXPORT), sort_keys=True),
        *(EXPORT.encode(codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be")),
    ],
    ids=["text", "bom", "crlf", "reformatted", "utf-8", "utf-8-sig", "utf-16", "utf-16-be"],
)
async def test_a_version_1_export_opens_however_it_was_saved(content):
    store = MemoryStore()
    assert await store.import_json(content) == "fixture"
    assert await store.list() == [format_1.INFO]
    assert await stored(store, "fixture") == format_1.RECORDS


def test_the_fixture_has_every_kind_of_record_and_part():
    log = Log(format_1.RECORDS)
    assert {type(record) for record in format_1.RECORDS} == set(get_args(Record))
    assert {type(part) for m in log.messages for part in m.parts} == set(get_args(Part))
    assert log.pending == (format_1.PENDING,)


async def test_the_import_limit_counts_bytes():
    store = MemoryStore()
    full = EXPORT + " " * (LIMIT - len(EXPORT.encode()))
    for content in (full + " ", full.encode() + b" ", "x" * (LIMIT + 1)):
        with pytest.raises(StorageError, match="limit of 50 MB"):
            await store.import_json(content)
    assert await store.import_json(full) == "fixture"


async def test_no_operation_touches_more_rows_than_it_needs():
    store, touched = MemoryStore(), []
    long = await fill(store, "long", TURN[:1] * 500)
    await fill(store, "short")
    read, write = store._database.read, store._database.write

    async def counted_read(*selections):
        found = await read(*selections)
        touched.append(sum(map(len, found)))
        return found

    async def counted_write(changes, **options):
        touched.append(len(changes))
        await write(changes, **options)

    store._database.read, store._database.write = counted_read, counted_write
    await long.append(TURN[0])
    await long.read_new()
    await store.list()
    await stored(store, "short")
    assert touched == [2, 1, 2, 1 + len(TURN)]


async def test_indexeddb_outside_a_browser_says_what_to_use():
    store = IndexedDBStore()
    for attempt in (store.list, lambda: store.delete("a"), lambda: store.on_change(print)):
        with pytest.raises(StorageError, match=r"needs a browser.*MemoryStore"):
            await attempt()
