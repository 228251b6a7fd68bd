"""A turn with two tools, cut off by a real reload at every point."""

from pathlib import Path

import pytest

from pagelm.testing import Stall, language_model_script

APP = Path(__file__).with_name("notes_app.py").read_text(encoding="utf-8")
NATIVE_TOOLS = ["--enable-features=AIPromptAPIToolUse"]
WHOLE_TURN = ["user", "assistant", "tool", "assistant"]
APPROVED = ["prompt", "step", "asked", "started", "result", "approved", "started", "result", "step"]
DENIED = ["prompt", "step", "asked", "started", "result", "result", "step"]


def every_case():
    for approve, idempotent in [(True, False), (True, True), (False, False)]:
        records = range(len(APPROVED if approve else DENIED))
        points = [f"{side} {n}" for n in records for side in ("before", "after")]
        for point in [*points, "inside find", *["inside erase"] * approve]:
            id = f"{point}, approve={approve}, idempotent={idempotent}"
            yield {"id": id, "point": point, "approve": approve, "idempotent": idempotent}


def load_echo_model(tab):
    tab.page.mouse.click(1, 1)
    tab.run("await model.load()\nassert model.capabilities.is_echo and model.capabilities.tools")


def cut_off_tools(records):
    """The tools that these records show as started and not finished."""
    names = {p["id"]: p["name"] for r in records for p in r.get("parts", []) if "id" in p}
    started = {names[r["call_id"]] for r in records if r["type"] == "started"}
    return started - {r["name"] for r in records if r["type"] == "result"}


def check_reopened(case, state):
    kinds = [record["type"] for record in state["records"]]
    turn = APPROVED if case["approve"] else DENIED
    side, place = case["point"].split()
    inside = {"find": 4, "erase": 7}
    assert kinds == turn[: inside[place] if side == "inside" else int(place) + (side == "after")]
    assert state["records"] == state["committed"]
    assert state["pending"] == (["erase"] if 3 <= len(kinds) <= 5 else [])
    assert state["interrupted"] == (len(kinds) not in (0, 5, len(turn)))
    assert not state["busy"]


def check_finished(case, before, after):
    assert after["records"][: len(before["records"])] == before["records"]
    assert after["records"] == after["committed"]
    assert after["roles"] == WHOLE_TURN
    assert not (after["pending"] or after["interrupted"] or after["busy"])
    assert [name for name, _ in after["results"]] == ["find", "erase"]
    for name, result in after["results"]:
        runs, earlier_runs = after["effects"].count(name), before["effects"].count(name)
        if name == "erase" and not case["approve"]:
            assert runs == 0 and "keep it" in result
        elif name not in cut_off_tools(before["records"]):
            assert (runs, result) == (1, "ok")
        elif case["idempotent"]:
            assert (runs, result) == (earlier_runs + 1, "ok")
        else:
            assert runs == earlier_runs <= 1 and "outcome unknown" in result


def test_a_reload_at_any_point_loses_nothing_repeats_nothing_and_strands_nothing(open_page):
    """Each case is a conversation that stands still at its point, so one reload cuts them all."""
    cases = list(every_case())
    tab = open_page(flags=NATIVE_TOOLS)
    opening = f"""{APP}
model = pagelm.get_model(timeout=600)
apps = [
    await Notes(c["id"], idempotent=c["idempotent"], stop_at=stop and c["point"]).open(model)
    for c in cases
]
turns = lambda: [app.finish(approve=case["approve"]) for app, case in zip(apps, cases)]
[await app.state() for app in apps]"""
    tab.run(opening, cases=cases, stop=True)
    load_echo_model(tab)
    tab.run("await asyncio.gather(*map(Notes.until_stopped, apps, turns()))")
    effects = tab.run("[(await app.state())['effects'] for app in apps]")

    tab.reload()
    reopened = tab.run(opening, cases=cases, stop=False)
    assert [state["effects"] for state in reopened] == effects
    load_echo_model(tab)
    assert set(tab.run("await asyncio.gather(*turns())")) == {"done"}
    finished = tab.run("[await app.state() for app in apps]")

    for case, before, after in zip(cases, reopened, finished, strict=True):
        try:
            check_reopened(case, before)
            check_finished(case, before, after)
        except AssertionError as error:
            error.add_note(f"Reloaded {case['id']}")
            raise


