"""Edits, regenerated answers and refusals lose nothing that the user did not replace."""

import asyncio

import pytest

import pagelm
from api.support import Bill, results, texts, weather
from pagelm import Message, Text
from pagelm.testing import Call, Fail, Stall
from virtual_time import until

UNSAFE = Fail("NotReadableError", "The execution yielded an unsafe response.")
OSLO = Call("weather", {"city": "Oslo"})


def squeamish(refusal=UNSAFE):
    return lambda request: refusal if "BAD" in repr((request.history, request.messages)) else "ok"


def refuse_writes_with(store, word):
    write = store._database.write

    async def limited(changes, **options):
        if word in repr(changes):
            raise pagelm.StorageError("The store is full.")
        await write(changes, **options)

    store._database.write = limited


@pytest.mark.parametrize("keep", [None, 0, 2])
async def test_a_prompt_that_cannot_be_stored_drops_and_denies_nothing(scripted, keep):
    model, _ = scripted("A", OSLO)
    store, guarded = pagelm.MemoryStore(), pagelm.tool(weather, requires_approval=True)
    chat = await model.conversation(id="x", store=store, tools=[guarded])
    await chat.prompt("a")
    await chat.prompt("b")
    before = await store.export_json("x")
    refuse_writes_with(store, "too much")
    with pytest.raises(pagelm.StorageError, match="full"):
        await chat.prompt("too much", keep=keep)
    assert (await store.export_json("x"), len(chat.messages), len(chat.pending)) == (before, 4, 1)


@pytest.mark.parametrize(
    "replace",
    [lambda c: c.prompt("edited", keep=0), lambda c: c.rewind(0), lambda c: c.regenerate()],
    ids=["edit", "rewind", "regenerate"],
)
async def test_what_another_tab_added_is_not_replaced_unseen(scripted, replace):
    model, _ = scripted(default="ok")
    chat, other = [await model.conversation(id="x") for _ in range(2)]
    await chat.prompt("a")
    await other.prompt("b")
    await asyncio.sleep(1)
    with pytest.raises(pagelm.StorageError, match="changed elsewhere"):
        await replace(chat)
    assert texts(chat.messages) == ["a", "ok", "b", "ok"]
    await replace(chat)


async def test_the_title_follows_an_edit_unless_it_was_chosen(scripted):
    model, _ = scripted(default="ok")
    store = pagelm.MemoryStore()
    chat, titles = await model.conversation(id="x", store=store), []
    for step in (
        lambda: chat.prompt("secret"),
        lambda: chat.prompt("secret", keep=2),
        lambda: chat.prompt("second", keep=2),
        lambda: chat.prompt("public", keep=0),
        lambda: chat.rewind(0),
        lambda: chat.prompt("anew"),
        lambda: store.rename("x", "Mine"),
        lambda: chat.prompt("other", keep=0),
    ):
        await step()
        titles += [info.title for info in await store.list()]
    assert titles == ["secret", "secret", "secret", "public", "x", "anew", "Mine", "Mine"]


async def test_regenerating_keeps_the_results_and_runs_no_tool(scripted, native):
    rome = Call("weather", {"city": "Rome"})
    model, script = scripted(OSLO, rome, {"total": 1}, OSLO, {"total": 2}, tools=native)
    chat = await model.conversation(id="x", tools=[weather])
    *before, _ = (await chat.prompt("x", schema=Bill)).messages
    reply = await chat.regenerate()
    assert (reply.output, reply.status, chat.messages[:-1]) == (Bill(2), "done", before)
    assert "rain in Rome" in repr(script.requests[-1])
    assert (await model.conversation(id="x")).messages == chat.messages


async def test_an_answer_that_used_no_tool_may_be_regenerated_with_one(scripted, native):
    model, script = scripted("A guess.", OSLO, "Rain.", tools=native)
    chat = await model.conversation(tools=[weather])
    await chat.prompt("x")
    await chat.regenerate()
    assert (texts(chat.messages), len(results(chat.messages))) == (["x", "", "", "Rain."], 1)
    assert "guess" not in repr(script.requests[1:])


@pytest.mark.parametrize(
    "failure", [UNSAFE, Fail(), Fail("QuotaExceededError"), "too much", ["Half", Stall()]], ids=repr
)
async def test_the_old_answer_stays_until_a_new_one_is_stored(scripted, failure):
    model, script = scripted("Old", default=failure, options={"timeout": 1000})
    store = pagelm.MemoryStore()
    chat = await model.conversation(id="x", store=store)
    await chat.prompt("x")
    before = await store.export_json("x")
    refuse_writes_with(store, "too much")
    with pytest.raises((pagelm.PagelmError, TimeoutError)):
        await asyncio.wait_for(chat.regenerate(), 100)
    assert (await store.export_json("x"), texts(chat.messages)) == (before, ["x", "Old"])
    script.add("Next")
    await chat.prompt("y")
    assert texts(script.requests[-1].history) == ["x", "Old"]


async def test_a_failed_regeneration_gives_advice_that_works(scripted):
    model, script = scripted("Old", default=Fail())
    chat = await model.conversation()
    await chat.prompt("x")
    with pytest.raises(pagelm.BackendError, match=r"Call regenerate\(\) again") as failed:
        await chat.regenerate()
    assert "resume" not in str(failed.value)
    script.add("New")
    assert (await chat.regenerate()).text == "New"


