import json
from pathlib import Path
from typing import get_args

import pytest

from pagelm._browser.storage.indexeddb_store import IndexedDBStore
from pagelm._core.errors import StorageError
from pagelm._core.history.log import Log
from pagelm._core.history.messages import Image, Message, Part
from pagelm._core.history.records import Prompted, Record
from pagelm._runtime.store import MemoryStore
from pagelm._runtime.store.database import Put
from runtime import format_1, format_2, format_3
from runtime.store_contract import CHECKS, TURN, fill, stored

FIXTURES = Path(__file__).parents[1] / "fixtures"
EXPORT = (FIXTURES / "format-1" / "export.json").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", CHECKS)
async def test_memory_store_keeps_the_contract(name):
    await CHECKS[name](MemoryStore())


@pytest.mark.parametrize(("version", "held"), [(1, format_1), (2, format_2), (3, format_3)])
async def test_the_rows_and_the_export_of_every_version_open(version, held):
    folder, store = FIXTURES / f"format-{version}", MemoryStore()
    for table, rows in json.loads((folder / "rows.json").read_bytes()).items():
        for key, text in rows:
            await store._database.write([Put(table, key if key == "fixture" else (*key,), text)])
    exported = (folder / "export.json").read_text(encoding="utf-8")
    assert await store.list() == [held.INFO]
    assert await store.export_json("fixture", dropped=True) == exported
    await store.import_json(exported, id="copy")
    assert await stored(store, "fixture") == await stored(store, "copy") == held.RECORDS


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


def test_the_fixtures_have_every_kind_of_record_and_part():
    log = Log(format_1.RECORDS)
    assert Log(format_2.RECORDS).refused == {2}
    assert {
        type(record) for each in (format_1, format_2, format_3) for record in each.RECORDS
    } == set(get_args(Record))
    assert {type(part) for m in log.messages for part in m.parts} == set(get_args(Part))
    assert log.pending == (format_1.PENDING,)


@pytest.mark.slow
async def test_an_export_of_any_size_is_imported():
    store, picture = MemoryStore(), Image(bytes(20 * 2**20), "image/png")
    records = [Prompted(Message("user", [picture, picture]))]
    await fill(store, "a", records)
    exported = await store.export_json("a")
    assert len(exported) > 55_000_000
    assert await stored(store, await store.import_json(exported, id="b")) == records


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
