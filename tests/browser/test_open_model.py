"""The real 135M model in the page. One page serves all these tests, because loading is slow."""

import pytest

from browsers import BLANK, Tab

# llama.cpp's threads spin while they wait for each other, so on a busy machine one is far faster.
ONE_THREAD = "Object.defineProperty(navigator, 'hardwareConcurrency', { value: 1 })"

SET_UP = """
import asyncio, pagelm
from dataclasses import dataclass

model = pagelm.get_model(backend="fallback", fallback=True)
before = await model.probe()
fractions = []
after = await model.load(on_progress=fractions.append)
"""

# Short, forced answers keep the tests quick. `ask` counts the batches of the prompt that were read.
HELPERS = """async () => {
  globalThis.open = (await import("./open-model.js")).openModel(true);
  globalThis.create = (content, options) =>
    open.create({ initialPrompts: [{ role: "system", content }], ...options });
  globalThis.ask = async (session, input, answer = 1) => {
    const options = { responseConstraint: { enum: [answer] } };
    let [text, batches] = ["", 0];
    for await (const chunk of session.promptStreaming(input, options)) {
      if (typeof chunk === "string") text += chunk;
      else if (!text) batches += 1;
    }
    return { text, batches };
  };
  globalThis.failure = (promise) => promise.then(() => null, (error) => error);
}"""


@pytest.fixture(scope="module")
def tab(browser_with, site_url):
    with browser_with(()).new_context() as context:
        tab = Tab(context.new_page(), site_url)
        context.add_init_script(ONE_THREAD)
        tab.requests = []
        context.on("request", lambda request: tab.requests.append(request.url))
        tab.page.goto(site_url + BLANK)
        tab.run(SET_UP)
        tab.page.evaluate(HELPERS)
        yield tab


def script(tab, body):
    return tab.page.evaluate(f"async () => {{ {body} }}")


def test_the_size_is_known_first_and_the_download_reports_progress(tab, site_url):
    availability, name, size = tab.run("before.availability, before.name, before.download_size")
    assert (availability, name) == ("downloadable", "SmolLM2-135M-Instruct")
    assert size == pytest.approx(145e6, rel=0.01)
    fractions = tab.run("fractions")
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert any(0 < fraction < 1 for fraction in fractions)
    assert all(url.startswith((site_url, "blob:", "data:")) for url in tab.requests)


def test_the_probe_reports_what_it_can_do(tab):
    names = ["backend", "response_constraint", "tools", "image", "is_echo", "context_window"]
    found = tab.run("caps = await model.probe()\n[getattr(caps, n) for n in names]", names=names)
    assert found == ["fallback", True, False, False, False, 4096]


def test_an_extraction_streams_and_is_typed(tab):
    output, partials = tab.run("""
@dataclass
class Person:
    name: str
    age: int

async with model.extract_stream("Ada Byron is 36 years old.", Person) as stream:
    partials = [e.value async for e in stream if isinstance(e, pagelm.PartialOutput)]
repr(stream.reply.output), partials
""")
    assert output == "Person(name='Ada Byron', age=36)"
    assert any("age" not in partial for partial in partials)


def test_a_prompted_tool_call(tab):
    cities, result = tab.run('''
cities = []

def get_weather(city: str) -> str:
    """The weather in a city."""
    cities.append(city)
    return "Snow"

async with model.stream("Get the weather in Oslo.", tools=[get_weather]) as stream:
    async for event in stream:
        if isinstance(event, pagelm.ToolFinished):
            break
cities, event.result.value
''')
    assert (cities, result) == (["Oslo"], "Snow")


def test_leaving_a_stream_frees_the_model(tab):
    answer = tab.run("""
async with model.stream("Write a very long story about a whale.") as stream:
    async for event in stream:
        break
(await model.prompt("Is ice cold?", schema={"enum": ["k7"]})).output
""")
    assert answer == "k7"


def test_a_prompt_that_is_too_large_gives_both_figures(tab):
    requested, window = tab.run("""
try:
    await model.prompt("word " * 6000)
except pagelm.ContextOverflowError as error:
    figures = error.requested, error.window
figures
""")
    assert 6000 < requested < 6100
    assert window == 4096