async def test_only_an_answer_can_be_regenerated(scripted):
    model, _ = scripted()
    for roles in ([], ["user"], ["assistant"]):
        chat = await model.conversation(messages=[Message(role, [Text("x")]) for role in roles])
        with pytest.raises(pagelm.InputError, match="does not end with an answer"):
            await chat.regenerate()


@pytest.mark.parametrize(
    "refusal",
    [UNSAFE, Fail("NotSupportedError", "language"), Fail("UnknownError", "InvalidRequest")],
)
async def test_a_refused_prompt_is_not_fed_after_a_reload_or_an_import(scripted, refusal):
    model, _ = scripted(default=squeamish(refusal))
    store = pagelm.MemoryStore()
    with pytest.raises(pagelm.BackendError):
        await (await model.conversation(id="x", store=store)).prompt("BAD")
    for id in ("x", await store.import_json(await store.export_json("x"), id="y")):
        chat = await model.conversation(id=id, store=store)
        await chat.prompt("nice")
        assert (texts(chat.messages), chat.refused) == (["BAD", "nice", "ok"], [0])


async def test_a_result_that_the_model_refuses_blocks_nothing(scripted, native):
    model, _ = scripted(Call("fetch"), default=squeamish(), tools=native)
    fetch = pagelm.tool(lambda: "BAD", name="fetch", description="Fetch.")
    with pytest.raises(pagelm.BackendError):
        await (await model.conversation(id="x", tools=[fetch])).prompt("x")
    assert (await (await model.conversation(id="x")).prompt("nice")).text == "ok"


async def test_a_refusal_that_was_never_recorded_costs_one_more(scripted):
    model, script = scripted(default=squeamish())
    said = [("user", "BAD"), ("user", "a"), ("assistant", "A")]
    chat = await model.conversation(messages=[Message(role, [Text(text)]) for role, text in said])
    with pytest.raises(pagelm.BackendError):
        await chat.prompt("b")
    await chat.resume()
    script.destroy_sessions()
    await chat.prompt("c")
    assert (texts(script.requests[-1].history), chat.refused) == (["a", "A", "b", "ok"], [0])


async def test_a_stopped_prompt_that_the_model_has_read_is_not_blamed(scripted):
    model, script = scripted(Stall(), default=squeamish())
    chat = await model.conversation()
    async with chat.stream("I am Ada"):
        await until(lambda: script.requests)
    await chat.prompt("a")
    with pytest.raises(pagelm.BackendError):
        await chat.prompt("BAD")
    assert chat.refused == [3]


async def stopped_after_a_tool(chat, script):
    async with chat.stream("Weather?"):
        await until(lambda: len(script.requests) == 2)


@pytest.mark.parametrize("refusals", [1, 2])
async def test_a_refusal_leaves_a_stopped_turn_and_its_result_in_view(scripted, native, refusals):
    model, script = scripted(OSLO, Stall(), default=squeamish(), tools=native)
    chat = await model.conversation(tools=[weather])
    await stopped_after_a_tool(chat, script)
    for _ in range(refusals):
        with pytest.raises(pagelm.BackendError):
            await chat.prompt("BAD")
    await chat.prompt("Well?")
    assert chat.refused == [3, 4][:refusals]
    assert "rain in Oslo" in repr((script.requests[-1].history, script.requests[-1].messages))


async def test_of_several_stopped_turns_only_the_cause_is_left_out(scripted):
    model, _ = scripted(default=squeamish())
    said = [Message("user", [Text(text)]) for text in ("a", "BAD", "b")]
    chat = await model.conversation(messages=said)
    with pytest.raises(pagelm.BackendError):
        await chat.prompt("c")
    assert ((await chat.resume()).text, chat.refused) == ("ok", [1])


async def test_a_failed_turn_is_told_from_a_stopped_one_after_a_reload(scripted):
    model, script = scripted(OSLO, Stall(), Fail(), Fail(), "ok", options={"max_retries": 0})
    chat = await model.conversation(id="x", tools=[weather])
    await stopped_after_a_tool(chat, script)
    for text in "ab":
        with pytest.raises(pagelm.BackendError) as raised:
            await chat.prompt(text)
    chat = await model.conversation(id="x")
    assert (chat.failed, chat.refused) == (dict.fromkeys([3, 4], raised.value.cause), [])
    await chat.resume()
    assert list(chat.failed) == [3]


async def test_an_export_holds_only_what_the_conversation_shows(scripted):
    model, _ = scripted(OSLO, "Old answer", "Wet", UNSAFE, "It is 4711", "Noted")
    store = pagelm.MemoryStore()
    chat = await model.conversation(id="x", store=store, tools=[weather])
    await chat.prompt("Weather?")
    await chat.regenerate()
    with pytest.raises(pagelm.BackendError):
        await chat.prompt("BAD")
    await chat.prompt("Is my PIN 4711?", documents=pagelm.Document("The PIN is 4711."))
    await chat.prompt("I have a PIN", keep=5)
    exported = await store.export_json("x")
    assert not any(each in exported for each in ("Old answer", "is 4711", "PIN 4711"))
    assert "PIN 4711" in await store.export_json("x", dropped=True)
    copy = await model.conversation(id=await store.import_json(exported, id="y"), store=store)
    assert (copy.messages, copy.refused) == (chat.messages, [4])
