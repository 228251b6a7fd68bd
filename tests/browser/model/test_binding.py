"""Chromium's own bindings, over its echo model. This says nothing about Gemini Nano."""

import pytest

NATIVE_TOOLS = ("--enable-features=AIPromptAPIToolUse",)
HALF_TOOLS = ("--enable-blink-features=AIPromptAPIToolUse",)
EXPERIMENTAL = ("--enable-experimental-web-platform-features",)

# Counts the real sessions, and changes nothing about them.
WATCH = """
globalThis.live = new Set();
globalThis.signals = [];
for (const [owner, name] of [[LanguageModel, "create"], [LanguageModel.prototype, "clone"]]) {
  const real = owner[name];
  owner[name] = async function (options) {
    const session = await real.call(this, options);
    return live.add(session), session;
  };
}
const { destroy, promptStreaming } = LanguageModel.prototype;
LanguageModel.prototype.destroy = function () { live.delete(this); destroy.call(this); };
LanguageModel.prototype.promptStreaming = function (input, options) {
  return signals.push(options.signal), promptStreaming.call(this, input, options);
};
"""
PRELUDE = """
import asyncio, dataclasses, js, pagelm
model = pagelm.get_model()

async def error_of(work):
    try:
        await work
    except pagelm.PagelmError as error:
        return f"{type(error).__name__}: {error}"
"""


@pytest.fixture
def echo(open_page):
    def echo(flags=(), load=True):
        tab = open_page(flags=flags, init_script=WATCH)
        tab.run(PRELUDE + ("await model.load()\nNone" if load else ""))
        return tab

    return echo


@pytest.mark.parametrize(
    ("flags", "tools"),
    [
        ((), False),
        pytest.param(NATIVE_TOOLS, True, marks=pytest.mark.slow),
        pytest.param(HALF_TOOLS, False, marks=pytest.mark.slow),
    ],
)
def test_the_probe_claims_only_what_it_has_proved(echo, flags, tools):
    tab = echo(flags, load=False)
    before = tab.run("dataclasses.asdict(await model.probe())")
    assert (before["availability"], before["tools"]) == ("downloadable", tools)
    assert before["sampling_mode"] is False
    assert before["response_constraint"] is before["is_echo"] is before["context_window"] is None
    assert "load()" in tab.run("await error_of(model.prompt('x'))")
    assert tab.page.evaluate("LanguageModel.availability()") == "downloadable"

    after = tab.run("seen = []\ndataclasses.asdict(await model.load(on_progress=seen.append))")
    facts = ["availability", "tools", "response_constraint", "is_echo", "context_window", "image"]
    assert [after[fact] for fact in facts] == ["available", tools, False, True, 1000, True]
    assert tab.run("[seen, js.live.size]") == [[0, 1], 0]


def test_one_shot_calls_clone_a_warm_session_and_survive_its_loss(echo):
    tab = echo()
    first, second, third = tab.run("""
        calls = [model.prompt(text, system="Rules. ") for text in ("one 😀", "two")]
        replies = await asyncio.gather(*calls)
        js.eval("live.forEach((session) => session.destroy())")
        [reply.text for reply in [*replies, await model.prompt("three", system="Rules. ")]]
    """)
    assert [text.splitlines()[1] for text in (first, second, third)] == [
        "Rules. one 😀",
        "Rules. two",
        "Rules. three",
    ]
    assert tab.run("[model.stats().misses, js.live.size]") == [2, 1]
    assert tab.run("await model.dispose()\njs.live.size") == 0


@pytest.mark.slow
def test_turn_three_feeds_only_turn_three(echo):
    texts = echo().run("""
        chat = await model.conversation(system="Rules.")
        [(await chat.prompt(text)).text for text in ("one", "tw" + chr(0xD83D), "three")]
    """)
    assert (texts[0].endswith("Rules.one"), texts[1:]) == (True, ["tw\ufffd", "three"])


def test_native_calls_go_round_and_are_replayed(echo):
    tab = echo(NATIVE_TOOLS)
    messages = tab.run('''
        def weather(city: str, unit: str | None = None) -> str:
            """Args: {"city": "Oslo"}"""
            return f"rain in {city}"

        def broken() -> None:
            """Fails."""
            raise ValueError("no")

        chat = await model.conversation(tools=[weather, broken])
        await chat.prompt("<GenerateSimpleToolCalls>go")
        [dataclasses.asdict(message) for message in chat.messages]
    ''')
    assert [message["role"] for message in messages] == ["user", "assistant", "tool", "assistant"]
    outcomes = [(part["value"], part["error"]) for part in messages[2]["parts"]]
    assert outcomes == [("rain in Oslo", None), (None, "ValueError: no")]
    assert "rain in Oslo" in messages[3]["parts"][0]["text"]

    replayed = tab.run("""
        from pagelm import Message, Text, ToolCall, ToolResult
        call = ToolCall("c", "weather", {"city": "Rome", "unit": None})
        branch = await model.conversation(tools=[weather], messages=[
            Message("user", [Text("Q1")]),
            Message("assistant", [Text("Before"), call, Text("After")]),
            Message("tool", [ToolResult("c", "weather", "sun")]),
            Message("assistant", [Text("A1")]),
        ])
        (await branch.prompt("Q2")).text
    """)
    order = ["Q1", "Before", "<tool-call>", "Rome", "After", "<tool-response>", "sun", "A1", "Q2"]
    assert sorted(order, key=replayed.index) == order


