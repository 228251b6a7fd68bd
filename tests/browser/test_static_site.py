"""`pagelm build`, hosted under a sub-path by Python's own file server."""

import functools
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from browsers import TEST_MODEL, Tab, report, running
from pagelm._site import build as building
from pagelm._site.cache import cache_dir
from pagelm._site.models import resolve

WORKER_IN_CHARGE = """async () => {
  if (!navigator.serviceWorker.controller)
    await new Promise((done) => (navigator.serviceWorker.oncontrollerchange = done));
}"""
PYDANTIC_KEPT = """async () => {
  const { pydantic } = (await import("./manifest.js")).default;
  while (!(await caches.match(pydantic.url)));
}"""
SITE_CACHES = "async () => (await caches.keys()).filter((name) => name.startsWith('pagelm-site'))"


class PlainHost(SimpleHTTPRequestHandler):
    def do_GET(self):
        if not self.server.is_down:
            super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def host(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(PlainHost, directory=tmp_path))
    server.is_down = False
    server.folder = tmp_path / "team" / "my tools"
    server.url = f"http://127.0.0.1:{server.server_port}/team/my%20tools/"
    building.build(server.folder, None, report)
    with running(server):
        yield server


def visit(page, url):
    page.goto(url)
    expect(page.locator("html[data-ready]")).to_be_attached()
    page.evaluate(WORKER_IN_CHARGE)


def test_the_app_works_from_a_sub_path_and_then_offline(host, new_context):
    context = new_context()
    requested, failed = [], []
    context.on("request", lambda request: requested.append(request.url))
    context.on("response", lambda response: response.ok or failed.append(response.url))
    page = context.new_page()
    visit(page, host.url)
    assert failed == []
    assert [url for url in requested if not url.startswith((host.url, "blob:", "data:"))] == []
    assert [url for url in requested if "wllama" in url or "pydantic" in url] == []
    Tab(page, host.url).run("import pydantic")
    page.evaluate(PYDANTIC_KEPT)

    host.is_down = True
    context.new_cdp_session(page).send("Network.clearBrowserCache")
    visit(page, host.url + "?offline#chat")
    assert page.evaluate("crossOriginIsolated")
    assert Tab(page, host.url).run("import pydantic; pydantic.TypeAdapter(int).validate_json('3')")


def test_a_new_build_replaces_the_cached_one(host, new_context, monkeypatch):
    page = new_context().new_page()
    visit(page, host.url)
    (old_cache,) = page.evaluate(SITE_CACHES)
    page.evaluate("caches.open('pagelm-models')")
    page.evaluate("fetch('wllama/index.js').then((response) => response.text())")

    def assemble(*arguments, real=building.assemble, **options):
        site = real(*arguments, **options)
        return site | {
            "index.html": site["index.html"].read_bytes().replace(b"<html", b"<html data-new")
        }

    monkeypatch.setattr(building, "assemble", assemble)
    building.build(host.folder, None, report)
    visit(page, host.url)
    assert page.locator("html[data-new]").count()
    page.evaluate("async (old) => { while (await caches.has(old)); }", old_cache)
    assert len(page.evaluate(SITE_CACHES)) == 1
    assert page.evaluate("caches.has('pagelm-models')")

    host.is_down = True
    visit(page, host.url)
    assert page.evaluate("fetch('wllama/index.js').then((response) => response.ok)")
    assert page.locator("html[data-new]").count()


def test_an_included_model_answers_offline_once_it_has_been_loaded(host, new_context):
    building.build(host.folder, resolve(TEST_MODEL, cache_dir() / "models"), report)
    load = "import pagelm; model = pagelm.get_model(backend='fallback'); await model.load(); None"
    tab = Tab(new_context().new_page(), host.url)
    visit(tab.page, host.url)
    tab.run(load)

    host.is_down = True
    tab.page.context.new_cdp_session(tab.page).send("Network.clearBrowserCache")
    visit(tab.page, host.url)
    tab.run(load)
    answer = tab.run("(await model.prompt('Is ice cold?', schema={'type': 'boolean'})).output")
    assert isinstance(answer, bool)


def test_a_page_on_another_origin_can_boot_from_the_server(host, new_context, site_url):
    (host.folder / "mine.html").write_text("<!doctype html><title>Mine</title>")
    page = new_context().new_page()
    page.goto(host.url + "mine.html")
    assert urlsplit(page.url).port != urlsplit(site_url).port

    tab = Tab(page, site_url)
    assert tab.run("from pagelm._browser.host import site_url; site_url()") == site_url
