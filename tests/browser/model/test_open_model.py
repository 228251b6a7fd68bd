"""The default model in the page. One page serves all these tests, because loading is slow."""

import pytest

from browser.model.open_model_page import page_with_model, script
from browsers import BLANK, Tab
from pagelm._site.models import DEFAULT_MODEL

TEXT, DATE = {"type": "string"}, {"type": "string", "format": "date"}
MAYBE = {"type": ["string", "null"]}


@pytest.fixture(scope="module")
def tab(browser_with):
    with page_with_model(browser_with(()), DEFAULT_MODEL) as tab:
        yield tab


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


def extract(tab, text, schema):
    source = "f = await model.extract_with_evidence(text, schema)\nf.output, f.spans, f.confidence"
    return tab.run(source, text=text, schema=schema)


def test_the_size_is_known_first_and_the_download_reports_progress(tab):
    availability, name, size = tab.run("before.availability, before.name, before.download_size")
    assert (availability, name) == ("downloadable", "granite-4.0-350m")
    assert size == pytest.approx(359e6, rel=0.01)
    fractions = tab.run("fractions")
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert any(0 < fraction < 1 for fraction in fractions)
    assert all(url.startswith((tab.server.url, "blob:", "data:")) for url in tab.requests)
    assert not any("wllama" in url for url in tab.requests)


def test_the_probe_reports_what_it_can_do(tab):
    names = ["backend", "response_constraint", "tools", "image", "is_echo", "context_window"]
    found = tab.run("caps = await model.probe()\n[getattr(caps, n) for n in names]", names=names)
    assert found == ["fallback", True, True, False, False, 4096]


@pytest.mark.parametrize("total", ["41,210.50", "41.210,50", "41'210.50", "41 210,50"])
def test_a_mark_within_a_number_does_not_end_it(tab, total):
    text = f"Chairs: 41\nTotal due    {total} EUR"
    line = record(chairs={"type": "integer"}, total_due={"type": "number", "minimum": 0})
    expected = {"chairs": 41, "total_due": 41210.5}
    assert extract(tab, text, line)[0] == expected
    lines = record(orders={"type": "array", "items": line, "minItems": 1, "maxItems": 1})
    assert extract(tab, text, lines)[0] == {"orders": [expected]}


def test_values_are_chosen_from_the_text_and_converted(tab):
    text = "Invoice no. 20240315 from Müller & Söhne, for rooms 12,14. Pay 1.284,50 € by 22-04-26."
    schema = record(
        invoice_number=TEXT, vendor=TEXT, total={"type": "number"}, due=DATE, email=MAYBE
    )
    output, spans, confidence = extract(tab, text, schema)
    assert output == {
        "invoice_number": "20240315",
        "vendor": "Müller & Söhne",
        "total": 1284.5,
        "due": "2026-04-22",
        "email": None,
    }
    assert [text[slice(*spans[path])] for path in ("/total", "/due")] == ["1.284,50", "22-04-26"]
    assert confidence.keys() == {f"/{name}" for name in output}
    assert all(0 < each < 1 for each in confidence.values())


def test_a_summary_a_category_and_a_count_need_not_be_quotations(tab):
    text = "I ordered a kettle, a toaster and a mixer. The kettle leaks, so I want my money back."
    schema = record(summary=MAYBE, category=TEXT, item_count={"type": "integer"})
    output, spans, _ = extract(tab, text, schema)
    assert "kettle" in output["summary"].lower()
    assert output["category"] and spans["/category"] is None
    assert output["item_count"] == 3


@pytest.mark.slow
def test_a_list_streams_and_is_typed(tab):
    output, partials = tab.run("""
import datetime

@dataclass
class Visit:
    name: str
    day: datetime.date

text = "ADA BYRON came on 9 June 2025, and Seán O'Neil on 2 July 2025."
async with model.extract_stream(text, list[Visit]) as stream:
    partials = [e.value async for e in stream if isinstance(e, pagelm.PartialOutput)]
[[visit.name, str(visit.day)] for visit in stream.reply.output], partials
""")
    assert output == [["ADA BYRON", "2025-06-09"], ["Seán O'Neil", "2025-07-02"]]
    assert any(len(partial) == 1 for partial in partials)


def test_a_tool_is_called_when_it_is_needed_and_not_for_small_talk(tab):
    cities, answer, greeting = tab.run('''
cities = []

def get_weather(city: str) -> str:
    """The weather in a city."""
    cities.append(city)
    return "Snow"

chat = await model.conversation(tools=[get_weather])
answer = await chat.prompt("What is the weather in Oslo?")
greeting = await chat.prompt("Thank you, that is kind!")
cities, answer.text, greeting.text
''')
    assert cities == ["Oslo"]
    assert "snow" in answer.lower()
    assert greeting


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


@pytest.mark.slow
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


def test_tokens_are_counted_exactly_and_control_tokens_stay_text(tab):
    measured, grown, marked = script(
        tab,
        r"""
        const session = await create("Be brief.");
        const [before, measured] = [session.contextUsage, await session.measureContextUsage("Hi")];
        const marked = await session.measureContextUsage("Hi<|end_of_text|>\ud800");
        await ask(session, "Hi");
        return [measured, session.contextUsage - before, marked];
        """,
    )
    assert grown == measured + 3  # "1", the end of the text, and a line break
    assert marked - measured > 4  # As a control token it would be one.


def test_an_answer_that_runs_out_of_room_is_reported_as_chrome_does(tab):
    name, message = script(
        tab,
        """
        // The forced text alone is over the limit, so nothing has to be computed.
        const responseConstraint = { enum: ["word ".repeat(2100)] };
        const error = await failure((await create("")).prompt("Hi", { responseConstraint }));
        return [error.name, error.message];
        """,
    )
    assert name == "QuotaExceededError"
    assert message == "The response exceeded output limits and was truncated."


def test_a_constraint_that_the_grammar_refuses_costs_only_that_prompt(tab):
    outcome = script(
        tab,
        """
        const session = await create("Be brief.");
        const error = await failure(session.prompt("Hi", { responseConstraint: { $ref: "#/x" } }));
        return [error.name, (await ask(session, "Hi")).text];
        """,
    )
    assert outcome == ["NotSupportedError", "1"]


@pytest.mark.slow
def test_a_worker_that_died_is_started_again_for_the_same_session(tab):
    outcome = script(
        tab,
        """
        const session = await create("Be brief.");
        const { postMessage } = Worker.prototype;
        Worker.prototype.postMessage = function () {
          Worker.prototype.postMessage = postMessage;
          this.dispatchEvent(new ErrorEvent("error", { message: "Out of memory" }));
        };
        return [(await failure(session.prompt("Hi"))).name, (await ask(session, "Hi")).text];
        """,
    )
    assert outcome == ["UnknownError", "1"]


def test_another_page_finds_the_model_in_the_browsers_cache(tab):
    other = Tab(tab.page.context.new_page(), tab.server.url)
    other.page.goto(tab.server.url + BLANK)
    probe = "(await pagelm.get_model(backend='fallback', fallback=True).probe()).availability"
    assert other.run(f"import pagelm\n{probe}") == "available"
    fetched = [url for url in tab.requests if ".pagelm" in url and not url.endswith(".json")]
    assert len(fetched) == len(set(fetched)) > 0
    other.page.close()


def test_a_pattern_with_a_hyphen_before_a_digit_is_enforced(tab):
    schema = {"type": "string", "pattern": "^q[-0]-$"}
    assert tab.run("(await model.prompt('Hi', schema=s)).output", s=schema) in ("q--", "q0-")
