"""pagelm's side of each row. This runs in the page, and times are in milliseconds."""

import asyncio
import contextlib
import gc
import json
import time

import js
import pyodide_js

import pagelm

model = pagelm.get_model(retry_delay=0)


def since(began):
    return (time.perf_counter() - began) * 1000


async def stream_text(expected):
    began = time.perf_counter()
    async with model.stream("Go") as stream:
        async for _ in stream:
            pass
    elapsed = since(began)
    assert stream.text == expected
    return elapsed


async def stream_object(expected, schema):
    schema, partials = json.loads(schema), 0
    began = time.perf_counter()
    async with model.stream("Go", schema=schema) as stream:
        async for event in stream:
            partials += isinstance(event, pagelm.PartialOutput)
    elapsed = since(began)
    assert partials
    assert stream.reply.output == json.loads(expected)
    return elapsed


async def take_turns(questions, **options):
    chat = await model.conversation(**options)
    for question in questions:
        await chat.prompt(question)
    chat.close()
    return len(chat.messages)


async def first_token(stream):
    """The time to the first text. The answer is then finished, so that it can be built on."""
    began, elapsed = time.perf_counter(), None
    async with stream:
        async for event in stream:
            if elapsed is None and isinstance(event, pagelm.TextDelta):
                elapsed = since(began)
    return elapsed


async def open_models():
    """The open model with caching on, and with it off."""
    options = {"backend": "fallback", "sampling": "most-predictable"}
    models = pagelm.get_model(**options), pagelm.get_model(**options, max_sessions=0)
    for each in models:
        await each.load()
    return models


async def last_turn(questions, system):
    cached, uncached = await open_models()
    chat = await cached.conversation(system=system)
    for question in questions[:-1]:
        await chat.prompt(question)
    twin = await uncached.conversation(system=system, messages=list(chat.messages))
    return [await first_token(each.stream(questions[-1])) for each in (chat, twin)]


async def last_extraction(texts, schema):
    cached, uncached = await open_models()
    for text in texts[:-1]:
        await cached.extract(text, schema)
    return [await first_token(m.extract_stream(texts[-1], schema)) for m in (cached, uncached)]


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


async def mixed_calls(count):
    """The prompts name what the scripted model is to do."""

    async def tool():
        reply = await model.prompt("tool", tools=[add])
        assert any(getattr(part, "value", 0) == 3 for m in reply.messages for part in m.parts)

    async def leave():
        async with model.stream("stall") as stream:
            await anext(stream)

    async def cancel():
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(model.prompt("stall"), 0.005)

    async def fail():
        with contextlib.suppress(pagelm.BackendError):
            await model.prompt("permanent")
            raise AssertionError("The fault was lost.")

    calls = [
        tool,
        leave,
        cancel,
        fail,
        lambda: model.prompt("transient"),
        lambda: model.prompt("destroyed"),
        lambda: model.prompt("json", schema={"type": "object"}),
        lambda: take_turns(["hello"]),
    ]
    for index in range(count):
        await calls[index % len(calls)]()


async def census():
    await asyncio.sleep(0.05)  # Pyodide frees some proxies in a later task.
    gc.collect()
    module = pyodide_js._module
    figures = module._malloc(40)
    module._mallinfo(figures)
    allocated = module.HEAPU32[figures // 4 + 7]  # struct mallinfo's uordblks
    module._free(figures)
    return {
        "sessions": js.script.liveSessions,
        "proxies": module.pyproxy_alloc_map.size + module._hiwire_num_refs(),
        "python": allocated,
    }
