"""The real MiniLM in the page, under the app's policy and from another origin."""

import functools
import math
import re
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from browsers import BLANK_PAGE, report, running
from file_host import FileHost, Served
from pagelm._site.build import build
from pagelm._site.wheel import WEB

APP_POLICY = re.search(rb"<meta http-equiv=.*>", (WEB / "index.html").read_bytes())[0]
CREATE = """async (site) => {
  globalThis.model = await import(`${site}embedding-model.js`);
  const [before, fractions] = [await model.availability(), []];
  const monitor = (events) =>
    events.addEventListener("downloadprogress", ({ loaded }) => fractions.push(loaded));
  const description = await model.describe();
  await model.load({ monitor });
  return { ...description, before, fractions, after: await model.availability() };
}"""


@pytest.fixture(scope="module")
def page(browser_with, server):
    server.site["strict.html"] = BLANK_PAGE + APP_POLICY
    with browser_with(()).new_context() as context:
        page = context.new_page()
        page.goto(server.url + "strict.html")
        page.loading = page.evaluate(CREATE, server.url)
        yield page


def embed(page, *texts):
    return page.evaluate("(texts) => model.embed(texts)", list(texts))


def cosine(left, right):
    return math.fsum(a * b for a, b in zip(left, right, strict=True))


def test_the_download_is_described_first_and_reports_progress(page):
    loading = page.loading
    assert (loading["before"], loading["after"]) == ("downloadable", "available")
    assert loading["name"] == "all-MiniLM-L6-v2"
    assert loading["size"] == pytest.approx(23.7e6, rel=0.01)
    assert loading["fractions"] == sorted(loading["fractions"])
    assert (loading["fractions"][0], loading["fractions"][-1]) == (0, 1)


def test_vectors_follow_meaning_and_not_their_neighbours(page):
    text = "I was charged twice"
    charge, refund, crash, empty = embed(page, text, "Refund my payment", "The app crashes", "")
    assert cosine(charge, refund) > cosine(charge, crash) + 0.1
    assert [cosine(each, each) for each in (charge, empty)] == pytest.approx([1, 1])
    assert embed(page, "Quite another text. " * 20, text)[1] == charge


def test_the_end_of_a_long_text_counts_as_much_as_its_start(page):
    cooking, sport = "Fry the onions in butter. " * 80, "The striker scored a late goal. " * 80
    both, first, second = embed(page, cooking + sport, cooking, sport)
    assert cosine(first, second) < 0.3
    assert min(cosine(both, first), cosine(both, second)) > 0.6


def test_every_window_begins_with_the_model_s_prefix(page):
    windows = page.evaluate("""async () => {
      const { windows } = await import("./models/embedding/vectors.js");
      return [...windows([101, 1, 2, 3, 4, 102], 6, [8, 9])];
    }""")
    assert windows == [[101, 8, 9, 1, 2, 102], [101, 8, 9, 3, 4, 102]]


def test_an_abort_rejects_and_leaves_the_model_sound(page):
    names = page.evaluate("""async () => {
      const name = (promise) => promise.then(() => "fine", (error) => error.name);
      const [many, signal] = [Array(100_000).fill("Some words"), AbortSignal.timeout(50)];
      return [await name(model.embed(many, { signal })), await name(model.embed(["a"]))];
    }""")
    assert names == ["TimeoutError", "fine"]


@pytest.mark.slow
def test_an_isolated_page_of_another_origin_runs_it_with_threads(page, new_context, site_url):
    isolation = {
        "Content-Type": "text/html",
        "Cross-Origin-Opener-Policy": "same-origin",
        "Cross-Origin-Embedder-Policy": "require-corp",
    }
    with running(FileHost()) as host:
        host.files["mine.html"] = Served(BLANK_PAGE, headers=isolation)
        other = new_context().new_page()
        other.goto(host.url + "mine.html")
    assert other.evaluate("crossOriginIsolated")
    other.evaluate("void Object.defineProperty(navigator, 'hardwareConcurrency', { value: 8 })")
    other.evaluate(CREATE, site_url)
    assert embed(other, "Hello")[0] == pytest.approx(embed(page, "Hello")[0], abs=1e-3)


@pytest.mark.slow
def test_a_build_with_only_this_model_works_offline(new_context, server, tmp_path):
    build(tmp_path, None, report, embedding=server.embedding)
    files = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    page = new_context().new_page()
    with running(ThreadingHTTPServer(("127.0.0.1", 0), files)) as host:
        url = f"http://127.0.0.1:{host.server_port}/"
        page.goto(url + "model.json")  # A document of the build's that starts no Python.
        page.evaluate("navigator.serviceWorker.register('service-worker.js')")
        page.wait_for_function("() => navigator.serviceWorker.controller")
        page.evaluate(CREATE, url)
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")
    page.reload()
    assert page.evaluate(CREATE, url)["before"] == "available"
    assert len(embed(page, "Hello")[0]) == 384
