import asyncio
import datetime
import enum
import functools
import sys

import pytest

import pagelm
from api.support import Bill, events_of, only, results, weather
from pagelm import Message, Text, ToolCall, ToolResult
from pagelm.testing import Call

OSLO, ROME = Call("weather", {"city": "Oslo"}), Call("weather", {"city": "Rome"})


async def test_both_protocols_give_the_same_events_and_history(scripted):
    step = ["Oslo ", 'is "first".', OSLO, "Now Rome 😀.", ROME]
    runs = []
    for native in (True, False):
        model, script = scripted(step, "Rain.", tools=native)
        chat = await model.conversation(tools=[weather])
        runs.append((await events_of(chat.stream("Weather?")), chat.messages))
        assert (script.requests[0].constraint is None) == native
    assert runs[0] == runs[1]
    oslo, rome = (
        ToolCall(f"call_{n}", "weather", c.arguments) for n, c in enumerate((OSLO, ROME), 1)
    )
    assert runs[0][1] == [
        Message("user", [Text("Weather?")]),
        Message("assistant", [Text('Oslo is "first".'), oslo, Text("Now Rome 😀."), rome]),
        Message(
            "tool",
            [
                ToolResult("call_1", "weather", "rain in Oslo"),
                ToolResult("call_2", "weather", "rain in Rome"),
            ],
        ),
        Message("assistant", [Text("Rain.")]),
    ]


@pytest.mark.parametrize("tools", [[weather], []], ids=["tools", "none"])
async def test_a_history_continues_in_order_under_the_other_protocol(scripted, native, tools):
    model, _ = scripted(["one", OSLO, "two", ROME], "three", tools=native)
    history = (await model.prompt("zero", tools=[weather])).messages
    other, script = scripted(OSLO if tools else "end", "end", tools=not native)
    chat = await other.conversation(messages=history, tools=tools)
    await chat.prompt("four")
    fed = repr(script.requests[0].history)
    words = ["zero", "one", "Oslo", "two", "Rome", "rain in Oslo", "rain in Rome", "three"]
    assert sorted(words, key=fed.index) == words
    ids = [call.id for message in chat.messages for call in message.calls]
    assert len(set(ids)) == len(ids) == 2 + len(tools)


async def test_arguments_arrive_as_the_hinted_types(scripted, native):
    class Room(enum.Enum):
        SMALL = "small"

    async def book(day: datetime.date, room: Room, bill: Bill, nights: int = 1) -> Bill:
        """Book a room."""
        assert (day, room, bill, nights) == (datetime.date(2030, 1, 2), Room.SMALL, Bill(9), 1)
        return bill

    arguments = {"day": "2030-01-02", "room": "small", "bill": {"total": 9}}
    model, _ = scripted(Call("book", arguments), "Done.", tools=native)
    reply = await model.prompt("x", tools=[book])
    assert results(reply.messages) == [ToolResult("call_1", "book", {"total": 9})]


async def test_unsafe_keys_are_removed_unless_declared(scripted, native):
    schema = {"type": "object", "properties": {"constructor": {"type": "string"}}}
    echo = pagelm.tool(lambda **given: given, name="echo", description="Echo.", schema=schema)
    given = {"constructor": "kept", "__proto__": {}, "deep": [{"prototype": 1, "a": 2}]}
    model, _ = scripted(Call("echo", given), "Done.", tools=native)
    (result,) = results((await model.prompt("x", tools=[echo])).messages)
    assert result.value == {"constructor": "kept", "deep": [{"a": 2}]}


async def _stubborn():
    for _ in range(2):
        try:
            await asyncio.sleep(0.7)
        except asyncio.CancelledError:
            continue


async def _cancels_itself():
    raise asyncio.CancelledError


