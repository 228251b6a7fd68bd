"""A back end that writes only what it must gets everything else."""

import sys
from dataclasses import dataclass

import pytest

import pagelm
from api.support import PNG, Bill, results, weather
from manual import examples
from pagelm.backends import Backend, Session, TranscriptSession
from pagelm.testing import ScriptedModel

PROGRAM = """
import json, sys
request = json.load(sys.stdin)
texts = [message["text"] for message in request["messages"]]
if texts == ["Fail"]:
    sys.exit(1)
print(json.dumps({"total": 4.5}) if "JSON" in request["system"] else "|".join(texts), end="")
"""


async def test_the_back_end_in_the_manual():
    defined = {}
    exec(examples("docs/servers.md", "python")[1], defined)
    backend = defined["Program"](sys.executable, "-S", "-c", PROGRAM)
    model = pagelm.get_model(backend=backend, retry_delay=0)
    found = await model.load()
    assert (found.name, found.tools, found.response_constraint) == ("Program", False, False)
    assert [(await model.prompt(text)).text for text in "ab"] == ["a", "b"]
    chat = await model.conversation()
    assert [(await chat.prompt(text)).text for text in "ab"] == ["a", "a|a|b"]
    assert await model.extract("4.50 in all", Bill) == Bill(4.5)
    with pytest.raises(pagelm.BackendError, match=r"The program failed\. Gave up after 3"):
        await model.prompt("Fail")
    with pytest.raises(pagelm.UnavailableError, match="does not take image"):
        await model.prompt("What is this?", attachments=[PNG])


async def test_calls_do_not_share_the_memory_of_a_session_that_cannot_be_cloned():
    class Remembering(Session):
        def __init__(self):
            self.read = []

        async def generate(self, messages, constraint):
            self.read += [message.text for message in messages]
            yield self.read

    @dataclass  # which makes it unhashable
    class Plain(Backend):
        async def create(self, spec, history):
            return Remembering()

    model = pagelm.get_model(backend=Plain())
    assert [(await model.prompt(text)).text for text in "ab"] == ["a", "b"]


async def test_a_transcript_pairs_each_result_with_its_call_though_the_model_repeats_ids():
    seen = []

    class Calling(TranscriptSession):
        async def reply(self, transcript, constraint):
            seen[:] = transcript
            done = len(results(transcript))
            yield "Wet." if done == 2 else pagelm.ToolCall("same", "weather", {"city": f"{done}"})

    class Native(Backend):
        async def reads_tools(self, spec):
            return True

        async def create(self, spec, history):
            return Calling(spec, history)

    reply = await pagelm.get_model(backend=Native()).prompt("Weather?", tools=[weather])
    ids = [call.id for message in seen for call in message.calls]
    assert (reply.text, len(set(ids))) == ("Wet.", 2)
    assert ids == [result.call_id for result in results(seen)]


@pytest.mark.parametrize(
    ("states", "answers"),
    [
        (["unavailable", "available", "available"], "1"),
        (["downloadable", "downloadable", "available"], "2"),
        (["unavailable", "downloadable", "downloadable"], "1"),
        (["unavailable", "unavailable", "downloadable"], "2"),
    ],
)
async def test_back_ends_are_asked_in_order(states, answers):
    first, *others = (ScriptedModel(f"{n}", availability=state) for n, state in enumerate(states))
    model = pagelm.get_model(backend=first, fallback=others)
    await model.load()
    assert (await model.prompt("x")).text == answers


async def test_changing_the_fallback_keeps_a_back_end_of_your_own():
    model = pagelm.get_model(backend=ScriptedModel(default="own"))
    answers = []
    for change in [{"fallback": ScriptedModel("spare")}, {"backend": "fallback"}, {}]:
        model.switch(**change)
        answers.append((await model.prompt("x")).text)
    assert answers == ["own", "spare", "own"]
    model.switch(backend="built-in")
    model.switch(fallback=None)
    reason = (await model.probe()).reason
    ways = ("outside a browser", "OpenAICompatible", "pagelm extract", "ScriptedModel")
    assert [way for way in ways if way not in reason] == []
