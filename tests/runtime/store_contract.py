"""What every store promises. Each `check_*` gets an empty store.

This file also runs inside a page, against IndexedDB, so it uses neither pytest nor other files.
"""

import asyncio
import json
import re
import time
from contextlib import contextmanager

from pagelm._core.errors import BusyError, StorageError
from pagelm._core.history.log import Log
from pagelm._core.history.messages import Image, Message, Text, ToolCall, ToolResult, said
from pagelm._core.history.records import (
    Answered,
    Approved,
    Asked,
    Finished,
    Prompted,
    Refused,
    Started,
)
from pagelm._runtime.store import open_log
from pagelm._runtime.store.database import Delete, Put

CALL = ToolCall("c1", "delete_note", {"id": 3, "why": None})
TURN = [
    Prompted(said("user", "Remove note 3")),
    Answered(Message("assistant", [Text("On it."), CALL])),
    Asked(("c1",)),
    Approved("c1"),
    Started("c1"),
    Finished(ToolResult("c1", "delete_note", {"left": [1, None]})),
    Answered(said("assistant", "Done.")),
]


@contextmanager
def raises(kind, pattern=""):
    try:
        yield
    except kind as error:
        assert re.search(pattern, str(error)), f"{pattern!r} is not in {str(error)!r}"
    else:
        raise AssertionError(f"no {kind.__name__} about {pattern!r}")


async def fill(store, id, records=TURN):
    log = open_log(store, id)
    for record in records:
        await log.append(record)
    return log


async def stored(store, id):
    return (await open_log(store, id).read_new())[1]


async def titles(store):
    return [(info.id, info.title) for info in await store.list()]


def let_the_clock_move():
    start = time.time()
    while time.time() == start:
        pass


async def check_opening_stores_nothing(store):
    assert await open_log(store, "a").read_new() == (False, [])
    assert await store.list() == []


async def check_records_come_back_as_written(store):
    odd = "nul \0, half a pair \ud83d, \\ud83d, 🚢, \u2028, \ufeff, </script>"
    call = ToolCall("c", "f", {"z": 2**70, "a": 1.0, "__proto__": None, "s": '\\"[' * 300})
    records = [
        Prompted(Message("user", [Text(odd), Image(bytes(range(256)), "image/png")]), {"b": 1}),
        Answered(Message("assistant", [call]), at_limit=True),
    ]
    await fill(store, "a", records)
    await store.import_json((await store.export_json("a")).encode(), id="b")
    for id in "ab":
        assert repr(await stored(store, id)) == repr(records)
        assert await stored(store, id) == records


async def check_the_deepest_record_that_is_stored_can_be_imported(store):
    deepest = Finished(ToolResult("c1", "f", json.loads("[" * 255 + "]" * 255)))
    await fill(store, "a", [*TURN[:2], deepest])
    await store.import_json(await store.export_json("a"), id="b")
    assert (await stored(store, "b"))[-1] == deepest


async def check_ids_never_mix(store):
    ids = ["a", "a/", "a0", "A", "a\0", "__proto__", "1", "🚢", " "]
    for id in ids:
        await fill(store, id, [Prompted(said("user", repr(id)))])
    await store.delete("a")
    assert {info.id for info in await store.list()} == set(ids[1:])
    for id in ids[1:]:
        async with open_log(store, id).lock():
            assert await stored(store, id) == [Prompted(said("user", repr(id)))]


async def check_bad_ids_and_titles_are_refused(store):
    await fill(store, "a")
    with raises(ValueError, "empty"):
        open_log(store, "")
    with raises(TypeError, "string, not NoneType"):
        await store.delete(None)
    with raises(TypeError, "string, not int"):
        await store.rename("a", 7)
    assert await titles(store) == [("a", "Remove note 3")]


async def check_a_reader_gets_each_record_once_and_in_order(store):
    records = [Prompted(said("user", str(n))) for n in range(12)]
    writer, reader = await fill(store, "a", records[:2]), open_log(store, "a")
    assert await reader.read_new() == (False, records[:2])
    for record in records[2:]:
        await writer.append(record)
    both = await asyncio.gather(reader.read_new(), reader.read_new())
    assert both == [(False, records[2:]), (False, [])]
    assert await writer.read_new() == (False, [])


async def check_a_stale_writer_overwrites_nothing(store):
    logs = [open_log(store, "a"), open_log(store, "a")]
    for position in range(2):
        for log in logs:
            await log.read_new()
        appends = [log.append(Prompted(said("user", str(n)))) for n, log in enumerate(logs)]
        won, lost = await asyncio.gather(*appends, return_exceptions=True)
        assert won is None and isinstance(lost, StorageError)
        assert await stored(store, "a") == [Prompted(said("user", "0"))] * (position + 1)


async def check_a_deleted_conversation_is_not_revived_by_its_writer(store):
    log = await fill(store, "a", TURN[:1])
    await store.delete("a")
    await store.delete("a")
    with raises(StorageError, "'a' was changed or deleted"):
        await log.append(TURN[1])
    assert await store.list() == []
    assert await log.read_new() == (True, [])
    await log.append(TURN[0])
    assert await stored(store, "a") == TURN[:1]


