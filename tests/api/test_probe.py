import asyncio

import pytest

import pagelm
from api.support import PNG
from pagelm._core.prompting.decoder import ECHO_HEADER
from pagelm.testing import Fail, ScriptedModel, Stall


class Placeholder(ScriptedModel):
    def _reply_to(self, request):
        return [f"{ECHO_HEADER}: {request.text}"]


class Counting(ScriptedModel):
    trials = downloads = 0
    silent = False

    async def availability(self, spec):
        if self.silent:
            await asyncio.Event().wait()
        return await super().availability(spec)

    async def create(self, spec, history):
        self.trials += 1
        return await super().create(spec, history)

    async def download(self, spec, on_progress):
        self.downloads += 1
        await super().download(spec, on_progress)


async def test_outside_a_browser_the_error_says_so():
    model = pagelm.get_model()
    assert model.capabilities == pagelm.Capabilities()
    assert (await model.probe()).availability == "unavailable"
    with pytest.raises(pagelm.UnavailableError, match="outside a browser"):
        await model.prompt("x")


async def test_only_load_downloads_and_nothing_is_claimed_before_it():
    script = Counting("ok", availability="downloadable")
    model, fractions = pagelm.get_model(backend=script), []
    before = await model.probe()
    assert (before.response_constraint, before.is_echo, before.context_window) == (None,) * 3
    with pytest.raises(pagelm.UnavailableError, match=r"load\(\)"):
        await model.prompt("x")
    assert (script.downloads, script.trials) == (0, 0)
    after = await model.load(on_progress=fractions.append)
    assert (after.response_constraint, after.is_echo, after.context_window) == (True, False, 9216)
    assert (fractions, script.live_sessions, model.capabilities) == ([0, 0.5, 1], 0, after)


async def test_a_broken_progress_callback_does_not_stop_the_load(caplog):
    model = pagelm.get_model(backend=ScriptedModel(availability="downloadable"))
    assert (await model.load(on_progress=lambda _: 1 / 0)).availability == "available"
    assert "on_progress failed" in caplog.text


async def test_callers_share_one_probe_and_one_may_leave():
    script = Counting()
    model = pagelm.get_model(backend=script)
    leaving, *staying = (asyncio.create_task(model.probe()) for _ in range(4))
    await asyncio.sleep(0)
    leaving.cancel()
    assert all(found.response_constraint for found in await asyncio.gather(*staying))
    await model.probe()
    assert (script.trials, script.live_sessions) == (1, 0)


async def test_a_failed_trial_is_not_remembered():
    script = ScriptedModel()
    script.fail_next_session()
    model = pagelm.get_model(backend=script)
    first = await model.probe()
    assert first.response_constraint is None
    assert "generic failures" in first.evidence["response_constraint"]
    assert (await model.probe()).response_constraint is True


async def test_a_browser_that_never_answers_meets_a_deadline():
    script = Counting()
    model = pagelm.get_model(backend=script)
    script.silent = True
    found = await model.probe()
    assert (found.availability, "did not answer" in found.reason) == (None, True)
    script.silent = False
    assert (await model.probe()).availability == "available"


@pytest.mark.parametrize(
    ("answers", "enforced"),
    [
        ([Stall()], None),
        (["Hello!"], False),
        ([Fail("NotSupportedError", "responseConstraint is not supported"), "Hello!"], False),
    ],
)
async def test_a_constraint_counts_only_if_it_is_enforced(answers, enforced):
    script = ScriptedModel(tools=True)
    script._reply_to = lambda _: [answers.pop(0)]
    found = await pagelm.get_model(backend=script).probe()
    assert (found.response_constraint, found.tools, script.live_sessions) == (enforced, True, 0)


@pytest.mark.parametrize(
    ("built_in", "answers"),
    [
        (lambda: ScriptedModel("ok"), "built-in"),
        (lambda: ScriptedModel("ok", availability="downloadable"), "built-in"),
        (lambda: ScriptedModel(availability="unavailable"), "fallback"),
        (lambda: Placeholder(availability="downloadable"), "fallback"),
        (lambda: None, "fallback"),
    ],
)
async def test_the_fallback_is_loaded_only_where_the_built_in_model_will_not_do(built_in, answers):
    fallback, fractions = Counting("ok", availability="downloadable"), []
    model = pagelm.get_model(backend=built_in(), fallback=fallback)
    await model.load(on_progress=fractions.append)
    reply = await model.prompt("x")
    assert (reply.text, reply.backend, fallback.downloads) == ("ok", answers, answers == "fallback")
    assert fractions == sorted(set(fractions))


async def test_a_turn_never_changes_model_halfway():
    def switch() -> str:
        """Switch."""
        model.switch(backend="fallback")
        return "done"

    first = ScriptedModel(pagelm.testing.Call("switch"), "first")
    model = pagelm.get_model(backend=first, fallback=ScriptedModel("second"))
    chat = await model.conversation(tools=[switch])
    assert [(await chat.prompt("x")).text for _ in range(2)] == ["first", "second"]


@pytest.mark.parametrize(
    "options",
    [
        {"max_retries": -1},
        {"max_steps": 0},
        {"timeout": 0},
        {"timeout": float("nan")},
        {"languages": []},
        {"sampling": {"heat": 1}},
        {"backend": "nano"},
        {"backend": object()},
        {"fallback": 3},
    ],
)
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        pagelm.get_model(**options)


@pytest.mark.parametrize("failing", range(4))
async def test_one_failed_question_does_not_fail_later_calls(failing):
    class Flaky(ScriptedModel):
        asked = -1

        async def availability(self, spec):
            self.asked += 1
            if self.asked == failing:
                raise pagelm.BackendError("Not now.", transient=True)
            return await super().availability(spec)

    model = pagelm.get_model(backend=Flaky(default="ok", tools=True, modalities=["image"]))
    await model.prompt("x")
    assert (await model.prompt("x", attachments=[PNG])).text == "ok"
