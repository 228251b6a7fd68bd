"""The page that a scoring script works in."""

from contextlib import contextmanager

_LOAD = """
model = pagelm.get_model(backend="fallback", fallback=True, sampling="most-predictable")
await model.load()
None
"""


@contextmanager
def model_page(name=None):
    """A `Tab` whose `model` always takes its likeliest token. The imports need .venv."""
    from playwright.sync_api import sync_playwright

    from browser.model.open_model_page import page_with_model
    from browsers import launch
    from pagelm._site.models import DEFAULT_MODEL

    with (
        sync_playwright() as playwright,
        page_with_model(launch(playwright), name or DEFAULT_MODEL) as tab,
    ):
        tab.run(_LOAD)
        yield tab