async def check_a_replacement_of_equal_length_is_noticed(store):
    log = await fill(store, "a", TURN[:1])
    await store.delete("a")
    other = [Prompted(said("user", "Something else"))]
    await fill(store, "a", other)
    with raises(StorageError, "changed or deleted"):
        await log.append(TURN[1])
    assert await log.read_new() == (True, other)


async def check_a_cancelled_append_lands_whole_or_not_at_all(store):
    log = await fill(store, "a", TURN[:1])
    seen = TURN[:1]
    for steps in range(12):
        task = asyncio.ensure_future(log.append(TURN[0]))
        for _ in range(steps):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        seen += (await log.read_new())[1] if task.cancelled() else TURN[:1]
        assert seen == await stored(store, "a")


async def check_what_could_not_be_read_back_is_not_written(store):
    log = await fill(store, "a", TURN[:2])
    for value in (float("nan"), {1, 2}):
        with raises(StorageError, "cannot be written as JSON"):
            await log.append(Finished(ToolResult("c1", "f", value)))
    with raises(StorageError, "nested more than 256"):
        await log.append(Finished(ToolResult("c1", "f", json.loads("[" * 256 + "]" * 256))))
    with raises(StorageError, "cannot store"):
        await log.append(Started(None))
    await log.append(TURN[2])
    assert await stored(store, "a") == TURN[:3]


async def check_the_list_is_newest_first_and_titled_by_the_first_prompt(store):
    first = await fill(store, "a", [Prompted(said("user", "  two\n lines "))])
    let_the_clock_move()
    await fill(store, "b", [Prompted(said("user", "x" * 500))])
    assert await titles(store) == [("b", "x" * 80), ("a", "two lines")]
    let_the_clock_move()
    await first.append(Prompted(said("user", "later")))
    info = (await store.list())[0]
    assert (info.id, info.title) == ("a", "two lines")
    assert time.time() - 600 < info.created < info.updated


async def check_the_version_rises_only_with_a_record_that_needs_it(store):
    async def versions(id):
        texts = await store._database.get("conversations", id), await store.export_json(id)
        return [json.loads(text)["version"] for text in texts]

    log = await fill(store, "a", TURN[:1])
    assert await versions("a") == [1, 1]
    await log.append(Refused((0,)))
    await log.append(TURN[1])
    await store.rename("a", "Notes")
    await store.import_json(await store.export_json("a"), id="b")
    assert await versions("a") == await versions("b") == [2, 2]


async def check_a_rename_in_mid_turn_loses_neither_title_nor_record(store):
    log = await fill(store, "a", TURN[:1])
    async with log.lock():
        await asyncio.gather(store.rename("a", "Notes"), log.append(TURN[1]))
        await log.append(TURN[2])
    assert await titles(store) == [("a", "Notes")]
    assert await stored(store, "a") == TURN[:3]


async def check_a_missing_conversation_is_named(store):
    with raises(StorageError, "no conversation 'a'"):
        await store.rename("a", "Notes")
    with raises(StorageError, "no conversation 'a'"):
        await store.export_json("a")
    assert await store.list() == []


async def check_a_lock_has_one_holder(store):
    holder, other = await fill(store, "a"), open_log(store, "a")
    async with holder.lock():
        assert await other.is_locked()
        for log in (other, holder):
            with raises(BusyError, "'a'"):
                async with log.lock():
                    pass
        with raises(BusyError, "'a'"):
            await store.delete("a")
        async with open_log(store, "b").lock():
            assert await other.is_locked()
    assert not await other.is_locked()
    assert await stored(store, "a") == TURN


async def check_a_lock_is_free_the_moment_it_is_left(store):
    log = open_log(store, "a")
    for _ in range(50):
        with raises(KeyError):
            async with log.lock():
                raise KeyError
    assert not await log.is_locked()


async def check_cancelling_at_any_moment_frees_the_lock(store):
    log = open_log(store, "a")

    async def hold():
        async with log.lock():
            await asyncio.Event().wait()

    for steps in range(12):
        task = asyncio.ensure_future(hold())
        for _ in range(steps):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        async with log.lock():
            assert task.cancelled()


async def check_changes_are_announced_until_unsubscribed(store):
    ids = []
    stop = store.on_change(ids.append)
    await fill(store, "a", TURN[:1])
    await store.rename("a", "Notes")
    await store.import_json(await store.export_json("a"), id="b")
    await store.delete("a")
    stop()
    stop()
    await store.delete("b")
    assert ids == ["a", "a", "b", "a"]


async def check_a_log_hears_only_of_what_others_do_to_it(store):
    writer, watcher, heard = open_log(store, "a"), open_log(store, "a"), []
    stops = [
        writer.on_change(lambda: heard.append("writer")),
        watcher.on_change(lambda: heard.append("watcher")),
    ]
    async with writer.lock():
        await writer.append(TURN[0])
    await fill(store, "b")
    assert heard == ["watcher"] * 3
    for stop in stops:
        stop()