@pytest.mark.parametrize(
    ("function", "call", "error"),
    [
        (weather, Call("it", {"city": 3}), "Invalid arguments: /city"),
        (weather, Call("it", ["Oslo"]), "Invalid arguments"),
        (weather, Call("other"), "Unknown tool 'other'. The tools are: it."),
        (lambda: 1 / 0, Call("it"), "ZeroDivisionError"),
        (lambda: sys.exit("bye"), Call("it"), "SystemExit"),
        (_stubborn, Call("it"), "timed out after 0.5 seconds"),
        (_cancels_itself, Call("it"), "was cancelled"),
        (lambda: object(), Call("it"), "not JSON"),
        (lambda: float("nan"), Call("it"), "not JSON"),
        (lambda: 10**5000, Call("it"), "not JSON"),
        (lambda: "x" * 50_000, Call("it"), "too large"),
        (lambda: "x" * 5_000_000, Call("it"), "too large"),
    ],
)
async def test_every_failure_is_a_result_that_the_model_sees(
    scripted, native, caplog, function, call, error
):
    defined = pagelm.tool(function, name="it", description="It.", timeout=0.5)
    model, script = scripted(call, "Sorry.", tools=native)
    reply = await model.prompt("x", tools=[defined])
    (result,) = results(reply.messages)
    assert (reply.text, result.value, error in result.error) == ("Sorry.", None, True)
    assert error.split()[0] in repr(script.requests[1].messages)
    assert [record.levelname for record in caplog.records] == ["WARNING"]


async def test_results_that_fit_only_one_at_a_time_do_not_overflow_together(scripted, native):
    big = pagelm.tool(lambda n: "x" * 2000, name="big", description="Big.")
    model, _ = scripted([Call("big", {"n": n}) for n in (1, 2)], "Ok.", tools=native, window=1000)
    reply = await model.prompt("x", tools=[big])
    assert [result.error is None for result in results(reply.messages)] == [True, False]


async def test_calls_run_concurrently_and_results_keep_call_order(scripted, native):
    async def wait(seconds: int) -> int:
        """Wait."""
        await asyncio.sleep(seconds)
        return seconds

    model, _ = scripted([Call("wait", {"seconds": n}) for n in (3, 1, 2)], "Ok.", tools=native)
    reply = await model.prompt("x", tools=[wait])
    assert [result.value for result in results(reply.messages)] == [3, 1, 2]
    assert asyncio.get_running_loop().time() == pytest.approx(3)


async def test_at_the_step_limit_the_model_is_asked_once_without_tools(scripted, native):
    model, script = scripted(OSLO, ROME, "Rain.", tools=native, options={"max_steps": 2})
    reply = await model.prompt("x", tools=[weather])
    assert (reply.status, reply.text, len(results(reply.messages))) == ("step_limit", "Rain.", 2)
    assert "Do not call a tool" in script.requests[-1].text
    assert "weather" not in repr(script.requests[-1].constraint)


async def test_a_model_that_will_not_stop_calling_is_stopped(scripted, native):
    model, script = scripted(default=OSLO, tools=native)
    chat = await model.conversation(tools=[weather])
    reply = await chat.prompt("x")
    assert (reply.status, len(results(chat.messages)), len(script.requests)) == ("step_limit", 1, 3)
    script.add("Hello.")
    assert (await chat.prompt("y")).status == "done"
    assert "Do not call" not in repr(script.requests[-1].history)


async def test_a_repeated_call_does_not_run(scripted, native):
    model, _ = scripted(OSLO, [OSLO, ROME], ROME, "Rain.", tools=native)
    reply = await model.prompt("x", tools=[weather])
    assert [result.value for result in results(reply.messages)] == [
        "rain in Oslo",
        None,
        "rain in Rome",
    ]
    assert (reply.status, reply.text) == ("done", "Rain.")


async def test_a_failed_call_may_be_tried_again(scripted, native):
    @pagelm.tool(timeout=1)
    async def fetch() -> str:
        """Fetch."""
        if len(script.requests) == 1:
            raise ConnectionError
        if len(script.requests) == 2:
            await asyncio.sleep(9)
        return "got it"

    model, script = scripted(*[Call("fetch")] * 4, "Done.", tools=native)
    reply = await model.prompt("x", tools=[fetch])
    assert [result.value for result in results(reply.messages)] == [None, None, "got it"]


async def test_a_tool_that_ran_is_not_run_again_for_a_result_that_was_unusable(scripted, native):
    pay = pagelm.tool(lambda: object(), name="pay", description="Pay.")
    model, _ = scripted(Call("pay"), Call("pay"), "Paid.", tools=native)
    assert len(results((await model.prompt("x", tools=[pay])).messages)) == 1