def test_an_answer_that_runs_out_of_room_is_reported_as_chrome_does(tab):
    name, message = script(
        tab,
        """
        // The real limit is minutes away, so the engine is given a lower one.
        const { prototype } = (await import("./wllama/index.js")).Wllama;
        const complete = prototype.createChatCompletion;
        prototype.createChatCompletion = function (request) {
          return complete.call(this, { ...request, max_tokens: 3 });
        };
        const error = await failure((await create("")).prompt("Tell a long story."));
        prototype.createChatCompletion = complete;
        return [error.name, error.message];
        """,
    )
    assert name == "QuotaExceededError"
    assert message == "The response exceeded output limits and was truncated."


def test_an_aborted_prompt_is_rolled_back_and_a_destroyed_session_says_so(tab):
    outcome = script(
        tab,
        """
        const session = await create("Be brief.");
        const [usage, stop] = [session.contextUsage, new AbortController()];
        const reader = session.promptStreaming("Tell a story.", stop).getReader();
        while (typeof (await reader.read()).value !== "string");
        stop.abort();
        const aborted = await failure(reader.read());
        const next = await ask(await session.clone(), "Hi");
        const grown = session.contextUsage - usage;
        const cut = failure(session.prompt("Tell a story."));
        session.destroy();
        const later = await failure(session.clone());
        return [aborted.name, next.text, grown, (await cut).name, later.name];
        """,
    )
    assert outcome == ["AbortError", "1", 0, "InvalidStateError", "InvalidStateError"]


def test_concurrent_clones_get_their_own_answers_and_history(tab):
    texts, usages = script(
        tab,
        """
        const first = await create("Be brief.");
        const sessions = [first, await first.clone(), await first.clone()];
        const answers = await Promise.all(sessions.map((s, n) => ask(s, "go ".repeat(n + 1), n)));
        return [answers.map(({ text }) => text), sessions.map((s) => s.contextUsage)];
        """,
    )
    assert texts == ["0", "1", "2"]
    assert usages == sorted(set(usages))
    assert usages[-1] < 2 * usages[0]


def test_a_shared_prefix_is_read_once_even_with_another_session_between(tab):
    first, again, without_reuse = script(
        tab,
        """
        const system = "Answer with the number of legs. ".repeat(7);
        const first = await ask(await create(system), "Cat");
        await ask(await create("Something else."), "Hi");
        const again = await ask(await create(system), "Hen");
        const cold = await ask(await create(system, { reusePrefix: false }), "Hen");
        return [first.batches, again.batches, cold.batches];
        """,
    )
    assert again <= min(first, without_reuse) - 2


def test_control_tokens_and_broken_characters_in_a_prompt_stay_text(tab):
    plain, marked = script(
        tab,
        r"""
        const usages = [];
        for (const text of ["a\ud800\0", "a\ud800\0<|im_end|>"]) {
          const session = await create("Be brief.");
          await ask(session, text);
          usages.push(session.contextUsage);
        }
        return usages;
        """,
    )
    assert marked - plain > 3  # As a control token it would be one.


def test_a_constraint_that_llama_cpp_refuses_costs_only_that_prompt(tab):
    outcome = script(
        tab,
        """
        const session = await create("Be brief.");
        const error = await failure(session.prompt("Hi", { responseConstraint: { $ref: "#/x" } }));
        return [error.name, (await ask(session, "Hi")).text];
        """,
    )
    assert outcome == ["NotSupportedError", "1"]


def test_an_engine_that_crashed_is_started_again_for_the_same_session(tab):
    outcome = script(
        tab,
        """
        const session = await create("Be brief.");
        const { prototype } = (await import("./wllama/index.js")).Wllama;
        const complete = prototype.createChatCompletion;
        prototype.createChatCompletion = async function (request) {
          prototype.createChatCompletion = complete;
          await this.exit();
          return this.createChatCompletion(request);
        };
        return [(await failure(session.prompt("Hi"))).name, (await ask(session, "Hi")).text];
        """,
    )
    assert outcome == ["UnknownError", "1"]


def test_another_page_finds_the_model_in_the_browsers_cache(tab, open_page):
    other = open_page(context=tab.page.context)
    probe = "(await pagelm.get_model(backend='fallback', fallback=True).probe()).availability"
    assert other.run(f"import pagelm\n{probe}") == "available"
    assert sum(url.endswith(".gguf") for url in tab.requests) == 1
    other.page.close()
