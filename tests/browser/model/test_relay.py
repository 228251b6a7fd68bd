"""Python in a worker, with the page's built-in model behind the relay."""

import json
import re

import pytest
from playwright.sync_api import expect

from pagelm.testing import Fail, Stall, language_model_script

ECHO_WITH_ALL = (
    "--enable-features=AIPromptAPIToolUse",
    "--enable-experimental-web-platform-features",
)
START_RELAY = "async () => void (await import('./pagelm.js'))"
PRELUDE = """
import asyncio, js, pagelm
model = pagelm.get_model(retry_delay=0)

async def error_of(work):
    try:
        await work
    except pagelm.PagelmError as error:
        return f"{type(error).__name__}: {error}"
"""


def worker_of(tab, *, relay=True):
    if relay:
        tab.page.evaluate(START_RELAY)
    worker = tab.start_worker()
    worker.run(PRELUDE)
    return worker


def test_tools_attachments_and_tasks_cross_to_chromiums_own_bindings(open_page):
    worker = worker_of(open_page(flags=ECHO_WITH_ALL, boot=False))
    found = worker.run("found = await model.load()\n[found.tools, found.context_window]")
    assert found == [True, 1000]
    called, seen, summary, too_large = worker.run('''
        import io, wave

        def weather(city: str) -> str:
            """Args: {"city": "Oslo"}"""
            return f"rain in {city}"

        canvas = js.OffscreenCanvas.new(4, 4)
        canvas.getContext("2d")
        with wave.open(sound := io.BytesIO(), "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes(bytes(1600))
        await model.load(task="summarize")
        chat = await model.conversation(tools=[weather])
        called, seen, summary, too_large = await asyncio.gather(
            chat.prompt("<GenerateSimpleToolCalls>go"),
            model.prompt("See", attachments=[canvas, sound.getvalue()]),
            model.summarize("Text"),
            error_of(model.prompt("x", system="y" * 1300)),
        )
        [called.text, seen.text, summary.api, too_large]
    ''')
    assert "rain in Oslo" in called
    assert (seen.count("<image>"), seen.count("<audio>")) == (1, 1)
    assert summary == "Summarizer"
    assert re.match("ContextOverflowError.*130[01].*1000", too_large)


def test_a_worker_has_its_own_pages_model_for_as_long_as_both_live(open_page):
    other = open_page(init_script=language_model_script(default="the other tab"), boot=False)
    other.page.evaluate(START_RELAY)
    other.page.evaluate("void new Worker(URL.createObjectURL(new Blob()))")  # It expects a caller.
    script = language_model_script(
        ["ha", "ha", "\ud83d", "\ude00"],
        ["lost", Fail()],
        "again",
        Fail("NotReadableError", "The execution yielded an unsafe response."),
        default=["begun", Stall()],
    )
    tab = open_page(init_script=script, context=other.page.context, boot=False)
    worker = worker_of(tab, relay=False)
    said = worker.run("await error_of(model.load())")
    assert re.match("UnavailableError.*no relay.*Import pagelm.js.*notebook.connect", said)

    tab.page.evaluate(START_RELAY)
    assert worker.run("(await model.load()).tools") is False
    assert worker.run("[(await model.prompt(q)).text for q in 'ab']") == ["haha😀", "again"]
    assert "NotReadableError" in worker.run("await error_of(model.prompt('c'))")
    worker.run("""
        async with model.stream("d") as stream:
            async for _ in stream:
                break
        stalled = asyncio.ensure_future(error_of(model.prompt("e")))
    """)
    tab.page.wait_for_function("scriptedModel.aborted === 1 && scriptedModel.requests.length === 6")

    tab.page.evaluate("dispatchEvent(new PageTransitionEvent('pagehide'))")
    assert "relay to the built-in model has gone" in worker.run("await stalled")
    tab.page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))")
    worker.run("await model.load()\nstalled = asyncio.ensure_future(model.prompt('f'))")
    tab.page.wait_for_function("scriptedModel.requests.length === 7 && scriptedModel.liveSessions")

    worker.terminate()
    tab.page.wait_for_function("scriptedModel.liveSessions === 0")
    assert other.page.evaluate("scriptedModel.requests") == []


def test_the_pages_own_listeners_see_nothing(open_page):
    tab = open_page(init_script=language_model_script(), boot=False)
    heard = tab.page.evaluate("""async () => {
      await import("./pagelm.js");
      const source = `const relay = await import("${location.origin}/relay-client.js");
        const obstacle = await relay.obstacleTo("LanguageModel");
        postMessage([obstacle, await relay.builtIn("LanguageModel").availability()]);`;
      const script = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
      const worker = new Worker(script, { type: "module" });
      return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
    }""")
    assert heard == ["", "available"]


@pytest.mark.slow
def test_a_model_that_never_stops_or_waits_holds_neither_side(open_page):
    tab = open_page(boot=False)
    tab.page.evaluate("""() => {
      const promptStreaming = () => new ReadableStream({
        pull: (stream) => stream.enqueue(" "), cancel: () => void (globalThis.stopped = true) });
      const create = async () => ({ promptStreaming, destroy() {} });
      globalThis.LanguageModel = { availability: async () => "available", create };
    }""")
    said = worker_of(tab).run("await error_of(model.extract('x', int))")
    assert said.startswith(("OutputError", "BackendError"))
    tab.page.wait_for_function("globalThis.stopped")


def test_a_download_is_asked_for_in_the_page(open_page, server, monkeypatch):
    # Whatever Playwright evaluates in a page counts as a click, so the page does all by itself.
    python = PRELUDE + "[await error_of(model.load()) for _ in range(2)]"
    worker = f"""import {{ boot }} from "./pagelm.js";
        postMessage((await (await boot()).runPythonAsync({json.dumps(python)})).toJs());"""
    page_source = """<!doctype html><body><script type="module">
        import "./pagelm.js";
        let asked = 0;
        new MutationObserver(() => {
          const decline = document.querySelector("div")?.shadowRoot.querySelectorAll("button")[1];
          if (decline) asked++ ? console.info("asked again") : decline.click();
        }).observe(document.body, { childList: true });
        const worker = new Worker("asking.js", { type: "module" });
        globalThis.said = new Promise((done) => (worker.onmessage = ({ data }) => done(data)));
    </script>"""
    monkeypatch.setitem(server.site, "asking.js", worker.encode())
    monkeypatch.setitem(server.site, "asking.html", page_source.encode())
    page = open_page(boot=False).page
    with page.expect_console_message(lambda message: message.text == "asked again"):
        page.goto(server.url + "asking.html")
    page.get_by_role("alertdialog").get_by_role("button", name="Download").click()

    declined, accepted = page.evaluate("said")
    assert declined.startswith("UnavailableError: The model was not downloaded.")
    assert accepted is None
    expect(page.get_by_role("alertdialog")).to_have_count(0)
