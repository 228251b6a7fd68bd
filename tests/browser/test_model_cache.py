"""Downloads on their way into the browser's real cache. The bytes need not run as a model."""

import hashlib
import random
import re
import threading

import pytest
from playwright.sync_api import Error

from browsers import BLANK, launch, report, running
from file_host import FileHost, Served
from pagelm._http.chat_request import TEMPERATURES
from pagelm._site.build import build
from pagelm._site.models import resolve
from static_hosts import PlainHost

BODY = b"GGUF" + random.Random(1).randbytes(70_000_000)  # More than two parts.
THREE_PARTS = BODY[:28_000_000]  # As a build cuts it.
HELPERS = """
globalThis.weightsAt = async (url) =>
  (await import("/models/shared/weights.js")).RemoteWeights.at(url);
globalThis.load = async (url) => {
  globalThis.weights = await weightsAt(url);
  await weights.fetch(() => {});
};
globalThis.state = async (url) => (await weightsAt(url)).availability();
globalThis.entries = async () => (await (await caches.open("pagelm-models")).keys()).length;
globalThis.digest = async () =>
  new Uint8Array(await crypto.subtle.digest("SHA-256", await weights.blob.arrayBuffer())).toHex();
"""


@pytest.fixture
def host():
    with running(FileHost()) as host:
        host.files["m.gguf"] = Served(BODY)
        host.model = host.url + "m.gguf"
        yield host


@pytest.fixture
def new_tab(new_context, site_url):
    """Tabs of one profile, which may reach the host."""
    context = new_context(bypass_csp=True)
    context.add_init_script(HELPERS)

    def new_tab():
        page = context.new_page()
        page.goto(site_url + BLANK)
        return page

    return new_tab


def call(page, helper, *arguments):
    return page.evaluate(f"(values) => {helper}(...values)", list(arguments))


def holds(page, body):
    return call(page, "digest") == hashlib.sha256(body).hexdigest()


def test_a_closed_tabs_parts_never_count_and_two_downloads_do_not_mix(new_tab, host):
    hold = threading.Event()
    host.files["m.gguf"] = Served(BODY, cut_at=40_000_000, hold=hold)
    closed, first, second = new_tab(), new_tab(), new_tab()
    closed.evaluate("async (url) => { load(url); while (!(await entries())); }", host.model)
    closed.close()
    hold.set()
    first.evaluate("async () => { while ((await navigator.locks.query()).held.length); }")
    assert call(first, "state", host.model) == "downloadable"

    changed = b"GGUF" + BODY[::-1]
    for page, body in ((first, BODY), (second, changed)):
        host.files["m.gguf"] = Served(body)
        call(page, "load", host.model)
    assert call(first, "state", host.model) == "downloadable"
    for page in (second, first):
        call(page, "weights.keep")
    assert call(first, "entries") == 4  # Three parts and their record.
    assert holds(second, changed)

    host.files.clear()
    call(second, "load", host.model)
    assert holds(second, BODY)


@pytest.mark.parametrize("storage", ["full", pytest.param("missing", marks=pytest.mark.slow)])
def test_the_bytes_arrive_without_storage(new_tab, host, site_url, storage):
    page = new_tab()
    if storage == "full":
        limit = {"origin": site_url.rstrip("/"), "quotaSize": 50e6}
        page.context.new_cdp_session(page).send("Storage.overrideQuotaForOrigin", limit)
    else:
        page.evaluate("delete globalThis.caches")
    call(page, "load", host.model)
    call(page, "weights.keep")
    assert holds(page, BODY)
    assert call(page, "state", host.model) == "downloadable"
    assert storage == "missing" or call(page, "entries") == 0


def test_a_choice_has_its_name_and_a_slot_that_its_next_version_takes(new_tab, site_url):
    page = new_tab()
    manifest = {"name": "Small", "url": "models/small.gguf", "size": 4}
    page.route("**/model.json*", lambda route: route.fulfill(json=manifest))
    page.route("**/models/*", lambda route: route.fulfill(body=b"GGUF"))
    small, old, new = (f"{site_url}models/{name}.gguf" for name in ("small", "old", "new"))
    for url, choice in ((small, old), (old, old), (new, new)):
        manifest["choices"] = [{"name": "Large", "url": choice, "size": 9}]
        call(page, "load", url)
        call(page, "weights.keep")
    assert [call(page, "state", url) for url in (small, new)] == ["available"] * 2
    assert call(page, "entries") == 4

    manifest["choices"][0]["url"] = old
    described = page.evaluate("async (url) => (await weightsAt(url)).describe()", old)
    assert described == {"name": "Large", "size": 9, "converted": False}


