import asyncio
from unittest.mock import patch

import pytest

import pagelm
from api.support import Bill, events_of, only, results, weather
from pagelm.testing import Call
from virtual_time import until

DELETE = Call("delete", {"note": 3})


@pytest.fixture
def deleted():
    return []


@pytest.fixture
def delete(deleted):
    @pagelm.tool(requires_approval=True)
    def delete(note: int) -> str:
        """Delete a note."""
        deleted.append(note)
        return "gone"

    return delete


async def test_a_turn_pauses_and_goes_on_after_approval(scripted, native, delete, deleted):
    model, _ = scripted([DELETE, Call("weather", {"city": "Oslo"})], "Done.", tools=native)
    chat = await model.conversation(tools=[delete, weather])
    stream = chat.stream("x")
    (asked,) = only(pagelm.ApprovalNeeded, await events_of(stream))
    assert (stream.reply.status, chat.pending, deleted) == ("needs_approval", [asked.call], [])
    assert ((await chat.resume()).status, chat.interrupted) == ("needs_approval", False)
    await asyncio.gather(chat.approve(asked.call.id), chat.deny(asked.call.id))
    assert (chat.pending, chat.interrupted, deleted) == ([], True, [])
    assert ((await chat.resume()).text, deleted) == ("Done.", [3])
    assert [result.value for result in results(chat.messages)] == ["gone", "rain in Oslo"]
    await chat.approve(asked.call.id)
    assert ((await chat.resume()).text, deleted) == ("Done.", [3])


async def test_a_denial_is_the_result_and_is_final(scripted, delete, deleted):
    model, script = scripted(DELETE, "Kept.")
    chat = await model.conversation(tools=[delete])
    await chat.prompt("x")
    (call,) = chat.pending
    await chat.deny(call.id, reason="I need it")
    await chat.approve(call.id)
    assert ((await chat.resume()).text, deleted) == ("Kept.", [])
    assert "I need it" in script.requests[1].text
    with pytest.raises(pagelm.InputError, match="no call 'other'"):
        await chat.approve("other")


async def test_a_new_prompt_denies_what_is_pending(scripted, native, delete, deleted):
    model, _ = scripted(DELETE, "Hello.", tools=native)
    chat = await model.conversation(tools=[delete])
    await chat.prompt("x")
    await chat.prompt("Never mind")
    assert [message.role for message in chat.messages] == [
        "user",
        "assistant",
        "tool",
        "user",
        "assistant",
    ]
    assert (results(chat.messages)[0].error[:6], deleted) == ("Denied", [])


async def test_a_call_that_was_approved_runs_before_a_new_prompt(scripted, native, delete, deleted):
    model, _ = scripted([DELETE, Call("delete", {"note": 4})], "Hello.", tools=native)
    chat = await model.conversation(tools=[delete])
    await chat.prompt("x")
    await chat.approve(chat.pending[0].id)
    await chat.prompt("One is enough")
    approved, undecided = results(chat.messages)
    assert (approved.value, undecided.error[:6], deleted) == ("gone", "Denied", [3])


async def test_a_withdrawn_approval_never_runs(scripted, delete, deleted):
    model, _ = scripted(DELETE, "Kept.")
    chat = await model.conversation(tools=[delete])
    await chat.prompt("x")
    (call,) = chat.pending
    await chat.approve(call.id)
    assert chat.approved == [call]
    await chat.withdraw(call.id)
    await chat.prompt("no wait, keep that note")
    assert (deleted, chat.approved) == ([], [])
    assert "cancelled before" in results(chat.messages)[0].error


async def test_a_cancel_while_the_model_starts_closes_an_approved_call(scripted, delete, deleted):
    model, _ = scripted(DELETE, "Kept.")
    chat = await model.conversation(tools=[delete])
    await chat.prompt("x")
    await chat.approve(chat.pending[0].id)
    with patch.object(model._engine, "ready", asyncio.Event().wait), pytest.raises(TimeoutError):
        await asyncio.wait_for(chat.resume(), 1)
    await chat.prompt("no wait, keep that note")
    assert deleted == []


async def test_a_denied_call_is_not_asked_for_again_at_once(scripted, native, delete):
    model, _ = scripted(DELETE, DELETE, "Kept.", tools=native)
    chat = await model.conversation(tools=[delete])
    await chat.prompt("x")
    await chat.deny(chat.pending[0].id)
    assert ((await chat.resume()).text, chat.pending) == ("Kept.", [])


async def test_leaving_a_stream_at_the_question_keeps_the_question(scripted, delete):
    model, _ = scripted(DELETE)
    chat = await model.conversation(tools=[delete])
    async with chat.stream("x") as stream:
        async for event in stream:
            if isinstance(event, pagelm.ApprovalNeeded):
                break
    assert (len(chat.pending), stream.reply.status) == (1, "needs_approval")


async def test_a_call_can_be_approved_while_its_neighbour_runs(scripted, delete, deleted):
    async def slow() -> None:
        """Slow."""
        await asyncio.sleep(5)

    model, _ = scripted([DELETE, Call("slow")], "Done.")
    chat = await model.conversation(tools=[delete, slow])
    turn = asyncio.create_task(chat.prompt("x"))
    await until(lambda: chat.pending)
    await chat.approve(chat.pending[0].id)
    assert ((await turn).status, deleted) == ("done", [3])


async def test_nobody_is_asked_to_approve_invalid_arguments(scripted, delete):
    model, _ = scripted(Call("delete", {"note": "all"}), "Sorry.")
    chat = await model.conversation(tools=[delete])
    assert (await chat.prompt("x")).status == "done"


async def test_a_resumed_turn_is_still_held_to_its_schema(scripted, delete):
    model, _ = scripted(DELETE, "Prose.", {"total": 2})
    await (await model.conversation(id="x", tools=[delete])).prompt("x", schema=Bill)
    chat = await model.conversation(id="x", tools=[delete])
    await chat.approve(chat.pending[0].id)
    assert (await chat.resume()).output == {"total": 2}
    assert (await chat.resume(schema=Bill)).output == Bill(2)
