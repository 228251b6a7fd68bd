"""`pagelm build`, hosted under a sub-path by Python's own file server."""

import functools
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from browsers import Tab, report, running
from pagelm._site import build as building

WORKER_IN_CHARGE = """async () => {
  if (!navigator.serviceWorker.controller)
    await new Promise((done) => (navigator.serviceWorker.oncontrollerchange = done));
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

    def assemble(*arguments, real=building.assemble, **options):
        site = real(*arguments, **options)
        return site | {
            "index.html": site["index.html"].read_bytes().replace(b"<title>", b"<title>2")
        }

    monkeypatch.setattr(building, "assemble", assemble)
    building.build(host.folder, None, report)
    visit(page, host.url)
    assert page.title().startswith("2")
    page.evaluate("async (old) => { while (await caches.has(old)); }", old_cache)
    assert len(page.evaluate(SITE_CACHES)) == 1
    assert page.evaluate("caches.has('pagelm-models')")

    host.is_down = True
    visit(page, host.url)
    assert page.title().startswith("2")


def test_a_page_on_another_origin_can_boot_from_the_server(host, new_context, site_url):
    (host.folder / "mine.html").write_text("<!doctype html><title>Mine</title>")
    page = new_context().new_page()
    page.goto(host.url + "mine.html")
    assert urlsplit(page.url).port != urlsplit(site_url).port

    tab = Tab(page, site_url)
    assert tab.run("from pagelm._browser.host import site_url; site_url()") == site_url
