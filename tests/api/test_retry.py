import asyncio

import pytest

import pagelm
from api.support import events_of, only, results, texts
from pagelm.testing import Call, Delay, Fail, Stall
from virtual_time import until


@pytest.mark.parametrize(
    "failure",
    [
        Fail(),
        ["dra", "ft", Fail()],
        Fail("UnknownError", "kErrorRequestThrottled"),
        Fail("UnknownError", "Something new."),
        Fail("OperationError", "Model execution service is not available."),
        [],
        " \n",
        ["dra", Stall()],
    ],
    ids=repr,
)
async def test_a_transient_failure_costs_only_its_draft(scripted, failure):
    model, _ = scripted(failure, "whole")
    stream = model.stream("x")
    assert len(only(pagelm.Retrying, await events_of(stream))) == 1
    assert (stream.text, texts(stream.reply.messages)) == ("whole", ["x", "whole"])
    assert stream.reply.usage.requests == 2


@pytest.mark.parametrize(
    ("name", "message", "kind"),
    [
        ("UnknownError", "kErrorNonRetryableError", pagelm.BackendError),
        ("UnknownError", "kErrorInvalidRequest", pagelm.BackendError),
        ("NotReadableError", "The execution yielded an unsafe response.", pagelm.BackendError),
        ("NotSupportedError", "The model attempted to output low quality.", pagelm.BackendError),
        ("NotSupportedError", "The request is invalid.", pagelm.BackendError),
        ("NotSupportedError", "It is in an untested language.", pagelm.BackendError),
        ("NotAllowedError", "Not enough space.", pagelm.UnavailableError),
        ("TypeError", "Anything.", pagelm.BackendError),
    ],
)
async def test_a_permanent_failure_is_not_retried(scripted, name, message, kind):
    model, script = scripted(Fail(name, message), "never")
    with pytest.raises(kind, match=message) as raised:
        await model.prompt("x")
    assert not getattr(raised.value, "transient", False)
    assert len(script.requests) == 1


async def test_a_session_that_cannot_be_created_is_tried_again(scripted):
    model, script = scripted("ok")
    script.fail_next_session()
    assert (await model.prompt("x")).text == "ok"


async def test_the_timeout_is_for_silence_not_for_length(scripted):
    model, script = scripted([Delay(9), "a"] * 5, options={"timeout": 10})
    assert ((await model.prompt("x")).text, script.aborted) == ("aaaaa", 0)


async def test_backoff_doubles_with_jitter_up_to_a_bound(scripted):
    model, _ = scripted(*[Fail()] * 8, "ok", options={"max_retries": 8})
    began = asyncio.get_running_loop().time()
    delays = [event.delay for event in only(pagelm.Retrying, await events_of(model.stream("x")))]
    longest = [0.25, 0.5, 1, 2, 4, 4, 4, 4]
    assert all(top / 2 <= delay <= top for delay, top in zip(delays, longest, strict=True))
    assert len(set(delays)) == 8
    assert asyncio.get_running_loop().time() - began == pytest.approx(sum(delays))


async def test_the_wait_can_be_cancelled(scripted):
    model, script = scripted(Fail(), "never", options={"retry_delay": 1000})
    async with model.stream("x") as stream:
        assert isinstance(await anext(stream), pagelm.Retrying)
    assert (asyncio.get_running_loop().time(), len(script.requests)) == (0, 1)


async def test_usage_counts_failed_attempts(scripted):
    clean = (await scripted("okay")[0].prompt("x" * 40)).usage
    retried = (await scripted(["x" * 20, Fail()], "okay")[0].prompt("x" * 40)).usage
    assert (clean, retried) == (pagelm.Usage(10, 1, 1), pagelm.Usage(20, 6, 2))


async def test_a_finished_tool_never_runs_again(scripted, native):
    runs = []

    def pay() -> str:
        """Pay."""
        runs.append(1)
        return "paid"

    failures = [["dra", Fail()]] * 2
    model, script = scripted(
        Call("pay"), *failures, "Paid.", tools=native, options={"max_retries": 1}
    )
    chat = await model.conversation(tools=[pay])
    with pytest.raises(pagelm.BackendError, match=r"after 1 retr.*resume\(\)"):
        await chat.prompt("Pay")
    assert chat.interrupted
    assert ((await chat.resume()).text, runs, chat.interrupted) == ("Paid.", [1], False)
    assert "paid" in repr(script.requests[-1].messages)
    assert "dra" not in repr(script.requests[-1].history) + repr(chat.messages)


async def test_a_call_in_a_failed_draft_never_runs(scripted, native):
    runs = []
    pay = pagelm.tool(lambda: runs.append(1), name="pay", description="Pay.")
    model, _ = scripted([Call("pay"), Fail()], "No.", tools=native)
    events = await events_of(model.stream("x", tools=[pay]))
    assert (runs, only(pagelm.ToolCalled, events)) == ([], [])


async def test_a_cancelled_turn_has_a_result_for_every_call(scripted, native):
    started = asyncio.Event()

    async def slow() -> None:
        """Never ends."""
        started.set()
        await asyncio.Event().wait()

    quick = pagelm.tool(lambda: 1, name="quick", description="Quick.")
    guarded = pagelm.tool(lambda: 2, name="guarded", description="Asks.", requires_approval=True)
    model, _ = scripted([Call("slow"), Call("quick"), Call("guarded")], "Next.", tools=native)
    chat = await model.conversation(tools=[slow, quick, guarded])
    turn = asyncio.create_task(chat.prompt("x"))
    await until(lambda: started.is_set() and results(chat.messages))
    turn.cancel()
    with pytest.raises(asyncio.CancelledError):
        await turn
    unknown, finished, unrun = results(chat.messages)
    assert ("outcome unknown" in unknown.error, finished.value) == (True, 1)
    assert ("cancelled before" in unrun.error, chat.pending) == (True, [])
    assert (await chat.prompt("y")).text == "Next."
