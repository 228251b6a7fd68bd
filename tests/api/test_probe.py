import asyncio

import pytest

import pagelm
from api.support import PNG, weather
from pagelm._core.prompting.decoder import ECHO_HEADER
from pagelm.backends import CannotStartError
from pagelm.testing import Call, Fail, ScriptedModel, Stall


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


CANNOT_START = Fail(
    "InvalidStateError",
    "The device is unable to create a session to run the model. "
    "Please check the result of availability() first.",
)


class Broken(Counting):
    fault = CANNOT_START

    async def create(self, spec, history):
        if self.fault:
            self.fail_next_session(self.fault)
        return await super().create(spec, history)


class Slow(Counting):
    seconds = 12

    async def availability(self, spec):
        await asyncio.sleep(self.seconds)
        return await super().availability(spec)


@pytest.mark.parametrize(
    "fault",
    [
        CANNOT_START,
        Fail("NotSupportedError", CANNOT_START.message),
        Fail("NotAllowedError", "The model process crashed too many times for this version."),
    ],
)
@pytest.mark.parametrize("state", ["available", "downloadable"])
async def test_a_device_that_cannot_create_a_session_falls_back(fault, state):
    broken, fallback = Broken(), ScriptedModel(default="ok", availability=state)
    broken.fault = fault
    model = pagelm.get_model(backend=broken, fallback=fallback)
    if state == "downloadable":
        await model.load()
    assert [(await model.prompt("x")).backend for _ in range(2)] == ["fallback"] * 2
    assert broken.trials == 1
    broken.fault = None
    assert (await model.probe()).backend == "built-in"


async def test_a_download_that_ends_in_no_session_goes_on_to_the_fallback():
    class Crashing(ScriptedModel):
        async def download(self, spec, on_progress):
            raise CannotStartError("It crashed.")

    first, second = (kind(availability="downloadable") for kind in (Crashing, ScriptedModel))
    assert (await pagelm.get_model(backend=first, fallback=second).load()).backend == "fallback"
    with pytest.raises(pagelm.UnavailableError, match="It crashed"):
        await pagelm.get_model(backend=first).load()


async def test_without_a_fallback_it_says_so_at_once_and_may_recover():
    broken = Broken("ok")
    model = pagelm.get_model(backend=broken)
    with pytest.raises(pagelm.UnavailableError, match=r"cannot start.*fallback=True"):
        await model.prompt("x")
    assert ((await model.probe(trial=False)).availability, broken.trials) == ("unavailable", 1)
    broken.fault = None
    assert (await model.prompt("x")).text == "ok"


async def test_a_model_that_fails_only_with_native_tools_gets_them_prompted_from_then_on():
    script = ScriptedModel(Call("weather", {"city": "Oslo"}), "Wet.", tools=True)
    script.fail_next_session(CANNOT_START)
    model = pagelm.get_model(backend=script)
    assert (await model.prompt("x", tools=[weather])).text == "Wet."
    assert model.capabilities.tools is False


async def test_a_slow_answer_is_waited_for_and_silence_downloads_nothing():
    slow, fallback = Slow("ok"), Counting(availability="downloadable")
    model = pagelm.get_model(backend=slow, fallback=fallback)
    found = await model.probe()
    assert (found.backend, found.availability) == ("built-in", None)
    assert (await model.load()).backend == "built-in"
    slow.seconds = 3600
    with pytest.raises(pagelm.BackendError, match="did not answer"):
        await model.load()
    with pytest.raises(pagelm.BackendError, match="did not answer"):
        await model.load(task="summarize")
    assert fallback.downloads == 0


async def test_a_probe_without_a_trial_makes_no_session_until_the_first_use():
    script = Counting("ok")
    model = pagelm.get_model(backend=script, fallback=ScriptedModel())
    found = await model.probe(trial=False)
    assert (found.availability, found.is_echo, script.trials) == ("available", None, 0)
    await model.prompt("x")
    assert model.capabilities.is_echo is False


async def test_an_answer_that_runs_out_of_room_is_asked_for_again_with_less_history():
    full = Fail("QuotaExceededError", "The response size exceeded the remaining available context.")
    script = ScriptedModel("One.", ["Tw", full], "Two.", full)
    model = pagelm.get_model(backend=script)
    chat = await model.conversation()
    await chat.prompt("First")
    assert ((await chat.prompt("Second")).text, script.requests[-1].history) == ("Two.", ())
    with pytest.raises(pagelm.ContextOverflowError, match=r"^The model's answer did not fit"):
        await model.prompt("Go on for ever")
