import asyncio

import pytest

import pagelm
from pagelm.testing import ScriptedModel
from virtual_time import VirtualTimeLoop


def pytest_asyncio_loop_factories():
    return {"virtual": VirtualTimeLoop}


@pytest.fixture
async def scripted():
    """Gives a model and its script. Afterwards, checks that nothing is left behind."""
    made = []

    def scripted(*replies, options=None, **script_options):
        script = ScriptedModel(*replies, **script_options)
        made.append((pagelm.get_model(backend=script, **(options or {})), script))
        return made[-1]

    yield scripted
    for model, script in made:
        assert not any(session.in_use for session in model.stats().sessions)
        await model.dispose()
        assert script.live_sessions == 0
    await asyncio.sleep(1)
    assert asyncio.all_tasks() == {asyncio.current_task()}


@pytest.fixture(params=[True, False], ids=["native", "prompted"])
def native(request):
    return request.param