@pytest.fixture
def built(tmp_path):
    """A build whose model has three parts. `parts` are their files."""
    (tmp_path / "m.gguf").write_bytes(THREE_PARTS)
    with running(PlainHost(tmp_path)) as host:
        build(host.folder, resolve(str(tmp_path / "m.gguf"), tmp_path), report)
        (host.folder / BLANK).write_text("<!doctype html>")
        host.parts = sorted(host.folder.glob("models/*.bin"))
        yield host


def parts_asked(host):
    numbers = [int(name.split(".")[-2]) for name in host.requested if name.endswith(".bin")]
    host.requested.clear()
    return numbers


def test_a_broken_download_goes_on_from_its_sound_parts(built, new_context):
    page = new_context().new_page()
    page.add_init_script(HELPERS + "navigator.storage.persist = async () => (window.asked = true);")

    def load():
        page.goto(built.url + BLANK)
        page.evaluate("""async () => {
          globalThis.weights = (await import("./models/shared/weights.js")).RemoteWeights.ofSite();
          globalThis.before = await weights.availability();
          await weights.fetch((fraction) => (globalThis.fractions ??= []).push(fraction));
          await weights.keep();
        }""")
        return page.evaluate("before")

    _, second, third = built.parts
    sound = second.read_bytes()
    second.write_bytes(sound[:-1] + bytes([sound[-1] ^ 1]))
    with pytest.raises(Error, match=r"002\.bin: it is damaged"):
        load()
    assert (parts_asked(built), page.evaluate("asked")) == ([1, 2, 2], True)
    second.write_bytes(sound)
    third.rename(away := third.with_name("away"))
    with pytest.raises(Error, match=r"003\.bin: HTTP 404"):
        load()
    assert parts_asked(built) == [2, 3, 3]

    away.rename(third)
    page.evaluate("""async () => {
      const cache = await caches.open("pagelm-models");
      await cache.put((await cache.keys())[0], new Response("spoilt in storage"));
    }""")
    assert (load(), parts_asked(built)) == ("downloadable", [1, 3])
    fractions = page.evaluate("fractions")
    assert (fractions, fractions[-1]) == (sorted(set(fractions)), 0.99)
    assert (load(), parts_asked(built), call(page, "entries")) == ("available", [], 4)
    assert holds(page, THREE_PARTS)


def test_an_insecure_origin_is_told_before_any_download(built, new_context):
    page = new_context(["--host-resolver-rules=MAP site.test 127.0.0.1"]).new_page()
    page.goto(built.url.replace("127.0.0.1", "site.test") + BLANK)
    availability, message = page.evaluate("""async () => {
      const model = (await import("./open-model.js")).openModel(true);
      return [await model.availability(), await model.create().catch((error) => error.message)];
    }""")
    assert (availability, "HTTPS" in message) == ("unavailable", True)
    assert [name for name in built.requested if re.fullmatch("models/[^/]+", name)] == []


def test_without_64_bit_webassembly_as_in_safari_only_gguf_is_refused(new_tab, host):
    page = new_tab()
    page.evaluate("WebAssembly.validate = () => false")
    ask = "async (url) => (await import('/open-model.js')).openModel(url).availability()"
    assert page.evaluate(ask, host.url + "m.pagelm") == "downloadable"
    assert page.evaluate(ask, host.model) == "unavailable"


def test_the_open_model_knows_each_sampling_mode_that_a_server_does(new_tab):
    create = """async (samplingMode) => {
      const model = (await import("/open-model.js")).openModel(new Blob(["No model"]));
      return model.create({ samplingMode }).catch((error) => error.message);
    }"""
    page, modes = new_tab(), [*TEMPERATURES, "wild"]
    assert [mode for mode in modes if "samplingMode" in page.evaluate(create, mode)] == ["wild"]


@pytest.mark.slow
def test_a_model_can_be_read_within_seconds_of_the_browsers_start(playwright, host, site_url):
    """Chromium then allows 200 MB of blobs in memory, and a private profile none on disk."""
    host.files["m.gguf"] = Served(BODY * 4)
    with launch(playwright) as browser:
        page = browser.new_page(bypass_csp=True)
        page.add_init_script(HELPERS)
        page.goto(site_url + BLANK)
        call(page, "load", host.model)
        call(page, "weights.keep")
        assert bytes(page.evaluate("weights.blob.slice(-9).bytes()")) == BODY[-9:]
        assert call(page, "state", host.model) == "available"
