"""The back end for servers, against a stand-in that says what real ones have been seen to say."""

import asyncio
import itertools
import json
import time
from dataclasses import dataclass

import pytest

import pagelm
from api.support import PNG
from browsers import running
from chat_server import STALL, ChatServer, Plain, call, delta, says, token
from pagelm.backends import OpenAICompatible


@dataclass
class Bill:
    vendor: str
    total: float | None


def weather(city: str) -> str:
    """The weather in a city."""
    return f"Rain in {city}"


@pytest.fixture
def server():
    with running(ChatServer()) as server:
        yield server


def model_of(server, *replies, sampling=None, **options):
    server.replies += replies
    backend = OpenAICompatible(server.url, **{"model": "large", **options})
    return pagelm.get_model(backend=backend, retry_delay=0, sampling=sampling)


def failure(status, message, **details):
    return Plain(status, {"error": {"message": message, **details}})


async def test_a_conversation_streams_and_is_sent_whole(server):
    snowman = 'data: {"choices": [{"delta": {"content": "☃\u2028"}}]}\n\n'.encode()
    first = says(delta(reasoning_content="Hm"), "ha", b": ping\n\n", snowman[:-12], snowman[-12:])
    options = {"api_key": "k", "extra_body": {"seed": 1}, "sampling": "creative"}
    chat = await model_of(server, first, says("Yes."), **options).conversation(system="Be brief.")
    async with chat.stream("One") as stream:
        deltas = [event.text async for event in stream if isinstance(event, pagelm.TextDelta)]
    await chat.prompt("Two")
    assert "".join(deltas) == "ha☃\u2028"
    said = [("system", "Be brief."), ("user", "One"), ("assistant", "ha☃\u2028"), ("user", "Two")]
    assert server.requests[1] == {
        "model": "large",
        "messages": [{"role": role, "content": content} for role, content in said],
        "stream": True,
        "stream_options": {"include_usage": True},
        "temperature": 0.8,
        "seed": 1,
    }
    assert server.headers[1]["Authorization"] == "Bearer k"


async def test_a_value_is_as_sure_as_its_own_tokens(server):
    forced = [token("{", 0.01), token('"vendor":', 0.1)]
    vendor = [
        token(' "Caf', 0.9),
        token("\\xc3", 0.5, ""),
        token("\\xa9", 0.8, "é"),
        token('",', 1),
    ]
    total = [token(' "total"', 0.2), token(": ", 0.3), token("4", 0.7), token("}", 0.1)]
    model = model_of(server, says(*forced, *vendor, *total))
    found = await model.extract_with_evidence("Café, 4 euros", Bill)
    assert found.output == Bill("Café", 4)
    assert found.confidence == pytest.approx({"/vendor": 0.9 * 0.5 * 0.8, "/total": 0.7})
    [request] = server.requests
    assert list(request["response_format"]["json_schema"]["schema"]["properties"]) == [
        *vars(found.output)
    ]
    assert (request["logprobs"], request["temperature"]) == (True, 0)


@pytest.mark.parametrize(
    "pieces",
    [
        ['{"vendor": "A", "total": 4}'],
        [token('{"vendor": "A", ', 0.9), '"total": 4}'],
        [token('<think>{"total": 1}</think>', 0.9), token('{"vendor": "A", "total": 4}', 0.9)],
    ],
)
async def test_without_a_probability_for_all_of_the_answer_there_is_no_confidence(server, pieces):
    found = await model_of(server, says(*pieces)).extract_with_evidence("A 4", Bill)
    assert found.confidence == {"/vendor": None, "/total": None}


@pytest.mark.parametrize(
    "calls",
    [
        [
            *(call("", 0, "a", "weather"), call('{"city":', 1, "b", "weather")),
            *(call('{"city": "Oslo"}', 0), call('"Rome"}', 1)),
        ],
        [call('{"city": "Oslo"}', 0, "a", "weather"), call('{"city": "Rome"}', 0, "b", "weather")],
    ],
    ids=["in pieces", "under one index"],
)
async def test_tools_are_declared_called_and_answered(server, calls):
    model = model_of(server, says(*calls, finish_reason="tool_calls"), says("Wet."))
    assert (await model.prompt("Weather?", tools=[weather])).text == "Wet."
    assert server.requests[0]["tools"][0]["function"]["parameters"]["required"] == ["city"]
    _, asked, *results = server.requests[1]["messages"]
    assert [
        (each["id"], json.loads(each["function"]["arguments"])) for each in asked["tool_calls"]
    ] == [
        ("a", {"city": "Oslo"}),
        ("b", {"city": "Rome"}),
    ]
    assert results == [
        {"role": "tool", "tool_call_id": "a", "content": "Rain in Oslo"},
        {"role": "tool", "tool_call_id": "b", "content": "Rain in Rome"},
    ]


