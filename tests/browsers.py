"""The tests' site, and what they do in a page beyond what the commands do."""

import sys

from pagelm._site.cache import cache_dir
from pagelm._site.headless import chromium
from pagelm._site.headless.chromium import BLANK as BLANK
from pagelm._site.headless.chromium import BLANK_PAGE as BLANK_PAGE
from pagelm._site.headless.chromium import FAST_LINK as FAST_LINK
from pagelm._site.headless.chromium import PythonError as PythonError
from pagelm._site.headless.chromium import find_browser as find_browser
from pagelm._site.headless.chromium import launch as launch
from pagelm._site.headless.chromium import running as running
from pagelm._site.models import DEFAULT_EMBEDDING_MODEL, resolve, resolve_embedding
from pagelm._site.server import SiteServer
from pagelm._site.site import assemble

TEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_KEPT = """async () => {
  const { scope } = await navigator.serviceWorker.ready;
  while (!navigator.serviceWorker.controller) await caches.keys();
  const loaded = performance.getEntriesByType("resource").map(({ name }) => name);
  const files = loaded.filter((url) => url.startsWith(scope) && !/[/]models[/][^/]+$/.test(url));
  const page = location.href.replace(/[?#].*/, "").replace(/[/]$/, "/index.html");
  for (const url of [page, ...files.filter((url) => /[.]\\w+($|[?])/.test(url))]) {
    while (!(await caches.match(url, { ignoreSearch: true, ignoreVary: true })));
  }
}"""


_START_WORKER = """(run) => {
  const source = `onmessage = async (e) => e.ports[0].postMessage(await (${run})(e.data))`;
  const script = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  return new Worker(script, { type: "module" });
}"""
_RUN_IN_WORKER = """(worker, given) => new Promise((resolve) => {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data }) => resolve(data);
  worker.postMessage(given, [port2]);
})"""


class Tab(chromium.Tab):
    def reload(self):
        self.page.reload()

    def start_worker(self):
        return WorkerOfTab(self.page, self.site_url)


class WorkerOfTab(Tab):
    """Its `run` is in a module worker, made from a blob as a notebook's may be."""

    def __init__(self, page, site_url):
        super().__init__(page, site_url)
        self._worker = page.evaluate_handle(_START_WORKER, chromium.RUN)

    def terminate(self):
        self._worker.evaluate("(worker) => worker.terminate()")

    def _evaluate(self, given):
        return self._worker.evaluate(_RUN_IN_WORKER, given)


def report(message):
    print(message, file=sys.stderr, flush=True)


def wait_until_kept(page):
    """Until a build's service worker is in charge, and holds the page and all that it loaded."""
    page.evaluate(_KEPT)


def throttle(page, *, megabits):
    speeds = dict.fromkeys(("downloadThroughput", "uploadThroughput"), megabits * 1e6 / 8)
    devtools = page.context.new_cdp_session(page)
    devtools.send("Network.enable")
    devtools.send("Network.emulateNetworkConditions", {"offline": False, "latency": 20, **speeds})


def site_server():
    """The real server, with a blank page added, the small model and the embedding model."""
    models = cache_dir() / "models"
    embedding = resolve_embedding(DEFAULT_EMBEDDING_MODEL, models)
    server = SiteServer(0, resolve(TEST_MODEL, models), report, embedding=embedding)
    server.site = assemble(report) | {BLANK: BLANK_PAGE}
    return server
