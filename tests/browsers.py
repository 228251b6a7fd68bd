"""Finding Chromium, and running Python in its pages. Shared by the tests and the benchmark."""

import json
import os
import shutil
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

from pagelm._site.cache import cache_dir
from pagelm._site.models import DEFAULT_EMBEDDING_MODEL, resolve, resolve_embedding
from pagelm._site.server import SiteServer
from pagelm._site.site import assemble

TEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
BLANK = "blank.html"
BLANK_PAGE = b'<!doctype html><html lang="en"><title>Test</title><link rel="icon" href="data:,">'
# A busy machine passes for a slow link, and the start without a snapshot costs four times as much.
FAST_LINK = "performance.getEntriesByName = () => []"

_RUN = f"""async ([source, names]) => {{
  {FAST_LINK};
  const pyodide = await (await import(names.entry)).boot();
  globalThis.runForTest ??= pyodide.runPython(names.runner, {{ globals: pyodide.toPy({{}}) }});
  return await runForTest(source, names.globals);
}}"""
_RUNNER = """
import __main__, json, linecache, traceback
from pyodide.code import eval_code_async

async def run(source, names):
    vars(__main__).update(json.loads(names))
    name = f"<test {hash(source):x}>"
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    try:
        value = await eval_code_async(source, vars(__main__), filename=name)
        return json.dumps({"value": value})
    except BaseException:
        return json.dumps({"error": traceback.format_exc()})

run
"""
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


class PythonError(AssertionError):
    """Python in the page raised. The message is its traceback."""


class Tab:
    def __init__(self, page, site_url):
        self.page = page
        self._entry = site_url + "pagelm.js"

    def run(self, source, /, **names):
        """Run Python with top-level await. Its last expression comes back through JSON."""
        setting = {"entry": self._entry, "runner": _RUNNER, "globals": json.dumps(names)}
        outcome = json.loads(self._evaluate([source, setting]))
        if "error" in outcome:
            raise PythonError(outcome["error"])
        return outcome["value"]

    def reload(self):
        self.page.reload()

    def start_worker(self):
        return WorkerOfTab(self.page, self._entry.removesuffix("pagelm.js"))

    def _evaluate(self, given):
        return self.page.evaluate(_RUN, given)


class WorkerOfTab(Tab):
    """Its `run` is in a module worker, made from a blob as a notebook's may be."""

    def __init__(self, page, site_url):
        super().__init__(page, site_url)
        self._worker = page.evaluate_handle(_START_WORKER, _RUN)

    def terminate(self):
        self._worker.evaluate("(worker) => worker.terminate()")

    def _evaluate(self, given):
        return self._worker.evaluate(_RUN_IN_WORKER, given)


def report(message):
    print(message, file=sys.stderr, flush=True)


def find_browser(playwright):
    """The headless shell is the one Chromium whose `LanguageModel` answers without Gemini Nano."""
    if setting := os.environ.get("PAGELM_BROWSER"):
        if found := shutil.which(setting):
            return found
        raise FileNotFoundError(f"PAGELM_BROWSER names {setting}, which is not a program.")
    for name in ("chromium-headless-shell", "chrome-headless-shell"):
        if found := shutil.which(name):
            return found
    downloads = Path(playwright.chromium.executable_path).parents
    for folder in downloads:
        if folder.name.startswith("chromium-"):
            shell = folder.with_name(folder.name.replace("-", "_headless_shell-"))
            for file in shell.glob("*/*headless?shell*"):
                return str(file)
    return None


def launch(playwright, flags=()):
    browser = find_browser(playwright)
    if browser is None:
        raise FileNotFoundError("No Chromium was found. `python tests/check.py` installs one.")
    return playwright.chromium.launch(executable_path=browser, args=list(flags))


def wait_until_kept(page):
    """Until a build's service worker is in charge, and holds the page and all that it loaded."""
    page.evaluate(_KEPT)


def throttle(page, *, megabits):
    speeds = dict.fromkeys(("downloadThroughput", "uploadThroughput"), megabits * 1e6 / 8)
    devtools = page.context.new_cdp_session(page)
    devtools.send("Network.enable")
    devtools.send("Network.emulateNetworkConditions", {"offline": False, "latency": 20, **speeds})


@contextmanager
def running(server):
    with server:
        thread = threading.Thread(target=server.serve_forever, args=[0.02], daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()


def site_server():
    """The real server, with a blank page added, the small model and the embedding model."""
    models = cache_dir() / "models"
    embedding = resolve_embedding(DEFAULT_EMBEDDING_MODEL, models)
    server = SiteServer(0, resolve(TEST_MODEL, models), report, embedding=embedding)
    server.site = assemble(report) | {BLANK: BLANK_PAGE}
    return server
