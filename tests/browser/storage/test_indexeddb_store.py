"""IndexedDBStore on Chromium's own IndexedDB, Web Locks and BroadcastChannel."""

from pathlib import Path

import pytest

from browser.storage.site_storage import devtools, limit_storage

TESTS = Path(__file__).parents[2]
SETUP = """
import logging
import js
from pagelm._browser.storage import indexeddb
from pagelm._browser.storage.indexeddb_store import IndexedDBStore

store = IndexedDBStore("app")

async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)
"""
# Another program's request for the same database. It settles on the first of the named events.
ASK = """([call, events]) => new Promise(resolve => {
    const request = window.request = indexedDB[call[0]](...call.slice(1));
    for (const name of events) request.addEventListener(name, () => resolve(name));
})"""


def prepare(tab):
    tab.run((TESTS / "runtime" / "store_contract.py").read_text(encoding="utf-8") + SETUP)
    return tab


@pytest.fixture
def tab(open_page):
    return prepare(open_page())


def test_every_write_reaches_the_disk_and_the_first_asks_not_to_be_evicted(tab):
    tab.page.evaluate("""() => {
        Object.assign(window, { asked: 0, durabilities: [] });
        navigator.storage.persist = async () => ++asked;
        const begin = IDBDatabase.prototype.transaction;
        IDBDatabase.prototype.transaction = function (...given) {
            const transaction = begin.apply(this, given);
            if (transaction.mode === "readwrite") durabilities.push(transaction.durability);
            return transaction;
        };
    }""")
    tab.run("await store.list()")
    assert tab.page.evaluate("asked") == 0
    tab.run("""
        import pagelm, pagelm.testing
        model = pagelm.get_model(backend=pagelm.testing.ScriptedModel("Hi"))
        chat = await model.conversation(id="a", store=store)
        (await chat.prompt("Hello")).text
    """)
    assert tab.page.evaluate("[asked, durabilities]") == [1, ["strict", "strict"]]


def test_indexeddb_store_keeps_the_contract_and_leaks_nothing(tab):
    failures, leaks = tab.run("""
import gc, traceback
import pyodide.ffi

proxies, create_proxy = [], pyodide.ffi.create_proxy
pyodide.ffi.create_proxy = lambda f: proxies.append(create_proxy(f)) or proxies[-1]
logging.disable()
failures = []
for name, check in CHECKS.items():
    try:
        await check(IndexedDBStore(name))
    except Exception:
        failures.append(name + traceback.format_exc())

def is_live(proxy):
    try:
        return bool(proxy.unwrap())
    except Exception:
        return False

assert len(proxies) > 100
held = [lock.name for lock in (await js.navigator.locks.query()).held]
failures, [sum(map(is_live, proxies)), [name for name in held if "pagelm-relay" not in name]]
""")
    assert not failures, "\n".join(failures)
    assert leaks == [0, []]


def test_version_1_rows_open(tab):
    tab.page.evaluate(
        """tables => new Promise(resolve => {
            const request = indexedDB.open("app", 1);
            request.onsuccess = () => resolve();
            request.onupgradeneeded = () => {
                for (const [name, rows] of Object.entries(JSON.parse(tables))) {
                    const table = request.result.createObjectStore(name);
                    for (const [key, text] of rows) table.add(text, key);
                }
            };
        })""",
        (TESTS / "fixtures" / "format-1" / "rows.json").read_text(encoding="utf-8"),
    )
    tab.run((TESTS / "runtime" / "format_1.py").read_text(encoding="utf-8"))
    assert tab.run("[await store.list(), await stored(store, 'fixture')] == [[INFO], RECORDS]")


def test_a_full_store_keeps_what_it_had_and_works_again_with_room(open_page):
    tab = open_page(boot=False)
    limit_storage(tab, 300_000)
    prepare(tab).run("""
import os
log = await fill(store, "a", TURN[:2])
big = Finished(ToolResult("c1", "f", os.urandom(1_000_000).hex()))
with raises(StorageError, "is full"):
    await log.append(big)
assert await stored(store, "a") == TURN[:2]
""")
    limit_storage(tab, 100_000_000)
    assert tab.run("await log.append(big)\nawait stored(store, 'a') == [*TURN[:2], big]")


@pytest.mark.slow
def test_clearing_the_sites_data_is_an_error_and_then_a_fresh_start(tab):
    tab.run("log = await fill(store, 'a', TURN[:1])")
    devtools(tab, "Storage.clearDataForOrigin", storageTypes="indexeddb")
    tab.run("""
with raises(StorageError, "data was cleared|closed or interrupted by the browser"):
    await log.append(TURN[1])
assert await log.read_new() == (True, [])
await log.append(TURN[0])
assert await stored(store, "a") == TURN[:1]
""")