@pytest.mark.parametrize(
    ("given", "taken"), [("", {}), (" ", {}), (None, {}), ("null", {}), ('{"a": 1}', {"a": 1})]
)
async def test_arguments_may_be_empty_null_or_a_string_of_json(scripted, native, given, taken):
    echo = pagelm.tool(lambda **kw: kw, name="echo", description="Echo.", schema={"type": "object"})
    model, _ = scripted(Call("echo", given), "Done.", tools=native)
    reply = await model.prompt("x", tools=[echo])
    assert (reply.text, results(reply.messages)) == ("Done.", [ToolResult("call_1", "echo", taken)])


@pytest.mark.parametrize(("count", "run"), [(64, 64), (65, 0)])
async def test_a_step_makes_at_most_64_calls(scripted, native, count, run):
    calls = [Call("weather", {"city": str(n)}) for n in range(count)]
    model, _ = scripted(calls, "Done.", tools=native)
    assert len(results((await model.prompt("x", tools=[weather])).messages)) == run


@pytest.mark.parametrize(
    "step", [["<thi", "nk>Call it?", OSLO, "</th", "ink>\n\nNo."], ["Hm.\n", "</think>", "No."]]
)
async def test_reasoning_is_neither_run_nor_kept(scripted, native, step):
    model, _ = scripted(step, tools=native)
    stream = model.stream("x", tools=[weather])
    await events_of(stream)
    assert (stream.text, stream.reply.text) == ("No.", "No.")
    assert stream.reply.messages[1:] == (Message("assistant", [Text("No.")]),)


async def test_reasoning_alone_is_no_value(scripted):
    with pytest.raises(pagelm.OutputError):
        await scripted(default='<think>{"total": 1}')[0].prompt("x", schema=Bill)


async def test_the_same_call_in_the_next_turn_runs(scripted, native):
    model, _ = scripted(OSLO, "Rain.", OSLO, "Still.", tools=native)
    chat = await model.conversation(tools=[weather])
    await chat.prompt("x")
    await chat.prompt("And now?")
    assert [result.value for result in results(chat.messages)] == ["rain in Oslo"] * 2


async def test_tools_and_a_schema_work_together(scripted, native):
    model, script = scripted(["Checking.", OSLO], "It is 4.", {"total": 4}, tools=native)
    stream = model.stream("x", tools=[weather], schema=Bill)
    events = await events_of(stream)
    assert stream.reply.output == Bill(4)
    assert only(pagelm.PartialOutput, events)[-1].value == {"total": 4}
    assert "total" in repr(script.requests[-1].constraint)
    assert "weather" not in repr(script.requests[-1].constraint)


async def test_a_one_shot_call_refuses_a_tool_that_needs_approval(scripted):
    with pytest.raises(pagelm.SchemaError, match="conversation"):
        await scripted()[0].prompt("x", tools=[pagelm.tool(weather, requires_approval=True)])


async def test_methods_and_partials_are_tools(scripted):
    class Notes:
        @pagelm.tool
        def count(self, folder: str) -> list:
            """Count."""
            return [self is notes, folder]

    notes = Notes()
    tools = [notes.count, functools.partial(weather, "Oslo")]
    model, _ = scripted([Call("count", {"folder": "a"}), Call("weather")], "Ok.")
    reply = await model.prompt("x", tools=tools)
    assert [result.value for result in results(reply.messages)] == [[True, "a"], "rain in Oslo"]
    assert pagelm.tool(weather)("Rome") == "rain in Rome"


@pytest.mark.parametrize(
    ("define", "cause"),
    [
        (lambda: pagelm.tool(lambda: 1), "cannot name a tool"),
        (lambda: pagelm.tool(lambda: 1, name="it"), "no description"),
        (lambda: pagelm.tool("weather"), "is a function"),
        (lambda: pagelm.tool(weather, timeout=0), "timeout"),
        (lambda: pagelm.tool(weather, schema={"type": "string"}), "object"),
        (lambda: pagelm.tool(weather, schema={"type": "object", "properties": {"a": {}}}), "fit"),
        (lambda: pagelm.get_model().stream("x", tools=[weather, weather]), "Two tools"),
    ],
)
def test_a_bad_definition_fails_when_it_is_made(define, cause):
    with pytest.raises(pagelm.SchemaError, match=cause):
        define()
