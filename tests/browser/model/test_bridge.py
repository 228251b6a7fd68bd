"""Faults and shapes that Chromium's own bindings cannot be made to produce."""

import pytest

from pagelm.testing import Call, Fail, Stall, language_model_script

# The least that a polyfill can be: no clone(), no measuring, no window, and no regard for signals.
POLYFILL = """
globalThis.polyfill = (source) => ({
  availability: async (options) => JSON.stringify(options) && "available",
  create: async () => ({ promptStreaming: () => new ReadableStream(source), destroy() {} }),
});
"""
PRELUDE = """
import asyncio, gc, js, pagelm

def polyfill(source, **options):
    return pagelm.get_model(backend=js.polyfill(js.eval(f"({source})")), **options)
"""


@pytest.fixture
def tab(open_page):
    tab = open_page(init_script=POLYFILL)
    tab.run(PRELUDE)
    return tab


def test_a_bare_polyfill_works_and_characters_stay_whole(tab):
    chunks = r"['ha', 'ha', '\ud83d', '\ude00', '\0']"
    source = "{start(s) { " + chunks + ".forEach((c) => s.enqueue(c)); s.close() }}"
    assert tab.run("(await polyfill(source).prompt('x')).text", source=source) == "haha😀\0"
    assert tab.run("(await polyfill(source).probe()).tools") is False


def test_a_call_s_id_is_read_and_written_in_both_spellings(tab):
    answers = tab.run("""
        spelling = js.eval('''(id) => ({
          availability: async ({ tools }) => "available",
          create: async () => ({
            promptStreaming: (input) => new ReadableStream({ start(stream) {
              const call = { type: "tool-call", value: { [id]: "c7", name: "ping" } };
              stream.enqueue(typeof input === "string" ? call : input[0].content[0].value[id]);
              stream.close();
            } }),
          }),
        })''')
        ping = pagelm.tool(lambda: "pong", name="ping", description="Ping.")
        models = [pagelm.get_model(backend=spelling(id)) for id in ("callID", "callId")]
        [(await model.prompt("x", tools=[ping])).text for model in models]
    """)
    assert answers == ["c7", "c7"]


@pytest.mark.parametrize(
    ("chunk", "error"), [("'word '", "OutputError"), ("' '", "OutputError"), ("''", "BackendError")]
)
def test_a_model_that_never_stops_or_waits_is_stopped(tab, chunk, error):
    source = f"{{pull(s) {{ s.enqueue({chunk}) }}, cancel() {{ globalThis.cancelled = true }}}}"
    outcome = tab.run(
        """
        model = polyfill(source, max_repairs=0, max_retries=0, timeout=timeout)
        (failure,) = await asyncio.gather(model.prompt("x"), return_exceptions=True)
        [type(failure).__name__, js.cancelled]
        """,
        source=source,
        timeout=0.5 if error == "BackendError" else 60,
    )
    assert outcome == [error, True]


def test_a_session_that_arrives_after_its_caller_has_left_is_destroyed(tab):
    tab.run("""
        late = js.eval('''({
          availability: async () => "available",
          create: () => new Promise((resolve) => {
            globalThis.arrive = () => resolve({ destroy() { globalThis.destroyed = true } });
          }),
        })''')
        call = asyncio.ensure_future(pagelm.get_model(backend=late).prompt("x"))
        while not hasattr(js, "arrive"):
            await asyncio.sleep(0)
        call.cancel()
        await asyncio.wait([call])
        js.arrive()
    """)
    assert tab.page.evaluate("globalThis.destroyed") is True


