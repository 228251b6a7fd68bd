"""GGUF URLs and files as sources of the open model, on one page without COOP and COEP."""

import threading

import pytest

from browsers import BLANK, BLANK_PAGE, Tab, running
from file_host import FileHost, Served
from gguf_models import gguf_model

SET_UP = """
import asyncio, js, pagelm

def model_of(source):
    return pagelm.get_model(backend="fallback", fallback=source)

async def failure_to_load(source):
    try:
        await model_of(source).load()
    except pagelm.PagelmError as error:
        return type(error).__name__, str(error)

async def answer_of(source):
    model = model_of(source)
    await model.load()
    return (await model.prompt("Hi", system="", schema={"enum": [7]})).output
"""
CACHED = "async () => (await (await caches.open('pagelm-models')).keys()).length"


@pytest.fixture(scope="module")
def model_file():
    return gguf_model()


@pytest.fixture(scope="module")
def weights(model_file):
    return model_file.read_bytes()


@pytest.fixture
def host():
    with running(FileHost()) as host:
        yield host


@pytest.fixture(scope="module")
def tab(browser_with, site_url):
    options = {"service_workers": "block", "permissions": ["local-network-access"]}
    with browser_with(()).new_context(**options) as context:
        # The page comes without the server's headers, as it would from a plain static host.
        context.route(f"**/{BLANK}", lambda r: r.fulfill(body=BLANK_PAGE, content_type="text/html"))
        tab = Tab(context.new_page(), site_url)
        tab.page.goto(site_url + BLANK)
        assert tab.page.evaluate("crossOriginIsolated") is False
        tab.run(SET_UP)
        yield tab


@pytest.fixture(autouse=True)
def empty_cache(tab):
    tab.page.evaluate("caches.delete('pagelm-models')")


@pytest.mark.slow
def test_a_bad_download_says_why_leaves_no_cache_and_can_be_retried(tab, host, weights):
    url = host.url + "m.gguf?signature=secret"
    faults = [
        (Served(b"It cannot be converted.", status=502), "HTTP 502. It cannot be converted."),
        (Served(weights, cut_at=5_000_000), "the connection broke"),
        (Served(weights, cut_at=5_000_000, tells_length=False), "is damaged, incomplete"),
        (Served(b"<html>Sign in</html>"), "is not a GGUF model"),
        (Served(b""), "is not a GGUF model"),
    ]
    for served, cause in faults:
        host.files["m.gguf"] = served
        _, message = tab.run("await failure_to_load(url)", url=url)
        assert cause in message
        assert "secret" not in message
        assert tab.page.evaluate(CACHED) == 0
        assert tab.run("(await model_of(url).probe()).availability") == "downloadable"

    host.files["m.gguf"] = Served(weights)
    host.downloads.clear()
    assert tab.run("(await model_of(url).probe()).download_size") == len(weights)
    assert host.downloads == []
    assert tab.run("await asyncio.gather(answer_of(url), answer_of(url))") == [7, 7]
    assert host.downloads == ["m.gguf"]
    assert tab.page.evaluate(CACHED) > 0


def test_a_cancelled_download_stops(tab, host):
    hold = threading.Event()
    host.files["m.gguf"] = Served(b"GGUF" + bytes(10_000_000), cut_at=5_000_000, hold=hold)
    source = """
begun = asyncio.Event()
task = asyncio.ensure_future(model_of(url).load(on_progress=lambda done: done and begun.set()))
await begun.wait()
during = (await model_of(url).probe()).availability
task.cancel()
await asyncio.wait([task])
during, (await model_of(url).probe()).availability
"""
    try:
        with tab.page.expect_event("requestfailed", lambda request: request.method == "GET"):
            assert tab.run(source, url=host.url + "m.gguf") == ["downloading", "downloadable"]
    finally:
        hold.set()


@pytest.mark.slow
def test_a_file_runs_and_one_that_is_no_model_is_named(tab, model_file):
    tab.page.evaluate("document.body.innerHTML = '<input type=file>'")
    chosen = "js.document.querySelector('input').files.item(0)"
    for content, cause in [(b"Hello", "is not a GGUF model"), (b"GGUF junk", "is damaged")]:
        file = {"name": "notes.gguf", "mimeType": "text/plain", "buffer": content}
        tab.page.set_input_files("input", file)
        kind, message = tab.run(f"await failure_to_load({chosen})")
        assert kind == "UnavailableError"
        assert f"notes.gguf {cause}" in message

    tab.page.set_input_files("input", model_file)
    assert tab.run(f"await answer_of({chosen})") == 7
    assert tab.page.evaluate(CACHED) == 0


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ({"status": 404}, "This site has no open model"),
        ({"json": {"url": None, "reason": "The hub is down."}}, "The hub is down."),
    ],
)
def test_a_site_without_a_model_says_so(tab, manifest, cause):
    tab.page.route("**/model.json", lambda route: route.fulfill(**manifest))
    availability, reason = tab.run("c = await model_of(True).probe()\nc.availability, c.reason")
    assert availability == "unavailable"
    assert cause in reason


def test_a_site_that_lost_its_engine_says_so(tab, server, host, monkeypatch):
    monkeypatch.delitem(server.site, "wllama/wllama.wasm")
    host.files["m.gguf"] = Served(b"GGUF")
    _, message = tab.run("await failure_to_load(url)", url=host.url + "m.gguf")
    assert "could not be started: wllama.wasm" in message


# Last, because a page cannot take a policy back.
def test_a_policy_that_forbids_workers_is_an_error_and_not_a_hang(tab, host):
    tab.page.evaluate("""() => document.head.append(Object.assign(document.createElement("meta"),
        { httpEquiv: "Content-Security-Policy", content: "worker-src 'none'" }))""")
    host.files["m.gguf"] = Served(b"GGUF")
    _, message = tab.run("await failure_to_load(url)", url=host.url + "m.gguf")
    assert "its worker was blocked" in message