@pytest.mark.slow
def test_a_reload_in_mid_stream_drops_the_draft_and_keeps_the_schema(open_page):
    tab = open_page(init_script=language_model_script(['{"total": 1', Stall()]))
    opening = """
import dataclasses, pagelm

@dataclasses.dataclass
class Bill:
    total: int

chat = await pagelm.get_model().conversation(id="a", store=pagelm.IndexedDBStore())
"""
    draft = f"""{opening}
stream = await chat.stream("How much?", schema=Bill).__aenter__()
await anext(stream)
[stream.text, chat.interrupted]"""
    assert tab.run(draft) == ['{"total": 1', False]

    tab.page.add_init_script(language_model_script({"total": "many"}, {"total": 12}))
    tab.reload()
    seen = f"{opening}[chat.interrupted, [m.text for m in chat.messages]]"
    assert tab.run(seen) == [True, ["How much?"]]
    assert tab.page.evaluate("scriptedModel.requests.length") == 0
    assert tab.run("(await chat.resume()).output") == {"total": 12}
    assert tab.run(seen) == [False, ["How much?", '{"total": 12}']]
    assert tab.run("(await chat.resume(schema=Bill)).output == Bill(12)")


@pytest.mark.slow
def test_whatever_an_app_does_first_after_a_reload_the_turn_ends_well(open_page):
    tab = open_page()
    tab.run(f"""{APP}
for id in [*map(str, range(24)), "gone", "changed", "twice", "moved on"]:
    app = await Notes(id).open(scripted_model())
    assert (await app.chat.prompt(PROMPT)).status == "needs_approval"
""")
    tab.reload()
    orders = tab.run(f"""{APP}
import itertools

async def in_order(id, steps):
    app, model = Notes(id), scripted_model(availability="downloadable")
    tools, app.tools = app.tools, []
    for step in steps:
        if step == "open":
            await app.open(model)
        elif step == "register":
            app.tools = tools
            if hasattr(app, "chat"):
                app.chat.tools = tools
        elif step == "load":
            await model.load()
        else:
            await app.chat.approve(app.chat.pending[0].id)
    assert (await app.state())["effects"] == ["find"]
    assert (await app.chat.resume()).text == "All done."
    return await app.state()

orders = enumerate(itertools.permutations(["open", "register", "load", "approve"]))
[await in_order(str(n), o) for n, o in orders if o.index("open") < o.index("approve")]""")
    assert orders == [orders[0]] * 12
    assert orders[0]["effects"] == ["find", "erase"]

    ends = tab.run("""
@pagelm.tool(requires_approval=True)
def erase(note: list[str]) -> None:
    "Erase notes."

ids = ["gone", "changed", "twice", "moved on"]
gone, changed, twice, moved_on = apps = [await Notes(id).open(scripted_model()) for id in ids]
gone.chat.tools, changed.chat.tools = [], [erase]
call = twice.chat.pending[0].id
await asyncio.gather(twice.chat.deny(call, reason="first"), twice.chat.approve(call))
await twice.chat.deny(call, reason="second")
await moved_on.chat.prompt("Never mind")
assert [await app.finish() for app in apps] == ["done"] * 4
[await app.state() for app in apps]""")
    causes = ["Unknown tool", "Invalid arguments", "user: first", "new message"]
    for state, cause in zip(ends, causes, strict=True):
        assert cause in state["results"][1][1]
        assert (state["effects"], state["roles"][-1]) == (["find"], "assistant")
