"""The tests in this folder share one page with the default model, because loading it is slow."""

import pytest

from browser.model.open_model_page import page_with_model
from pagelm._site.models import DEFAULT_MODEL


@pytest.fixture(scope="package")
def default_tab(browser_with):
    """A `Tab` in whose Python `model` is loaded."""
    with page_with_model(browser_with(()), DEFAULT_MODEL) as tab:
        yield tab
