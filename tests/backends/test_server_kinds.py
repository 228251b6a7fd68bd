"""What Ollama, LM Studio and llama.cpp's router say of their models, and do to a long prompt."""

from contextlib import ExitStack

import pytest

import pagelm
from browsers import running
from chat_server import ChatServer, Ollama, Plain, says
from pagelm.backends import OpenAICompatible

REMOTE = {"remote_host": "https://example.com", "capabilities": ["completion"]}
MODELS = {
    "big:120b-cloud": REMOTE,
    "renamed:latest": REMOTE,
    "vectors:latest": {"capabilities": ["embedding"]},
    "embed:latest": {},
    "small:latest": {},
}


@pytest.fixture
def start():
    with ExitStack() as servers:
        yield lambda server: servers.enter_context(running(server))


def model_on(server, **options):
    return pagelm.get_model(backend=OpenAICompatible(server.url, **options), retry_delay=0)


async def test_a_remote_model_gets_no_text_unless_code_names_it(start):
    server = start(Ollama(MODELS))
    assert await OpenAICompatible(server.url).models() == ["small:latest"]
    await model_on(server).prompt("Private")
    assert {request["model"] for request in server.requests} == {"small:latest"}
    await model_on(server, model="renamed").prompt("Public")
    assert server.requests[-1]["model"] == "renamed"


async def test_without_a_model_that_is_known_to_be_local_nothing_is_sent(start):
    only_remote, silent = start(Ollama({"a:latest": REMOTE})), start(Ollama(MODELS))
    silent.routes["/api/tags"] = Plain(404, "")
    for server in (only_remote, silent):
        with pytest.raises(pagelm.UnavailableError):
            await model_on(server).prompt("Private")
        assert server.requests == []


@pytest.mark.parametrize("name", ["small:latest", "small"])
async def test_a_visitor_s_model_that_is_replaced_by_a_remote_one_is_refused(start, name):
    server = start(Ollama())
    model = model_on(server, model=name, local_only=True)
    found = await model.probe(trial=False)
    assert (found.availability, found.address) == ("available", server.url)
    server.models = {"small:latest": REMOTE}
    assert f"does not run {name} itself" in (await model.probe(trial=False)).reason


async def test_the_window_and_the_counts_are_ollama_s(start):
    server = start(Ollama(window=16_000, width=4))
    model = model_on(server, model="Small", context_window=32_000)
    assert (await model.prompt("x" * 400)).usage == pagelm.Usage(104, 3, 1)
    assert (await model.probe()).context_window == 16_000
    server.is_loaded = False
    assert (await model_on(server).prompt("word " * 10_000)).text == "Ok."


@pytest.mark.parametrize("keeps", [0.5, 1])
@pytest.mark.parametrize("words", [300, 400, 900])
async def test_an_answer_to_a_cut_prompt_does_not_pass(start, words, keeps):
    server = start(Ollama(window=1000, keeps=keeps))
    with pytest.raises(pagelm.ContextOverflowError, match="window of 1,000"):
        await model_on(server).prompt("word " * words)
    assert server.cut == [True]


@pytest.mark.parametrize("text", ["12.50 " * 500, "word " * 400], ids=["much", "a little"])
async def test_a_server_of_no_known_kind_that_cuts_is_found_out_too(start, text):
    server = start(Ollama(window=1024))
    server.routes["/api/tags"] = Plain(404, "")
    with pytest.raises(pagelm.ContextOverflowError, match="cut the text"):
        await model_on(server, model="small").prompt(text)


async def test_a_prompt_that_fills_half_of_the_window_is_not_taken_for_a_cut_one(start):
    server = start(Ollama(window=1000, width=5))
    assert (await model_on(server).prompt("word " * 496)).usage.input_tokens == 500


async def test_turns_that_ollama_would_drop_are_trimmed_in_the_open(start):
    server = start(Ollama(window=1000))
    chat = await model_on(server).conversation()
    trimmed = False
    for _ in range(6):
        async with chat.stream("word " * 100) as stream:
            trimmed |= any([isinstance(event, pagelm.ContextTrimmed) async for event in stream])
    assert trimmed
    assert [each.text for each in chat.messages[1::2]] == ["Ok."] * 6


async def test_a_conversation_that_surely_fits_is_sent_once_a_turn(start):
    server = start(Ollama(window=2000, width=5))
    chat = await model_on(server, context_window=2000).conversation()
    for _ in range(10):
        await chat.prompt("word " * 100)
    assert len(server.requests) == 10


async def test_an_answer_that_pushed_the_prompt_out_of_the_window_does_not_pass(start):
    server = start(Ollama(window=1000))
    server.answer = "a" * 600
    with pytest.raises(pagelm.ContextOverflowError, match="together outgrew"):
        await model_on(server).prompt("word " * 150)


async def test_lm_studio_says_which_models_chat_and_how_each_was_loaded(start):
    server = start(ChatServer())
    loaded = [{"id": "large", "config": {"context_length": 9000}}]
    listed = [
        {"key": "small", "type": "embedding", "loaded_instances": []},
        {"key": "large", "type": "llm", "loaded_instances": loaded, "max_context_length": 99_000},
    ]
    server.routes["/api/v1/models"] = Plain(200, {"models": listed})
    server.routes["/api/tags"] = Plain(200, {"error": "Unexpected endpoint or method."})
    found = await model_on(server).probe()
    assert (found.name, found.context_window) == ("large", 9000)


async def test_llama_cpp_s_router_is_asked_about_the_model_once_that_is_loaded(start):
    class Router(ChatServer):
        def reply_to(self, request):
            settings = {"default_generation_settings": {"n_ctx": 700}}
            self.routes["/props?model=a%2Fb&autoload=false"] = Plain(200, settings)
            return says("Hi")

    server = start(Router())
    server.routes = {
        "/v1/models": Plain(200, {"data": [{"id": "a/b", "owned_by": "llamacpp"}]}),
        "/props": Plain(200, {"default_generation_settings": {"n_ctx": 0}}),
        "/props?model=a%2Fb&autoload=false": Plain(400, {"error": "model is not loaded"}),
    }
    assert (await model_on(server).probe()).context_window == 700


@pytest.mark.parametrize("lines", [60, 150, 600])
async def test_no_value_is_extracted_from_a_cut_prompt(start, lines):
    server = start(Ollama(window=2048))
    server.answer = '{"total": 7.25}'
    schema = {"type": "object", "properties": {"total": {"type": "number"}}, "required": ["total"]}
    text = "one more item sold 12.50\n" * lines + "Total 7.25"
    assert await model_on(server).extract(text, schema) == {"total": 7.25}
    assert not server.cut[-1]