async def check_a_failing_callback_harms_nobody(store):
    ids = []
    stops = [store.on_change(lambda id: 1 / 0), store.on_change(ids.append)]
    await fill(store, "a", TURN[:1])
    assert ids == ["a"]
    for stop in stops:
        stop()


async def check_export_and_import_keep_everything(store):
    await fill(store, "a")
    await store.rename("a", "Blåbær")
    before, text = await store.list(), await store.export_json("a")
    await store.delete("a")
    assert await store.import_json(text) == "a"
    assert await store.list() == before
    assert await store.export_json("a") == text


async def check_an_import_overwrites_nothing(store):
    await fill(store, "a")
    await fill(store, "b", TURN[:1])
    with raises(StorageError, "'b' already exists"):
        await store.import_json(await store.export_json("a"), id="b")
    assert await stored(store, "b") == TURN[:1]


async def check_an_import_that_fails_at_its_last_row_leaves_nothing(store):
    await fill(store, "a")
    await store._database.write([Put("records", ("b", len(TURN) - 1), "left over")])
    with raises(StorageError, "'b' already exists"):
        await store.import_json(await store.export_json("a"), id="b")
    assert await titles(store) == [("a", "Remove note 3")]
    assert await store._database.get("records", ("b", 0)) is None


async def check_a_file_cannot_approve_a_call(store):
    await fill(store, "approved", TURN[:4])
    await store.import_json(await store.export_json("approved"), id="a")
    assert Log(await stored(store, "a")).pending == (CALL,)

    await fill(store, "started", TURN[:5])
    await store.import_json(await store.export_json("started"), id="b")
    log = Log(await stored(store, "b"))
    assert not log.open_calls
    assert "Outcome unknown" in log.messages[-1].parts[0].error


async def check_a_bad_import_is_refused_by_name(store):
    await fill(store, "a")
    text = await store.export_json("a")
    good = json.loads(text)
    records = good["records"]
    files = {
        "": "not valid JSON",
        text[:-20]: "not valid JSON",
        b"\x89PNG\r\n": "not JSON in UTF-8",
        "[" * 200_000: "nested more than",
        "[]": "pagelm-conversation",
        text.replace('"id": 3', '"id": NaN'): "NaN",
        text.replace('"id": 3', '"id": 1e999'): "record 1",
        text.replace('"id": 3', '"id": ' + "[" * 300 + "]" * 300): "nested",
        json.dumps({**good, "version": 4}): "newer format version 4",
        json.dumps({**good, "version": "1"}): "no format version",
        json.dumps({**good, "updated": 1e30}): "updated",
        json.dumps({**good, "records": None}): "records",
        json.dumps({**good, "records": [*records, {"type": "new"}]}): "record 7",
        json.dumps({**good, "records": records[:3] + records[4:]}): "record 3.*before it is",
    }
    for content, cause in files.items():
        with raises(StorageError, cause):
            await store.import_json(content, id="b")
    assert await titles(store) == [("a", "Remove note 3")]


async def check_damage_is_named_and_stays_in_its_conversation(store):
    await fill(store, "good")
    header = {"version": 1, "title": "T", "created": 1, "updated": 1, "count": 7, "token": "t"}
    damages = {
        Put("records", ("bad", 2), "{"): "record 2: it is not valid JSON",
        Put("records", ("bad", 2), '{"type": "new"}'): "record 2: it is not a known kind",
        Put("records", ("bad", 7), '{"type": "rewound", "keep": 0}'): "record 7: the header",
        Delete("records", ("bad", 2)): "record 2: it is missing",
        Delete("records", ("bad", 6)): "record 6: it is missing",
        Put("conversations", "bad", "[]"): "its header",
        Put("conversations", "bad", json.dumps({**header, "count": 10**15})): "record 7",
        Put("conversations", "bad", json.dumps({"version": 4})): "newer format version 4",
        Delete("conversations", "bad"): "its header: it is missing",
    }
    for damage, cause in damages.items():
        await fill(store, "bad")
        await store._database.write([damage])
        everything = ("conversations", None), ("records", None)
        before = await store._database.read(*everything)
        with raises(StorageError, f"'bad'.*{cause}"):
            await stored(store, "bad")
        with raises(StorageError, f"'bad'.*{cause}"):
            await store.export_json("bad")
        with raises(StorageError, "'bad'"):
            await fill(store, "bad")
        assert await store._database.read(*everything) == before
        assert len(await store.list()) == len(before[0])
        assert await stored(store, "good") == TURN
        await store.delete("bad")


async def check_records_in_an_impossible_order_are_not_exported(store):
    await fill(store, "a", TURN[:3] + TURN[4:])
    with raises(StorageError, "'a' is damaged at record 3"):
        await store.export_json("a")


CHECKS = {name: check for name, check in globals().items() if name.startswith("check_")}
