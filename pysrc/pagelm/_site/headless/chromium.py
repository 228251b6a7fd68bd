"""Finding Chromium, and running Python in its pages."""

import json
import os
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from socketserver import BaseServer
from typing import TYPE_CHECKING, Any, TypeVar

from pagelm._site.cache import SiteError

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page, Playwright

Server = TypeVar("Server", bound=BaseServer)

BLANK = "blank.html"
BLANK_PAGE = b'<!doctype html><html lang="en"><title>Test</title><link rel="icon" href="data:,">'
# A busy machine passes for a slow link, and the start without a snapshot costs four times as much.
FAST_LINK = "performance.getEntriesByName = () => []"

RUN = f"""async ([source, names]) => {{
  {FAST_LINK};
  const pyodide = await (await import(names.entry)).boot();
  globalThis.runPython ??= pyodide.runPython(names.runner, {{ globals: pyodide.toPy({{}}) }});
  return await runPython(source, names.globals);
}}"""
_RUNNER = """
import __main__, json, linecache, traceback
from pyodide.code import eval_code_async

async def run(source, names):
    vars(__main__).update(json.loads(names))
    name = f"<page {hash(source):x}>"
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    try:
        value = await eval_code_async(source, vars(__main__), filename=name)
        return json.dumps({"value": value})
    except BaseException:
        return json.dumps({"error": traceback.format_exc()})

run
"""


class PythonError(Exception):
    """Python in the page raised. The message is its traceback."""


class Tab:
    def __init__(self, page: "Page", site_url: str) -> None:
        self.page = page
        self.site_url = site_url

    def run(self, source: str, /, **names: Any) -> Any:
        """Run Python with top-level await. Its last expression comes back through JSON."""
        entry = self.site_url + "pagelm.js"
        setting = {"entry": entry, "runner": _RUNNER, "globals": json.dumps(names)}
        outcome = json.loads(self._evaluate([source, setting]))
        if "error" in outcome:
            raise PythonError(outcome["error"])
        return outcome["value"]

    def _evaluate(self, given: list[Any]) -> Any:
        return self.page.evaluate(RUN, given)


def start_playwright() -> AbstractContextManager["Playwright"]:
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        raise SiteError(
            "This needs Playwright, which is in pagelm's extra `browser`.",
            advice="Run `pip install playwright`.",
        ) from None
    return sync_playwright()


def find_browser(playwright: "Playwright") -> str | None:
    """The headless shell is the one Chromium whose `LanguageModel` answers without Gemini Nano."""
    if setting := os.environ.get("PAGELM_BROWSER"):
        if found := shutil.which(setting):
            return found
        raise FileNotFoundError(f"PAGELM_BROWSER names {setting}, which is not a program.")
    for name in ("chromium-headless-shell", "chrome-headless-shell"):
        if found := shutil.which(name):
            return found
    for folder in Path(playwright.chromium.executable_path).parents:
        if folder.name.startswith("chromium-"):
            shell = folder.with_name(folder.name.replace("-", "_headless_shell-"))
            for file in shell.glob("*/*headless?shell*"):
                return str(file)
    return None


def launch(playwright: "Playwright", flags: Iterable[str] = ()) -> "Browser":
    if (browser := find_browser(playwright)) is None:
        raise SiteError(
            "No Chromium was found.",
            advice="Run `playwright install chromium-headless-shell`, or set PAGELM_BROWSER to "
            "your Chrome.",
        )
    return playwright.chromium.launch(executable_path=browser, args=list(flags))


@contextmanager
def running(server: Server) -> Iterator[Server]:
    with server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