def test_cancelling_and_leaving_abort_the_request(echo):
    aborted, live = echo().run("""
        async def started(count):
            while js.signals.length < count:
                await asyncio.sleep(0)

        call = asyncio.ensure_future(model.prompt("one"))
        await started(2)
        call.cancel()
        await asyncio.wait([call])
        async with model.stream("two"):
            await started(3)
        [[signal.aborted for signal in js.signals][1:], js.live.size]
    """)
    assert (aborted, live) == ([True, True], 1)


def test_an_echo_never_passes_as_output_and_too_much_input_is_refused(echo):
    invalid, too_large = echo().run("""
        model = pagelm.get_model(max_repairs=1)
        schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
        too_large = model.prompt("x" * 700, system="y" * 600)
        await asyncio.gather(*map(error_of, [model.extract("x", schema), too_large]))
    """)
    assert invalid.startswith("OutputError")
    assert too_large.startswith("ContextOverflowError")
    assert "1300" in too_large
    assert "1000" in too_large


@pytest.mark.slow
def test_a_long_conversation_is_trimmed_by_us_and_not_by_the_browser(echo):
    dropped, seen = echo().run("""
        history = [
            pagelm.Message(role, [pagelm.Text(f"<{role} {n}>".ljust(50))])
            for n in range(30) for role in ("user", "assistant")
        ]
        chat = await model.conversation(system="Rules.", messages=history)
        async with chat.stream("new") as stream:
            trims = [e async for e in stream if isinstance(e, pagelm.ContextTrimmed)]
        [[trim.dropped_messages for trim in trims], stream.text]
    """)
    assert dropped == [50]
    assert seen.splitlines()[1].startswith("Rules.<user 25>")


def test_images_and_audio_in_every_form(echo):
    tab = echo()
    kinds, text = tab.run("""
        import io, pathlib, wave
        from pyodide.ffi import to_js

        canvas = js.document.createElement("canvas")
        offscreen = js.OffscreenCanvas.new(4, 4)
        offscreen.getContext("2d")
        blob = await offscreen.convertToBlob()
        png = (await blob.arrayBuffer()).to_bytes()
        pathlib.Path("/tmp/named wrongly.txt").write_bytes(png)
        with wave.open(sound := io.BytesIO(), "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes(bytes(1600))
        file = js.File.new(to_js([sound.getvalue()]), "a.wav")

        store = pagelm.IndexedDBStore("test")
        chat = await model.conversation(id="media", store=store)
        sources = [png, "/tmp/named wrongly.txt", blob, canvas, offscreen, file]
        reply = await chat.prompt("See", attachments=sources)
        stored = (await model.conversation(id="media", store=store)).messages
        assert stored == chat.messages and stored[0].parts[1].data == png
        [[type(part).__name__ for part in stored[0].parts], reply.text]
    """)
    assert kinds == ["Text", *["Image"] * 5, "Audio"]
    assert (text.count("<image>"), text.count("<audio>")) == (5, 1)

    errors = tab.run("""
        bad = [png[:20], b"%PDF-1.7", js.document.body, 7, js.Blob.new()]
        [await error_of(model.prompt("x", attachments=[source])) for source in bad]
    """)
    causes = ["not be decoded", "not be decoded", "not HTMLBodyElement", "not int", "empty"]
    for error, cause in zip(errors, causes, strict=True):
        assert error.startswith("InputError: Attachment 1")
        assert cause in error


def test_an_extraction_is_sampled_predictably_unless_the_caller_says_otherwise(echo):
    tab = echo(EXPERIMENTAL)
    tab.page.evaluate("""() => {
        const create = LanguageModel.create;
        window.modes = [];
        LanguageModel.create = (options) => {
            modes.push(options.samplingMode ?? "none");
            return create.call(LanguageModel, options);
        };
    }""")
    modes = tab.run("""
        async def modes_of(work):
            js.modes.length = 0
            await error_of(work)
            return sorted(set(js.modes))

        creative = pagelm.get_model(sampling="creative")
        await creative.load()
        shape = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}
        [
            await modes_of(model.extract("Text", shape)),
            await modes_of(model.prompt("Text", system="Be brief")),
            await modes_of(creative.extract("Text", shape)),
        ]
    """)
    assert modes == [["most-predictable"], ["none"], ["creative"]]


def test_task_apis_answer_where_they_exist_and_share_the_cache(echo):
    tab = echo(EXPERIMENTAL)
    assert tab.run("model.capabilities.sampling_mode") is True
    answers = tab.run("""
        replies = await asyncio.gather(
            model.summarize("Text", length="short"),
            model.write("Text", tone="formal"),
            model.rewrite("Text", tone="more-casual"),
            model.proofread("Text"),
            model.translate("Text", to="fr", source="en"),
        )
        [[reply.api, reply.text.endswith("Text")] for reply in replies]
    """)
    apis = ["Summarizer", "Writer", "Rewriter", "Proofreader", "LanguageModel"]
    assert answers == [[api, True] for api in apis]
    assert (
        tab.run("""
        hits = model.stats().hits
        await model.write("More", tone="formal")
        model.stats().hits - hits
    """)
        == 1
    )
    assert "no LanguageDetector" in tab.run("await error_of(model.load(task='detect_language'))")


@pytest.mark.slow
def test_a_task_never_downloads_by_itself(echo):
    tab = echo(load=False)
    assert "load()" in tab.run("await error_of(model.summarize('Text'))")
    assert tab.page.evaluate("Summarizer.availability()") == "downloadable"
    assert (
        tab.run("await model.load(task='summarize')\n(await model.summarize('Text')).api")
        == "Summarizer"
    )
