"""`OpenAICompatible` on llama.cpp's real server, which must be on the PATH.

conda-forge has it: `micromamba create -p DIR -c conda-forge llama.cpp`.
"""

import asyncio
import shutil
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2
import pytest

import pagelm
from gguf_models import GRANITE, gguf_model
from pagelm.backends import OpenAICompatible

pytestmark = [pytest.mark.slow, pytest.mark.needs_program]


@dataclass
class Person:
    name: str
    age: int


@pytest.fixture(scope="module")
def root():
    with serving(gguf_model()) as address:
        yield address


@contextmanager
def serving(file):
    program = shutil.which("llama-server")
    assert program, __doc__
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    options = ["--port", str(port), "--ctx-size", "1024", "--parallel", "1", "--threads", "1"]
    command = [program, "--model", file, "--jinja", "--slots", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


async def loaded(root, **options):
    model = pagelm.get_model(
        backend=OpenAICompatible(f"{root}/v1", **options), sampling="most-predictable"
    )
    async with asyncio.timeout(120):
        while (await model.probe(trial=False)).availability != "available":
            await asyncio.sleep(0.1)
    return model


async def test_it_is_probed_and_extracts_with_confidence(root):
    model = await loaded(root)
    found = await model.probe()
    assert (found.response_constraint, found.context_window, found.tools) == (True, 1024, False)
    person = await model.extract_with_evidence("Zoë is 31 years old.", Person)
    assert person.output == Person("Zoë", 31)
    assert all(0.05 < each < 1 for each in person.confidence.values())


async def test_a_model_with_tools_of_its_own_calls_one_and_reads_its_result():
    cities = []

    def weather(city: str) -> str:
        """The weather in a city."""
        cities.append(city)
        return "Hail, 17 degrees"

    with serving(gguf_model(GRANITE)) as address:
        model = await loaded(address)
        reply = await model.prompt("What is the weather in Oslo?", tools=[weather])
    assert (model.capabilities.tools, cities, "17" in reply.text) == (True, ["Oslo"], True)


async def test_its_own_count_of_an_overflow_is_given(root):
    with pytest.raises(pagelm.ContextOverflowError) as raised:
        await (await loaded(root, context_window=10**6)).prompt("word " * 2000)
    assert raised.value.requested > raised.value.window == 1024


async def test_leaving_a_stream_stops_the_server_s_work(root):
    model = await loaded(root, extra_body={"ignore_eos": True})
    async with model.stream("Tell a story.") as stream:
        await anext(stream)
    async with httpx2.AsyncClient(trust_env=False) as client, asyncio.timeout(10):
        while (await client.get(f"{root}/slots")).json()[0]["is_processing"]:
            await asyncio.sleep(0.1)
