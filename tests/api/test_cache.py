import asyncio

import pytest

import pagelm
from api.support import PNG, Bill, texts, weather
from pagelm.testing import Call, Fail, Stall
from virtual_time import until

LOST = Fail("InvalidStateError", "The model execution session has been destroyed.")


def counts(model):
    stats = model.stats()
    return stats.hits, stats.misses, stats.evictions, stats.live_sessions


async def test_one_shot_calls_share_instructions_and_nothing_else(scripted):
    model, script = scripted(default="ok")
    first = await model.prompt("secret", system="Be brief")
    second = await model.prompt("public", system="Be brief")
    assert counts(model) == (1, 1, 0, 1)
    assert (script.requests[1].system, script.requests[1].history) == ("Be brief", ())
    assert first.usage.input_tokens - second.usage.input_tokens == len("Be brief") // 4


async def test_concurrent_calls_on_a_cold_key_create_it_once(scripted):
    model, _ = scripted(default=lambda request: request.text.upper())
    replies = await asyncio.gather(*(model.prompt(word) for word in "abcdef"))
    assert texts(replies) == list("ABCDEF")
    assert counts(model) == (5, 1, 0, 1)


async def test_cancelling_the_call_that_warms_a_key_does_not_fail_the_others(scripted):
    model, _ = scripted(default="ok")
    await model.probe()
    first, second = (asyncio.create_task(model.prompt(word)) for word in "ab")
    await until(lambda: model.stats().misses)
    first.cancel()
    assert (await second).text == "ok"


async def test_reordered_keys_hit_and_real_changes_miss(scripted):
    model, _ = scripted(default={"a": 1, "b": 2}, modalities=["image"])
    a, b = {"type": "integer", "minimum": 0}, {"type": "integer"}
    await model.extract("x", {"type": "object", "properties": {"a": a, "b": b}})
    await model.extract(
        "x", {"properties": {"b": b, "a": dict(reversed(a.items()))}, "type": "object"}
    )
    assert counts(model)[:2] == (1, 1)
    schema = {"type": "object", "properties": {"a": a, "b": b}}
    await model.extract("x", {**schema, "maxProperties": 9})
    await model.extract("x", schema, system="Other")
    await model.extract("x", schema, attachments=[PNG])
    await model.prompt("x", schema=schema)
    await model.prompt("x", schema=schema, tools=[weather])
    await model.prompt("x", schema=schema, tools=[pagelm.tool(weather, description="Other.")])
    assert counts(model)[:2] == (1, 7)


async def test_the_least_recently_used_session_goes_first(scripted):
    model, script = scripted(default="ok", options={"max_sessions": 3})
    for system in "abcadea":
        await model.prompt("x", system=system)
    assert counts(model) == (2, 5, 2, 3)
    assert script.live_sessions == 3


async def test_an_idle_session_is_destroyed_without_another_call(scripted):
    model, script = scripted("ok", options={"idle_timeout": 60})
    await model.prompt("x")
    await asyncio.sleep(59)
    assert script.live_sessions == 1
    await asyncio.sleep(2)
    assert (script.live_sessions, model.stats().evictions) == (0, 1)


async def test_caching_can_be_turned_off(scripted):
    model, script = scripted(default="ok", options={"max_sessions": 0})
    chat = await model.conversation()
    for call in (model.prompt, model.prompt, chat.prompt, chat.prompt):
        await call("x")
    assert (model.stats().hits, script.live_sessions) == (0, 0)
    assert texts(script.requests[-1].history) == ["x", "ok"]


async def test_sessions_that_the_browser_destroyed_are_rebuilt(scripted):
    model, script = scripted(default="ok", options={"max_retries": 0})
    chat = await model.conversation(system="Chat")
    await model.prompt("one")
    await chat.prompt("one")
    script.destroy_sessions()
    assert (await model.prompt("two")).text == (await chat.prompt("two")).text == "ok"
    assert texts(script.requests[-1].history) == ["one", "ok"]


async def test_a_cached_session_is_rebuilt_only_once(scripted):
    model, script = scripted("ok", ["dra", LOST], LOST)
    await model.prompt("one")
    with pytest.raises(pagelm.BackendError, match="destroyed"):
        await model.prompt("two")
    assert len(script.requests) == 3


async def test_a_fresh_session_that_is_lost_is_not_rebuilt(scripted):
    model, script = scripted(LOST, "never")
    with pytest.raises(pagelm.BackendError, match="destroyed"):
        await model.prompt("x")
    assert len(script.requests) == 1


async def test_dispose_reaches_a_session_in_use_and_the_model_goes_on(scripted):
    model, script = scripted(Stall(), {"total": 1})
    call = asyncio.create_task(model.prompt("x"))
    await until(lambda: script.requests)
    await model.dispose()
    assert script.live_sessions == 0
    with pytest.raises(pagelm.BackendError, match="disposed"):
        await call
    assert script.live_sessions == 0
    assert await model.extract("1", Bill) == Bill(1)


@pytest.mark.parametrize("stop", ["cancel", "dispose"])
async def test_stopping_at_any_await_leaves_no_session(scripted, stop):
    for ticks in range(1000):
        model, script = scripted(default=["a", "b"])
        call = asyncio.create_task(model.prompt("x"))
        await until(lambda: model.stats().misses)  # noqa: B023
        for _ in range(ticks):
            await asyncio.sleep(0)
        if call.done():
            break
        call.cancel() if stop == "cancel" else await model.dispose()
        await asyncio.gather(call, return_exceptions=True)
        assert script.live_sessions == model.stats().live_sessions <= (stop == "cancel")
    assert ticks > 3


async def test_dispose_during_a_tool_ends_the_turn_after_it(scripted):
    async def tidy() -> None:
        """Tidy up."""
        await model.dispose()

    model, script = scripted(Call("tidy"), "Done.")
    chat = await model.conversation(tools=[tidy])
    with pytest.raises(pagelm.BackendError, match="disposed"):
        await chat.prompt("x")
    assert script.live_sessions == 0
    assert (await chat.resume()).text == "Done."


async def test_a_warm_session_that_hangs_is_replaced(scripted):
    model, script = scripted(default="ok")
    await model.prompt("x")
    (warm,) = script._sessions
    warm.clone = asyncio.Event().wait
    assert (await model.prompt("y")).text == "ok"