@pytest.mark.slow
def test_a_newer_database_is_let_in_and_then_refused(tab):
    tab.run("log = await fill(store, 'a', TURN[:1])")
    assert tab.page.evaluate(ASK, [["open", "app", 2], ["success", "blocked"]]) == "success"
    tab.run("""
for attempt in (lambda: log.append(TURN[1]), store.list, IndexedDBStore("app").list):
    with raises(StorageError, "newer format version"):
        await attempt()
""")


@pytest.mark.slow
def test_another_programs_database_is_left_alone_and_open_to_deletion(tab):
    tab.page.evaluate(ASK, [["open", "app", 1], ["success"]])
    tab.page.evaluate("request.result.close()")
    tab.run("with raises(StorageError, 'Choose another name'): await store.list()")
    assert tab.page.evaluate(ASK, [["deleteDatabase", "app"], ["success", "blocked"]]) == "success"


@pytest.mark.slow
def test_a_blocked_open_gives_up_and_succeeds_later(tab):
    tab.page.evaluate(ASK, [["open", "app", 1], ["success"]])
    tab.page.evaluate("() => { window.stubborn = request.result }")
    tab.page.evaluate(ASK, [["deleteDatabase", "app"], ["blocked"]])
    tab.run("""
indexeddb.BLOCKED_SECONDS = 0.1
with raises(StorageError, "blocked by another tab"):
    await store.list()
indexeddb.BLOCKED_SECONDS = 60
js.stubborn.close()
await fill(store, "a")
assert await stored(store, "a") == TURN
""")


@pytest.mark.slow
def test_an_append_stuck_behind_another_transaction_gives_up_for_good(tab):
    tab.run("log = await fill(store, 'a', TURN[:1])")
    tab.page.evaluate(ASK, [["open", "app", 1], ["success"]])
    tab.page.evaluate("""() => {
        const table = request.result.transaction("records", "readwrite").objectStore("records");
        const spin = () => { if (!window.enough) table.get("x").onsuccess = spin };
        spin();
    }""")
    tab.run("""
indexeddb.BLOCKED_SECONDS = 0.1
with raises(StorageError, "blocked by another tab"):
    await log.append(TURN[1])
indexeddb.BLOCKED_SECONDS = 60
js.enough = True
assert await stored(store, "a") == TURN[:1]
""")


@pytest.mark.slow
def test_missing_and_forbidden_features_are_named(tab):
    tab.run("""
def replace(owner, name, getter):
    js.eval(f"Object.defineProperty({owner}, '{name}', {{configurable: true, get: {getter}}}); 0")

DENIED = "new DOMException('Access is denied.', 'SecurityError')"
replace("navigator", "locks", f"() => ({{request: () => Promise.reject({DENIED})}})")
with raises(StorageError, "Allow this site to store data"):
    await store.delete("a")
replace("navigator", "locks", "() => undefined")
with raises(StorageError, "no Web Locks.*HTTPS"):
    await store.delete("a")
replace("window", "indexedDB", f"() => ({{open() {{ throw {DENIED} }}}})")
with raises(StorageError, "Allow this site to store data"):
    await store.list()
replace("window", "indexedDB", "() => undefined")
with raises(StorageError, "no IndexedDB"):
    await store.list()
""")


@pytest.mark.slow
def test_two_tabs_share_locks_and_news(tab, open_page):
    other = prepare(open_page(context=tab.page.context))
    hold = "held = open_log(store, 'a').lock()\nawait held.__aenter__()"
    tab.run("""
log, ids, heard = open_log(store, "a"), [], []
store.on_change(ids.append)
log.on_change(lambda: heard.append(True))
None""")
    other.run(f"await fill(store, 'a', TURN[:1])\n{hold}")
    tab.run("""
await until(lambda: len(heard) == 2)
assert ids == ["a"]
assert await log.read_new() == (False, TURN[:1])
with raises(BusyError):
    await store.delete("a")
async with open_log(IndexedDBStore("another app"), "a").lock():
    assert await log.is_locked()
""")
    freed = """
await until(lambda: len(heard) == count)
async with log.lock():
    pass
"""
    other.reload()
    tab.run(freed, count=3)
    prepare(other).run(hold)
    tab.run("await until(lambda: len(heard) == 4)")
    other.page.close()
    tab.run(freed, count=5)
