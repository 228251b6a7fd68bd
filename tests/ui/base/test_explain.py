import copy
import pickle

import pytest

import pagelm
from pagelm._browser.model.failures import Failure, translate
from pagelm._runtime.store.peers import busy
from pagelm.testing import Fail, ScriptedModel, Stall
from pagelm.ui._base.explain import explain

PNG = pagelm.Image(b"\x89PNG\r\n\x1a\n", "image/png")


@pytest.mark.parametrize(
    ("script", "options", "ending", "code"),
    [
        ({"default": Fail()}, {}, ". Gave up after 0 retries. Try again.", "resume()"),
        ({"default": Stall()}, {}, " seconds. Gave up after 0 retries. Try again.", "`timeout`"),
        ({"default": "no"}, {"schema": int}, " Try again, or simplify the request.", "max_repairs"),
        ({"default": "7"}, {"schema": {"maximum": 5}}, " is within the limit.", "max_repairs"),
        ({"default": "7"}, {"schema": {"enum": [1]}}, " choices fits the text.", "max_repairs"),
        ({}, {"attachments": [PNG]}, " image input. Leave out the attachment.", "capabilities"),
        ({"availability": "downloadable"}, {}, "The model is not loaded yet.", "model.load()"),
    ],
)
async def test_only_the_programmer_is_told_to_write_code(script, options, ending, code):
    model = pagelm.get_model(backend=ScriptedModel(**script), max_retries=0, timeout=0.05)
    with pytest.raises(pagelm.PagelmError) as caught:
        await (await model.conversation()).prompt("Go", **options)
    assert explain(caught.value).endswith(ending)
    assert code in caught.value.advice
    assert code not in explain(caught.value)


@pytest.mark.parametrize(
    ("name", "message", "shown"),
    [
        ("NotAllowedError", "A policy.", "A policy turns the built-in model off."),
        ("NotSupportedError", "Unable to create a session.", "This device is not eligible for"),
        ("UnknownError", "Out of memory", "The model failed (Out of memory)."),
    ],
)
def test_only_the_programmer_reads_the_name_of_the_browsers_error(name, message, shown):
    error = translate(Failure(name, message), "start")
    assert f"({name}: {message})" in str(error)
    assert explain(error).startswith(shown)
    assert name not in error.cause + explain(error) + explain(RuntimeError(f"{name}: {message}"))


def test_a_name_without_a_message_is_left_out_too():
    error = pagelm.InputError("It could not be decoded (EncodingError).", advice="Save it as PNG.")
    assert explain(error) == "It could not be decoded. Save it as PNG."


def test_a_visitor_is_not_shown_a_conversations_id():
    error = busy("it's mine")
    for each in (error, copy.deepcopy(error), pickle.loads(pickle.dumps(error))):
        assert str(each).startswith('Conversation "it\'s mine" is in the middle')
        assert explain(each).startswith("This conversation is in the middle")
        assert explain(each).endswith("Try again when that turn has ended.")


def test_advice_about_an_input_is_for_whoever_gave_it():
    error = pagelm.InputError("It is too big.", advice="Split it up.")
    assert explain(error) == "It is too big. Split it up."
