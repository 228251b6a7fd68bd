import asyncio
import gc
import sys
import weakref

import pytest

import pagelm
from api.support import Bill, events_of, only, texts, weather
from pagelm import Message, Text, ToolCall, ToolResult
from pagelm.backends import Backend, Session
from pagelm.testing import Call, Fail, ScriptedModel, Stall
from virtual_time import until


async def test_a_turn_feeds_only_what_is_new(scripted):
    model, script = scripted("A", "B", "C")
    chat = await model.conversation(system="Be brief")
    for word in "abc":
        await chat.prompt(word)
    assert [request.text for request in script.requests] == list("abc")
    assert (model.stats().hits, model.stats().misses, texts(chat.messages)) == (
        2,
        1,
        list("aAbBcC"),
    )
    assert (chat.context_usage, chat.context_window) == (8, 9216)


@pytest.mark.parametrize(
    "change",
    [
        lambda chat: setattr(chat, "system", "Other"),
        lambda chat: setattr(chat, "tools", [pagelm.tool(weather, description="Other.")]),
        lambda chat: setattr(chat, "tools", [pagelm.tool(weather, schema={"type": "object"})]),
    ],
)
async def test_a_changed_brief_rebuilds(scripted, native, change):
    model, script = scripted(default="ok", tools=native)
    chat = await model.conversation(tools=[weather])
    await chat.prompt("a")
    change(chat)
    await chat.prompt("b")
    assert (model.stats().misses, script.live_sessions, len(script.requests[1].history)) == (
        2,
        1,
        2,
    )


async def test_an_edited_history_of_the_same_length_rebuilds(scripted):
    model, script = scripted(default="ok")
    chat = await model.conversation()
    await chat.prompt("a")
    branch = await model.conversation(messages=[Message("user", [Text("b")]), chat.messages[1]])
    await branch.prompt("c")
    await chat.prompt("d")
    assert [texts(request.history) for request in script.requests[1:]] == [["b", "ok"], ["a", "ok"]]
    assert model.stats().hits == 1


async def test_rewinding_edits_and_regenerates(scripted):
    model, script = scripted("A", "B", "B2", "C")
    chat = await model.conversation(id="x")
    await chat.prompt("a")
    await chat.prompt("b")
    await chat.rewind(3)
    assert (await chat.resume()).text == "B2"
    await chat.rewind(2)
    await chat.prompt("c")
    assert texts(script.requests[-1].history) == ["a", "A"]
    assert texts((await model.conversation(id="x")).messages) == list("aAcC")
    with pytest.raises(ValueError, match="cannot keep 9 of 4"):
        await chat.rewind(9)
    with pytest.raises(ValueError, match="cannot keep 9 of 4"):
        await chat.prompt("d", keep=9)


@pytest.mark.parametrize("keep", [None, 0, 2])
@pytest.mark.parametrize(
    ("text", "attachments", "error"),
    [
        ("x" * 9000, [], pagelm.ContextOverflowError),
        ("x", ["missing.png"], pagelm.InputError),
        ("x", [pagelm.Image(b"\x89PNG\r\n\x1a\n", "image/png")], pagelm.UnavailableError),
    ],
    ids=["too long", "bad attachment", "no such modality"],
)
async def test_a_refused_prompt_drops_and_denies_nothing(scripted, keep, text, attachments, error):
    model, script = scripted("A", Call("weather", {"city": "Oslo"}), "C", window=2000)
    chat = await model.conversation(id="x", tools=[pagelm.tool(weather, requires_approval=True)])
    await chat.prompt("a")
    await chat.prompt("b")
    before = chat.messages
    with pytest.raises(error):
        await chat.prompt(text, attachments=attachments, keep=keep)
    stored = await model.conversation(id="x")
    assert (stored.messages, len(stored.pending)) == (before, 1)
    await chat.prompt("c", keep=2)
    assert texts(chat.messages) == list("aAcC")
    assert script.live_sessions == 1


async def test_a_rejected_answer_leaves_no_trace(scripted):
    model, script = scripted("plain", "REJECTED", {"total": 1}, "[2]")
    chat = await model.conversation()
    await chat.prompt("a")
    assert (await chat.prompt("b", schema=Bill)).output == Bill(1)
    assert (await chat.prompt("c", schema=list[int])).output == [2]
    history = ["a", "plain", "b", '{"total": 1}']
    assert texts(script.requests[-1].history) == texts(chat.messages)[:4] == history
    assert "total" in script.requests[1].text
    assert texts(script.requests[1].history) == ["a", "plain"]


async def test_a_second_prompt_during_a_turn_is_refused(scripted):
    model, script = scripted([Stall(), "A"])
    chat, twin = [await model.conversation(id="x") for _ in range(2)]
    async with chat.stream("a") as stream:
        for second in (
            chat.prompt("b"),
            chat.resume(),
            chat.rewind(0),
            events_of(chat.stream("b")),
        ):
            with pytest.raises(pagelm.BusyError):
                await second
        await until(lambda: script.requests)
        with pytest.raises(pagelm.BusyError):
            await twin.prompt("b")
        assert (await twin.is_busy(), chat.interrupted) == (True, False)
        await asyncio.sleep(1)
        script.release()
        async for _ in stream:
            pass
    await until(lambda: texts(twin.messages) == ["a", "A"])