@pytest.mark.slow
def test_translator_and_detector_are_driven_by_the_table(open_page):
    apis = """
        const api = (session) => ({ availability: async () => "available", create: session });
        globalThis.LanguageDetector = api(async () => ({
          detect: async () => [{ detectedLanguage: "de", confidence: 0.9 }], destroy() {},
        }));
        globalThis.Translator = api(async ({ sourceLanguage, targetLanguage }) => ({
          translateStreaming: (text) =>
            new Response(`${sourceLanguage}>${targetLanguage} ${text}`).body
              .pipeThrough(new TextDecoderStream()),
          destroy() {},
        }));
    """
    assert open_page(init_script=apis).run("""
        import pagelm
        model = pagelm.get_model(backend="fallback")  # which does not hide them
        reply, found = await model.translate("Tag", to="fr"), await model.detect_language("Tag")
        [reply.api, reply.text, found.text, found.language_confidence]
    """) == ["Translator", "de>fr Tag", "de", 0.9]


@pytest.mark.parametrize("native", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_the_page_script_plays_calls_and_faults(open_page, native):
    calls = [Call("echo", {"n": 1}), "and", Call("echo", {"n": 2})]
    script = language_model_script(calls, ["dra", Fail()], ["Do", Stall(), "ne"], tools=native)
    text, values, requests = open_page(init_script=script).run("""
        import js, pagelm
        echo = pagelm.tool(lambda n: n, name="echo", description="Echo.")
        async with pagelm.get_model(retry_delay=0).stream("x", tools=[echo]) as stream:
            async for event in stream:
                if stream.draft == "Do":
                    js.scriptedModel.release()
        values = [result.value for result in stream.reply.messages[2].parts]
        [stream.text, values, [request.text for request in js.scriptedModel.requests]]
    """)
    assert (text, values) == ("and\n\nDone", [1, 2])
    if native:  # a live session is answered with its own ids, and a rebuilt one with the log's
        assert [request.count('"callId":"call_1"') for request in requests] == [0, 2, 1]


def test_a_tool_never_gets_an_integer_that_the_browser_rounded(open_page):
    calls = [
        Call("track", {"parcel": 2**53 + 1}),
        Call("track", {"parcel": 10**24 + 1}),
        Call("track", {"parcel": 2**53 - 1}),
        Call("track", {"parcel": 1, "grams": 6.02e23}),
    ]
    results = open_page(init_script=language_model_script(calls, "Done", tools=True)).run("""
        import pagelm

        def track(parcel: int, grams: float = 0) -> str:
            "Find a parcel."
            return f"{parcel} {grams:g}"

        reply = await pagelm.get_model().prompt("x", tools=[track])
        [result.value or result.error for result in reply.messages[2].parts]
    """)
    refused = "Invalid arguments: /parcel: is too long a number to have arrived with all its digits"
    assert [result.startswith(refused) for result in results[:2]] == [True, True]
    assert results[2:] == ["9007199254740991 0", "1 6.02e+23"]


def test_calls_that_end_in_any_way_leave_no_proxy(open_page):
    replies = ["Text", [Call("echo", {"n": 1})], ["a", Fail()], "Text", ["a", Stall()]]
    tab = open_page(init_script=language_model_script(*replies * 12))
    tab.run("""
        import asyncio, js, pagelm, pyodide.ffi, pyodide_js
        model = pagelm.get_model(retry_delay=0.001)
        echo = pagelm.tool(lambda n: n, name="echo", description="Echo.")

        async def round():
            await model.prompt("x")
            await model.prompt("x", tools=[echo])
            async with model.stream("x") as stream:
                await anext(stream)

        await round()
        js.eval('''(module) => {
          globalThis.proxies = module.pyproxy_alloc_map;
          module.enable_pyproxy_allocation_tracing();
        }''')(pyodide_js._module)
        for _ in range(10):
            await round()
        await model.dispose()
        control = pyodide.ffi.create_proxy(print)
        assert js.proxies.size, "nothing is being counted"
        control.destroy()
    """)
    tab.page.wait_for_function("() => proxies.size === 0 && scriptedModel.liveSessions === 0")
    assert tab.page.evaluate("scriptedModel.aborted") == 11
