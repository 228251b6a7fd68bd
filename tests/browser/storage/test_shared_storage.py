"""A turn whose storage is shared with another tab, or runs out."""

from pathlib import Path

import pytest

from browser.storage.site_storage import limit_storage

APP = Path(__file__).with_name("notes_app.py").read_text(encoding="utf-8")
OPEN = """
app = await Notes(id, stop_at=stop_at).open(scripted_model())
chat, changes = app.chat, []
chat.on_change(lambda: changes.append(True))
None"""
STATE = "await app.state()"


@pytest.mark.slow
def test_two_tabs_run_an_approved_call_once(open_page):
    first = open_page()
    second = open_page(context=first.page.context)
    for tab in (first, second):
        tab.run(APP)

    def ask_in_both(id, stop_at=None):
        for tab in (first, second):
            tab.run(OPEN, id=id, stop_at=stop_at)
        first.run("await chat.prompt(PROMPT)\ncall = chat.pending[0].id")
        second.run("await until(lambda: len(chat.messages) == 3)\ncall = chat.pending[0].id")
        second.run("while await chat.is_busy(): await asyncio.sleep(0.01)")

    # While one tab runs the call, the other is refused, and then sees the result.
    ask_in_both("refused", "inside erase")
    second.run("await app.until_stopped(app.finish())")
    first.run("await until(lambda: not chat.pending)\nawait chat.deny(call)")
    for work in ("chat.resume()", "chat.prompt('Hi')", "chat.rewind(0)", "app.store.delete(id)"):
        assert first.run(f"await failure_of({work})").startswith("BusyError")
    second.run("app.go_on.set()\nawait app.task")
    first.run("await until(lambda: len(chat.messages) == 4)")
    assert first.run("[m.text for m in chat.messages][-1]") == "All done."
    assert first.run(STATE)["results"] == [["find", "ok"], ["erase", "ok"]]

    # Both press "approve" at the same moment.
    for attempt in range(4):
        ask_in_both(f"race {attempt}")
        for tab in (first, second):
            tab.run("""
signal, start = js.BroadcastChannel.new(id), js.Promise.withResolvers()
signal.onmessage = start.resolve

async def race():
    await start.promise
    return await failure_of(app.finish())

racing = asyncio.ensure_future(race())""")
        first.page.evaluate("id => new BroadcastChannel(id).postMessage('')", f"race {attempt}")
        outcomes = [tab.run("await racing").split(":")[0] for tab in (first, second)]
        assert "no failure" in outcomes and set(outcomes) <= {"no failure", "BusyError"}
        assert first.run("app.ran_here") + second.run("app.ran_here") == ["find", "erase"]
        assert first.run(STATE)["records"][-1]["type"] == "step"

    # The tab that runs the call is closed.
    ask_in_both("closed", "inside erase")
    second.run("await app.until_stopped(app.finish())")
    first.run("""
await until(lambda: chat._journal.log.length == 7 and not chat._refreshes)
assert await chat.is_busy()
changes.clear()""")
    second.page.close()
    first.run("await until(lambda: changes)\nassert chat.interrupted and not await chat.is_busy()")
    assert first.run("await app.finish()") == "done"
    assert "outcome unknown" in first.run(STATE)["results"][1][1]
    assert first.run("app.ran_here") == ["find"]


@pytest.mark.slow
def test_no_tool_runs_on_a_full_store_and_the_turn_goes_on_with_room(open_page):
    tab = open_page(boot=False)
    limit_storage(tab, 400_000)
    tab.run(APP + OPEN, id="a", stop_at=None)
    failure = tab.run("""
import os
await chat.prompt(PROMPT)
await chat.approve(chat.pending[0].id)

filler = await scripted_model(window=10**9).conversation(id="filler", store=app.store)
for size in (50_000, 2_000, 200, 1):
    while await failure_of(filler.prompt(os.urandom(size).hex())) == "no failure":
        pass
await failure_of(chat.resume())""")
    assert failure.startswith("StorageError") and "is full" in failure
    state = tab.run(STATE)
    assert (state["effects"], state["interrupted"], state["busy"]) == (["find"], True, False)

    tab.run("await store.delete('filler')")
    assert tab.run("await app.finish()") == "done"
    assert tab.run(STATE)["effects"] == ["find", "erase"]
