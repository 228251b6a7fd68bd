"""A page in which a real open model has been loaded."""

from contextlib import contextmanager

from browsers import BLANK, Tab, report, running, site_server
from pagelm._site.cache import cache_dir
from pagelm._site.models import resolve

# An engine's threads spin while they wait for each other, so on a busy machine one is far faster.
ONE_THREAD = "Object.defineProperty(navigator, 'hardwareConcurrency', { value: 1 })"

SET_UP = """
import asyncio, pagelm
from dataclasses import dataclass

model = pagelm.get_model(backend="fallback", fallback=True)
before = await model.probe()
fractions = []
after = await model.load(on_progress=fractions.append)
"""

# Short, forced answers keep the tests quick.
HELPERS = """async () => {
  globalThis.open = (await import("./open-model.js")).openModel(true);
  globalThis.create = (content, options) =>
    open.create({ initialPrompts: [{ role: "system", content }], ...options });
  globalThis.ask = async (session, input, answer = 1) => {
    const options = { responseConstraint: { enum: [answer] } };
    return { text: await session.prompt(input, options) };
  };
  globalThis.failure = (promise) => promise.then(() => null, (error) => error);
}"""


@contextmanager
def page_with_model(browser, model):
    with running(site_server()) as server, browser.new_context() as context:
        server.model = resolve(model, cache_dir() / "models")
        server.model.prepare(report)  # or a slow hub could outlast the probe
        tab = Tab(context.new_page(), server.url)
        context.add_init_script(ONE_THREAD)
        tab.server, tab.requests = server, []
        context.on("request", lambda request: tab.requests.append(request.url))
        tab.page.goto(server.url + BLANK)
        tab.run(SET_UP)
        tab.page.evaluate(HELPERS)
        yield tab


def script(tab, body):
    return tab.page.evaluate(f"async () => {{ {body} }}")