async def test_a_call_with_broken_arguments_is_not_run(server):
    model = model_of(server, says(call('{"city": "Os', 0, "a", "weather")), says("Sorry."))
    await model.prompt("Weather?", tools=[weather])
    assert server.requests[1]["messages"][-1]["content"].startswith("Error:")


async def test_tools_that_the_server_refuses_are_prompted(server):
    refusal = failure(400, "registry.ollama.ai/library/gemma3:latest does not support tools")
    prompted = says('{"tool": "weather", "arguments": {"city": "Oslo"}}')
    model = model_of(server, refusal, prompted, says('{"text": "Wet."}'))
    assert (await model.prompt("Weather?", tools=[weather])).text == "Wet."
    assert ["tools" in request for request in server.requests] == [True, False, False]


async def test_a_refused_constraint_is_left_out(server):
    model = model_of(server, failure(400, "JSON schema conversion failed"), says("[1]"))
    assert await model.extract("1", list[int]) == [1]
    assert ["response_format" in request for request in server.requests] == [True, False]


@pytest.mark.parametrize(
    "fault",
    [
        failure(503, "Loading model"),
        Plain(429, "Slow down"),
        [delta(content="Half")],
        says("Half", finish_reason="abort"),
        says("Half", finish_reason="error"),
        [delta(content="Half"), b'data: {"choices": [{"del'],
        [delta(content="Half"), {"error": {"code": 500, "message": "Compute error."}}],
        [b'error: {"code": 503, "message": "No slot"}\n\n'],
    ],
)
async def test_a_transient_failure_is_tried_again(server, fault):
    assert (await model_of(server, fault, says("Whole.")).prompt("x")).text == "Whole."


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (failure(400, "Bad role"), pagelm.BackendError, "answered 400: Bad role"),
        (failure(401, "Invalid API Key"), pagelm.UnavailableError, "api_key="),
        (failure(404, "model 'large' not found"), pagelm.UnavailableError, "'large' not found"),
        (failure(500, "model requires more system memory"), pagelm.UnavailableError, "smaller"),
        (Plain(307, "", {"Location": "/elsewhere"}), pagelm.UnavailableError, "answered 307"),
        (Plain(200, "<html>"), pagelm.BackendError, "does not answer as"),
        (says(delta(content=["a"])), pagelm.BackendError, "does not answer as"),
        (says(finish_reason="content_filter"), pagelm.BackendError, "content filter"),
        (
            failure(400, "request exceeds the available context size", n_prompt_tokens=9, n_ctx=8),
            pagelm.ContextOverflowError,
            "needs 9 tokens and the model has room for 8",
        ),
        (
            [{"error": "The number of tokens to keep is greater than the context length."}],
            pagelm.ContextOverflowError,
            "larger window",
        ),
    ],
)
async def test_a_permanent_failure_is_explained_at_once(server, fault, error, message):
    with pytest.raises(error, match=message):
        await model_of(server, fault).prompt("x")
    assert len(server.requests) == 1


async def test_a_cut_answer_does_not_pass_and_its_repair_keeps_the_roles_alternating(server):
    model = model_of(server, says("[1]", finish_reason="length"), says("[1, 2]"))
    assert await model.extract("1 2", list[int]) == [1, 2]
    assert [message["role"] for message in server.requests[1]["messages"]] == ["system", "user"]


async def test_an_answer_that_is_not_streamed_is_read(server):
    whole = Plain(200, {"choices": [{"message": {"content": "Hi."}, "finish_reason": "stop"}]})
    assert (await model_of(server, whole).prompt("x")).text == "Hi."


async def test_json_that_arrives_as_reasoning_is_the_answer(server):
    pieces = [delta(reasoning_content=each) for each in ('{"vendor": "A",', ' "total": 4}')]
    assert await model_of(server, says(*pieces)).extract("A 4", Bill) == Bill("A", 4)


async def test_reasoning_alone_is_no_answer_and_the_model_is_told_so(server):
    musing = says(delta(reasoning='Perhaps {"vendor": "B", "total": 1}'))
    model = model_of(server, musing, says('{"vendor": "A", "total": 4}'))
    assert await model.extract("A 4", Bill) == Bill("A", 4)
    assert "only reasoning" in server.requests[1]["messages"][-1]["content"]


async def test_reasoning_in_the_text_is_left_out(server):
    reply = says("<think>", "Hm", "</", "think", ">", "\n\nYes", ".")
    assert (await model_of(server, reply).prompt("x")).text == "Yes."


@pytest.mark.parametrize("field", ["reasoning_content", "content"])
async def test_reasoning_does_not_put_off_the_timeout(server, field):
    def musing():
        while True:
            yield delta(**{field: "<think>Hm. "})
            time.sleep(0.01)

    server.replies.append(musing())
    model = pagelm.get_model(backend=OpenAICompatible(server.url), timeout=1.5)
    with pytest.raises(pagelm.BackendError, match=r"reasoned for 1\.5 seconds"):
        await model.prompt("x")
    assert len(server.requests) == 1


