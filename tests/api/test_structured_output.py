import json

import pytest

import pagelm
from api.support import Bill, events_of, only, texts
from pagelm.testing import Fail, Stall


async def test_extract_gives_the_type_under_the_constraint(scripted):
    model, script = scripted('Here you are:\n```json\n{"total": 12.5}\n```')
    assert await model.extract("It is 12.50", Bill) == Bill(12.5)
    assert script.requests[0].constraint == pagelm.Schema(Bill).constraint
    assert "total" in script.requests[0].system


async def test_a_bad_schema_is_refused_before_the_model_is_asked(scripted):
    model, _ = scripted()
    with pytest.raises(pagelm.SchemaError):
        await model.extract("x", {"$ref": "https://example.com/schema"})
    assert model.capabilities.availability is None


async def test_the_model_is_told_what_was_wrong(scripted):
    model, script = scripted({"total": "much"}, {"total": 3})
    stream = model.extract_stream("x", Bill)
    assert len(only(pagelm.Retrying, await events_of(stream))) == 1
    assert (stream.text, stream.reply.output) == ('{"total": 3}', Bill(3))
    assert "/total" in script.requests[1].text
    assert texts(script.requests[1].history)[-1] == '{"total": "much"}'
    assert (stream.reply.usage.requests, len(stream.reply.messages)) == (2, 2)


@pytest.mark.parametrize(
    ("reply", "path"), [('{"total": "x"}', "/total"), ('{"total": 1', ""), ('{"total": NaN}', "")]
)
async def test_when_repairs_run_out_the_error_has_the_text(scripted, reply, path):
    model, script = scripted(default=reply, options={"max_repairs": 1})
    with pytest.raises(pagelm.OutputError, match="1 repair") as raised:
        await model.extract("x", Bill)
    assert (raised.value.raw, raised.value.problems[0].path) == (reply, path)
    assert len(script.requests) == 2


async def test_a_repair_that_does_not_fit_the_window_is_asked_afresh(scripted):
    model, script = scripted("word " * 1000, {"total": 1}, window=1000)
    assert await model.extract("x", Bill) == Bill(1)
    assert script.requests[1].messages == script.requests[0].messages


@pytest.mark.parametrize(
    "runaway",
    [
        ['{"total":', *[" \n"] * 200, Stall()],
        ['{"total": "', *["x" * 100_000] * 11, Stall()],
        [
            '{"total":',
            Fail("QuotaExceededError", "The response exceeded output limits and was truncated."),
        ],
    ],
    ids=["whitespace", "size", "truncated"],
)
async def test_a_runaway_is_stopped_and_asked_again(scripted, runaway):
    model, _ = scripted(runaway, {"total": 1}, options={"max_retries": 0})
    assert await model.extract("x", Bill) == Bill(1)
    model, _ = scripted(runaway, options={"max_repairs": 0})
    with pytest.raises(pagelm.OutputError) as raised:
        await model.extract("x", Bill)
    assert raised.value.raw.startswith('{"total":')


async def test_a_refused_constraint_is_dropped_and_not_sent_again(scripted):
    refusal = Fail("NotSupportedError", "The request is invalid - the input or options …")
    model, script = scripted(refusal, {"total": "x"}, default={"total": 1})
    assert [await model.extract("x", Bill) for _ in range(2)] == [Bill(1)] * 2
    assert [bool(request.constraint) for request in script.requests] == [True, False, False, False]


async def test_a_request_that_is_refused_either_way_is_not_blamed_on_its_constraint(scripted):
    model, script = scripted(
        *[Fail("NotSupportedError", "The request is invalid.")] * 2, {"total": 1}
    )
    with pytest.raises(pagelm.BackendError, match="invalid"):
        await model.extract("x", Bill)
    await model.extract("y", Bill)
    assert [bool(request.constraint) for request in script.requests] == [True, False, True]


async def test_partial_values_grow_to_the_whole(scripted):
    value = {"name": "Ada Lovelace", "tags": ["a", "b"]}
    model, _ = scripted(list(json.dumps(value)))
    events = await events_of(model.stream("x", schema={"type": "object"}))
    partials = [event.value for event in only(pagelm.PartialOutput, events)]
    assert {"name": "Ada"} in partials
    assert partials[-1] == value


async def test_a_false_or_empty_answer_is_an_answer(scripted):
    model, _ = scripted("false", "{}", "[]", "null")
    assert [await model.extract("x", {}) for _ in range(4)] == [False, {}, [], None]


async def test_a_prompt_too_large_for_the_window_is_refused_with_both_figures(scripted):
    model, script = scripted(window=100)
    with pytest.raises(pagelm.ContextOverflowError, match=r"250 tokens.* 100") as raised:
        await model.prompt("x" * 1000)
    assert (raised.value.requested, raised.value.window, script.requests) == (250, 100, [])