async def test_old_turns_are_dropped_whole_before_the_window_fills(scripted, native):
    def reply(request):
        return Call("weather", {"city": "x" * 80}) if "ask" in request.text else "y" * 120

    model, script = scripted(default=reply, tools=native, window=1000)
    chat = await model.conversation(system="Stay.", tools=[weather])
    trims = []
    for n in range(30):
        trims += only(pagelm.ContextTrimmed, await events_of(chat.stream(f"ask {n}")))
        assert chat.context_usage < 850
    assert len(chat.messages) == 120
    assert 1 < len(trims) < 15
    assert all(trim.dropped_messages % 4 == 0 for trim in trims)
    for request in script.requests:
        assert request.system.startswith("Stay.")
        assert [*request.history, *request.messages][0].text.startswith("ask")
    assert script.requests[-1].history[0].text == chat.messages[trims[-1].dropped_messages].text


async def test_a_long_history_is_measured_only_as_far_as_it_fits(scripted):
    model, script = scripted("ok", window=100)
    history = [Message(role, [Text("x" * 40)]) for role in ("user", "assistant") * 500]
    chat = await model.conversation(messages=history)
    (trim,) = only(pagelm.ContextTrimmed, await events_of(chat.stream("new")))
    assert (trim.dropped_messages, len(script.requests[0].history)) == (996, 4)


async def test_a_model_that_undercounts_is_still_given_a_history_that_fits():
    class Undercounting(ScriptedModel):
        async def create(self, spec, history):
            session = await super().create(spec, history)
            if not history:
                session.measure = lambda _: asyncio.sleep(0, 1)
            return session

    history = [Message(role, [Text("x" * 40)]) for role in ("user", "assistant") * 20]
    model = pagelm.get_model(backend=Undercounting("ok", window=100))
    chat = await model.conversation(messages=history)
    assert (await chat.prompt("new")).text == "ok"


async def test_a_prompt_that_can_never_fit_costs_nothing(scripted):
    model, script = scripted("A", "B", window=100)
    chat = await model.conversation()
    await chat.prompt("a")
    seen = []
    with pytest.raises(pagelm.ContextOverflowError):
        async with chat.stream("x" * 1000) as stream:
            async for event in stream:
                seen.append(event)
    assert (seen, chat.interrupted) == ([], False)
    await chat.prompt("b")
    assert texts(script.requests[-1].history) == ["a", "A"]


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([{"role": "user"}], "Message objects"),
        ([Message("system", [Text("x")])], "system="),
        ([Message("user", ["x"])], "str"),
        ([Message("tool", [ToolResult("c", "f")])], "no call 'c'"),
        ([Message("assistant", [ToolCall("c", "f", {})]), Message("user", [])], "has no result"),
    ],
)
async def test_a_bad_history_is_refused(scripted, messages, cause):
    with pytest.raises(pagelm.InputError, match=cause):
        await scripted()[0].conversation(messages=messages)


async def test_a_given_history_never_replaces_a_stored_one(scripted):
    model, _ = scripted("A")
    await (await model.conversation(id="x")).prompt("a")
    with pytest.raises(pagelm.StorageError, match="already has a history"):
        await model.conversation(id="x", messages=[])


async def test_closing_frees_the_session_and_dropping_frees_the_object(scripted):
    model, script = scripted(default="ok")
    chat = await model.conversation(id="x")
    await chat.prompt("a")
    chat.close()
    assert script.live_sessions == 0
    dropped = weakref.ref(await model.conversation(id="x"))
    gc.collect()
    assert dropped() is None


async def test_a_rewind_brings_trimmed_turns_back_into_view(scripted):
    model, script = scripted(default="ok", window=200)
    chat = await model.conversation()
    for text in ["I am Ada", *["x" * 200] * 6]:
        await chat.prompt(text)
    await model.prompt("unrelated")
    await chat.rewind(2)
    await chat.prompt("Who am I?")
    assert texts(script.requests[-1].history) == ["I am Ada", "ok"]
    assert [session.kind for session in model.stats().sessions] == ["warm", "conversation"]


async def test_a_branch_that_ends_with_a_call_does_not_run_it_again(scripted):
    model, _ = scripted(Call("weather", {"city": "Oslo"}), default="ok")
    messages = (await model.prompt("x", tools=[weather])).messages
    branch = await model.conversation(messages=messages[:2], tools=[weather])
    await branch.resume()
    assert "outcome unknown" in branch.messages[2].parts[0].error


async def test_an_answer_that_runs_out_of_room_is_asked_for_again_with_less(scripted):
    no_room = Fail(
        "QuotaExceededError", "The response size exceeded the remaining available context."
    )
    model, script = scripted("A", "B", ["Half", no_room], "C", default=no_room)
    chat = await model.conversation()
    await chat.prompt("a")
    await chat.prompt("b")
    stream = chat.stream("c")
    (trim,) = only(pagelm.ContextTrimmed, await events_of(stream))
    assert (stream.text, trim.dropped_messages, script.requests[-1].history) == ("C", 4, ())
    with pytest.raises(pagelm.ContextOverflowError):
        await chat.prompt("edited", keep=2)
    assert texts(chat.messages) == ["a", "A", "edited"]


class Boundless(Backend, Session):
    """It has no window to trim to, and does no work that grows with the history."""

    usage = 0

    async def create(self, spec, history):
        return self

    async def measure(self, messages):
        return 1

    async def generate(self, messages, constraint):
        yield ["ok"]

    def destroy(self):
        pass


async def test_a_turn_takes_no_more_steps_after_2000_turns_than_after_20():
    async def calls_after(turns):
        model, calls = pagelm.get_model(backend=Boundless()), []
        said = [Message(role, [Text("x")]) for role in ("user", "assistant") * turns]
        chat = await model.conversation(messages=said)
        await chat.prompt("The session is built")
        sys.setprofile(lambda *_: calls.append(1))
        try:
            await chat.prompt("y")
        finally:
            sys.setprofile(None)
        await model.dispose()
        return len(calls)

    assert await calls_after(2000) < 1.2 * await calls_after(20)
