import pytest

import pagelm
from pagelm.testing import Fail, ScriptedModel, Stall
from pagelm.ui._base.explain import explain, without_code_advice

PNG = pagelm.Image(b"\x89PNG\r\n\x1a\n", "image/png")


@pytest.mark.parametrize(
    ("script", "options", "ending"),
    [
        ({"default": Fail()}, {}, ". Gave up after 0 retries."),
        ({"default": Stall()}, {}, " seconds. Gave up after 0 retries."),
        ({"default": "no"}, {"schema": int}, " repairs. Simplify the request."),
        ({}, {"attachments": [PNG]}, " image input. Leave out the attachment."),
        ({"availability": "downloadable"}, {}, "The model is not loaded yet."),
    ],
)
async def test_a_visitor_is_not_told_to_write_code(script, options, ending):
    model = pagelm.get_model(backend=ScriptedModel(**script), max_retries=0, timeout=0.05)
    with pytest.raises(pagelm.PagelmError) as caught:
        await (await model.conversation()).prompt("Go", **options)
    assert explain(caught.value).endswith(ending)


@pytest.mark.parametrize(
    "advice",
    [
        ". Pass fallback=True to run an open model in the page",
        ", or pass fallback=True to run an open model in the page",
        ". Change get_model(languages=...), or pass fallback=True to run an open model",
    ],
)
def test_only_the_advice_about_code_is_left_out(advice):
    assert without_code_advice(f"No. Use this, or that{advice}. (Why.)") == (
        "No. Use this, or that. (Why.)"
    )
