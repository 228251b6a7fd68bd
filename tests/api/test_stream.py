import asyncio

import pytest

import pagelm
from api.support import events_of, only, weather
from pagelm.testing import Call, Fail, Stall


async def test_chunks_are_deltas(scripted):
    model, _ = scripted(["ha", "ha", "haha"])
    stream = model.stream("x")
    events = await events_of(stream)
    joined = "".join(event.text for event in only(pagelm.TextDelta, events))
    assert joined == stream.text == stream.reply.text == "hahahaha"


async def test_leaving_the_block_aborts_the_request(scripted):
    model, script = scripted(["first", Stall()])
    async with model.stream("x") as stream:
        async for _ in stream:
            break
    assert (script.aborted, stream.text) == (1, "first")
    with pytest.raises(RuntimeError, match="no reply"):
        _ = stream.reply


async def test_a_slow_reader_gets_what_piled_up_as_one_event(scripted):
    model, _ = scripted(list("[1,2,3]"))
    async with model.stream("x", schema=list[int]) as stream:
        await asyncio.sleep(1)
        events = [event async for event in stream]
    assert events[:2] == [pagelm.TextDelta("[1,2,3]"), pagelm.PartialOutput([1, 2, 3])]


async def test_text_rewinds_to_the_last_complete_step(scripted, native):
    looking = ["Looking.", Call("weather", {"city": "Oslo"})]
    model, _ = scripted(looking, ["It is", Fail()], "Rain.", tools=native)
    seen = []
    async with model.stream("x", tools=[weather]) as stream:
        async for event in stream:
            if isinstance(event, pagelm.TextDelta | pagelm.Retrying):
                seen.append((stream.text, stream.draft))
    assert seen == [
        ("Looking.", "Looking."),
        ("Looking.\n\nIt is", "It is"),
        ("Looking.", ""),
        ("Looking.\n\nRain.", "Rain."),
    ]
    assert stream.reply.text == stream.text


async def test_an_error_comes_after_the_text_before_it(scripted):
    model, _ = scripted(["some", Fail("NotReadableError", "unsafe")])
    stream = model.stream("x")
    with pytest.raises(pagelm.BackendError, match="unsafe"):
        await events_of(stream)
    assert stream.text == "some"


async def test_misuse_is_named(scripted):
    model, _ = scripted()
    with pytest.raises(RuntimeError, match="async with"):
        await anext(model.stream("x"))
    with pytest.raises(TypeError, match="must be a str, not bytes"):
        model.stream(b"x")
    with pytest.raises(pagelm.InputError, match="empty"):
        model.stream(" \n")