async def test_reasoning_has_a_bound(server):
    endless = itertools.repeat(delta(reasoning_content="Hm. " * 25_000))
    assert (await model_of(server, endless, says("Yes.")).prompt("x")).text == "Yes."


async def test_a_tool_s_references_are_written_out(server):
    place = {"type": "object", "properties": {"$ref": {"const": {"$ref": "#"}}}}
    route = {"type": "object", "properties": {"next": {"$ref": "#/definitions/Route"}}}

    def declared(**properties):
        definitions = {"definitions": {"Place": place, "Route": route}}
        schema = {"type": "object", "properties": properties, **definitions}
        return [pagelm.Tool(lambda **_: "", name="go", description="Go.", schema=schema)]

    model = model_of(server, says("A"), says("B"))
    to_place = {"$ref": "#/definitions/Place"}
    stops = {"type": "array", "items": {"allOf": [to_place]}}
    await model.prompt("x", tools=declared(to=to_place | {"description": "Where"}, stops=stops))
    await model.prompt("x", tools=declared(route={"$ref": "#/definitions/Route"}))
    plain, endless = (each["tools"][0]["function"]["parameters"] for each in server.requests)
    assert plain == {
        "type": "object",
        "properties": {"to": place | {"description": "Where"}, "stops": stops | {"items": place}},
    }
    again = {"type": "object", "$ref": "#/definitions/Route"}
    assert endless["properties"]["route"]["properties"]["next"] == again
    assert endless["definitions"]["Route"] == route


async def test_cancelling_hangs_up(server):
    asking = asyncio.create_task(model_of(server, [delta(content="A"), STALL]).prompt("x"))
    assert await asyncio.to_thread(server.stalled.wait, 30)
    asking.cancel()
    assert await asyncio.to_thread(server.hung_up.wait, 30)


async def test_the_probe_finds_the_model_and_llama_cpp_s_window(server):
    assert await OpenAICompatible(server.url + "/").models() == ["small", "large"]
    found = await model_of(server, model=None).probe()
    assert (found.name, found.context_window, found.tools, found.image) == (
        "small",
        4096,
        True,
        False,
    )
    server.routes["/v1/models"] = Plain(200, {"data": [{"id": "m", "owned_by": "llamacpp"}]})
    server.routes["/props"] = Plain(
        200,
        {
            "default_generation_settings": {"n_ctx": 512},
            "chat_template_caps": {"supports_tools": False},
        },
    )
    found = await model_of(server).probe()
    assert (found.context_window, found.tools) == (512, False)
    assert (await model_of(server, context_window=300).probe()).context_window == 300
    server.routes["/v1/models"] = Plain(200, {"data": None})
    assert "has no model" in (await model_of(server, model=None).probe()).reason
    server.routes.clear()
    assert (await model_of(server).probe()).availability == "available"


@pytest.mark.parametrize(
    "text", ["word " * 4200, "語" * 6000, "12.50 " * 900], ids=["English", "Japanese", "sums"]
)
async def test_what_a_server_might_cut_in_silence_is_not_sent(server, text):
    with pytest.raises(pagelm.ContextOverflowError):
        await model_of(server).prompt(text)
    assert server.requests == []


async def test_a_server_that_has_stopped_is_named_and_the_fallback_answers(server):
    with running(ChatServer()) as gone:
        stopped = OpenAICompatible(gone.url)
    with pytest.raises(pagelm.UnavailableError, match=f"No server answered at {gone.url}"):
        await pagelm.get_model(backend=stopped).prompt("x")
    server.replies.append(says("Here."))
    model = pagelm.get_model(backend=stopped, fallback=OpenAICompatible(server.url))
    assert (await model.prompt("x")).text == "Here."


async def test_a_text_for_this_machine_passes_no_proxy(server, monkeypatch):
    with running(ChatServer()) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert (await model_of(server, says("Direct.")).prompt("x")).text == "Direct."


async def test_an_image_goes_only_to_a_model_that_takes_them(server):
    with pytest.raises(pagelm.UnavailableError, match="does not take image"):
        await model_of(server).prompt("What?", attachments=[PNG])
    await model_of(server, says("A dot."), images=True).prompt("What?", attachments=[PNG])
    [_, image] = server.requests[0]["messages"][0]["content"]
    assert image["image_url"]["url"].startswith("data:image/png;base64,iVBOR")


@pytest.mark.parametrize(
    "arguments",
    [
        *({"base_url": url} for url in ("localhost:1", "", None, "http://localhost:x")),
        *({"base_url": url} for url in ("http://me:secret@localhost", "http://localhost/?secret")),
        {"api_key": "secret\nX: 1"},
        {"model": ""},
        {"context_window": 0},
    ],
)
def test_a_malformed_argument_is_refused_without_showing_a_secret(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))) as raised:
        OpenAICompatible(**{"base_url": "http://localhost/v1", **arguments})
    assert "secret" not in str(raised.value)
